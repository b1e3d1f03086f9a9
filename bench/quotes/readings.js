// A document's sentences as a reader would type them, from programs other than dogged's converter.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { extname, join, parse } from 'node:path';
import { parseHTML } from 'linkedom';
import MarkdownIt from 'markdown-it';

const run = (command, ...args) => execFileSync(command, args, { encoding: 'utf8', maxBuffer: 2 ** 28, stdio: 'pipe' });
const pdfParagraphs = (path) => run('pdftotext', '-q', path, '-').split(/\n\n|\f/);

function withLibreOffice(path, filter, read) {
  const folder = mkdtempSync(join(tmpdir(), 'dogged-quotes-'));
  try {
    run('soffice', `-env:UserInstallation=file://${folder}/profile`, '--convert-to', filter, '--outdir', folder, path);
    return read(join(folder, `${parse(path).name}.${filter.split(':')[0]}`));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function renderedParagraphs(html) {
  const { document } = parseHTML(html);
  for (const unseen of document.querySelectorAll('script, style, nav, pre')) unseen.remove();
  for (const lineBreak of document.querySelectorAll('br')) lineBreak.replaceWith(' ');
  const blocks = [...document.querySelectorAll('p, li')].filter((block) => !block.querySelector('p, li'));
  return blocks.map((block) => block.textContent);
}

function comments(code) {
  const blocks = code.match(/\/\*\*?\n(?:[ \t]*\*(?!\/).*\n)+|(?:^[ \t]*(?:\/\/|#) .*\n)+/gm) ?? [];
  return blocks.flatMap((block) => block.replace(/^[ \t]*(?:\/\*\*?|\*|\/\/|#) ?/gm, '').split(/\n\n/));
}

const text = (path) => readFileSync(path, 'utf8');
const READERS = [
  ['PDF', /pdf/, pdfParagraphs],
  ['Word processor', /docx?|odt|rtf/, (path) => withLibreOffice(path, 'txt:Text (encoded):UTF8', text).split('\n')],
  ['Slides', /pptx?|odp/, (path) => withLibreOffice(path, 'pdf', pdfParagraphs)],
  ['HTML', /html?/, (path) => renderedParagraphs(text(path))],
  ['Markdown', /md/, (path) => renderedParagraphs(`<html>${new MarkdownIt({ html: true }).render(text(path))}</html>`)],
  ['Plain text', /txt/, (path) => text(path).split(/\n\s*\n/)],
  ['Code comments', /[jt]s|py|[ch]|go|rs|java|sh/, (path) => comments(text(path))],
];

const segmenter = new Intl.Segmenter('en', { granularity: 'sentence' });

/** The kind of source that a file is, and its whole sentences of five words or more. */
export function readSentences(path) {
  const [kind, , read] =
    READERS.find(([, ending]) => new RegExp(`^\\.(?:${ending.source})$`).test(extname(path))) ?? [];
  const sentences = (read?.(path) ?? [])
    .flatMap((paragraph) => [...segmenter.segment(paragraph.replace(/\s+/g, ' ').slice(0, 5000))])
    .map(({ segment }) => segment.trim())
    .filter((sentence) => /^[\p{Lu}\p{Lo}].*[.!?。]$/u.test(sentence) && sentence.split(' ').length >= 5);
  return { kind, sentences: [...new Set(sentences)] };
}
