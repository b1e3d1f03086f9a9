import { asContent } from './dividers.js';
import { htmlToMarkdown } from './html/index.js';
import { joinBlocks, picture } from './markup/blocks.js';

type Lines = string | string[] | undefined;

interface Output {
  text?: Lines;
  data?: Record<string, Lines>;
  ename?: string;
  evalue?: string;
}

interface NotebookCell {
  cell_type: string;
  source?: Lines;
  /** In place of `source`, before format 4. */
  input?: Lines;
  outputs?: Output[];
}

interface Notebook {
  cells?: NotebookCell[];
  worksheets?: { cells: NotebookCell[] }[];
  metadata?: { language_info?: { name?: string }; kernelspec?: { language?: string } };
}

const joined = (lines: Lines) => [lines ?? ''].flat().join('').trimEnd();

function fenced(code: string, language = ''): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return code && `${fence}${language}\n${code}\n${fence}`;
}

function outputText({ text, data = {}, ename, evalue }: Output): string {
  if (ename) return fenced(`${ename}: ${evalue}`);
  const rich = joined(data['text/markdown'] ?? data['text/latex']) || htmlToMarkdown(joined(data['text/html'])).trim();
  if (rich) return rich;
  const drawn = Object.keys(data).some((type) => /^image\/|plotly|vega/.test(type));
  const image = joined(data['image/png'] ?? data['image/jpeg']);
  if (drawn) return picture('', image ? { load: () => Buffer.from(image, 'base64') } : {});
  // A progress bar redraws its line after a carriage return.
  const lines = joined(text ?? data['text/plain']).split(/\r*\n/);
  return fenced(lines.map((line) => line.slice(line.lastIndexOf('\r') + 1)).join('\n'));
}

export function fromNotebook(json: string): string {
  const { cells, worksheets, metadata }: Notebook = JSON.parse(json);
  const all = cells ?? worksheets?.flatMap((sheet) => sheet.cells);
  if (!all) throw new Error('it has no cells');
  const language = metadata?.language_info?.name ?? metadata?.kernelspec?.language;
  const blocks = all.map(({ cell_type, source, input, outputs = [] }) => {
    const text = joined(source ?? input);
    if (cell_type !== 'code') return text.replace(/\(data:image\/[^)]*\)/g, '');
    const output = joinBlocks(outputs.map(outputText));
    return joinBlocks([fenced(text, language), output && `Output:\n${output}`]);
  });
  return asContent(joinBlocks(blocks));
}
