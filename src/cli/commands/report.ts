import { access, constants } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import { replaceFile } from '../../platform/replace-file.js';
import { renderFile } from '../../report/index.js';
import type { SourcePassage } from '../../schema/citation.js';
import { DoggedError } from '../../schema/errors.js';
import { parseWith, whole } from '../../schema/fields.js';
import { isOpen, REPORT_FORMATS, type ReportFormat } from '../../schema/names.js';
import type { Report, Step } from '../../schema/report.js';
import { toJson } from '../../workflows/rules/text.js';
import { type ClientFlags, toCount } from '../flags.js';
import { fileFault } from '../input.js';
import { clientCommand } from '../queues.js';
import { openRun, sayNotice } from '../settings.js';
import { print, printBytes, printResult, say } from '../terminal/output.js';
import { printReport } from '../terminal/report.js';

interface ReportFlags extends ClientFlags {
  format?: ReportFormat;
  out?: string;
  round?: number;
}

const FORMATS: Record<string, ReportFormat> = {
  '.json': 'json',
  '.html': 'html',
  '.htm': 'html',
  '.docx': 'docx',
  '.md': 'md',
  '.csv': 'csv',
  '.xlsx': 'xlsx',
};
/** Names that promise a format which is not offered. Any other, such as `.txt` or a date, gets Markdown. */
const OTHER_FORMATS =
  /^\.(?:pdf|docm?|dotx?|od[tsp]|rtf|pages|epub|tex|xls[mb]?|pptx?|tsv|xml|xhtml|mhtml?|ya?ml|png|jpe?g|svg|zip|gz)$/;

function chooseFormat({ format, json, out = '-' }: ReportFlags): ReportFormat {
  const extension = extname(out).toLowerCase();
  if (!format && OTHER_FORMATS.test(extension)) {
    const hint = extension === '.pdf' ? ' For a PDF, print the html or docx report.' : '';
    throw new DoggedError(
      'usage',
      `A report cannot be written as ${extension}. The formats are ${REPORT_FORMATS.join(', ')}.${hint}`,
    );
  }
  const chosen = format ?? FORMATS[extension] ?? (json ? 'json' : 'md');
  if (json && chosen !== 'json' && out === '-') {
    throw new DoggedError('usage', `--json and --format ${chosen} both claim standard output. Drop one, or add --out.`);
  }
  if ((chosen === 'docx' || chosen === 'xlsx') && out === '-' && process.stdout.isTTY) {
    throw new DoggedError('usage', `A ${chosen} file cannot be shown in a terminal. Add --out report.${chosen}.`);
  }
  return chosen;
}

/** Refuses a file that could not be written, before anything is spent on it. */
export async function checkOut(out: string | undefined): Promise<void> {
  if (out === undefined) return;
  if (out === '-') throw new DoggedError('usage', '--out must name a file here.');
  chooseFormat({ out });
  await access(dirname(out), constants.W_OK).catch((error) => Promise.reject(fileFault('write', out, error)));
}

export async function writeReport(found: Report, out: string, format = chooseFormat({ out })): Promise<void> {
  const content = await renderFile(found, format);
  await replaceFile(out, content).catch((error) => Promise.reject(fileFault('write', out, error)));
  say(`Wrote ${out}`);
}

export async function report(id: string, flags: ReportFlags): Promise<void> {
  const { out = '-' } = flags;
  const format = chooseFormat(flags);
  const round = parseWith(whole(1).optional(), flags.round, '--round');
  const { run, settings } = await openRun(id, flags);
  const found = await run.report({ round });
  if (isOpen(found.status))
    say(`The run is still open. \`${clientCommand(settings, 'follow', id)}\` waits for its end.`);

  if (out === '-' && format === 'md') return printReport(flags, found, { commands: true });
  if (out === '-') {
    const content = await renderFile(found, format);
    return process.stdout.isTTY ? print(String(content).trimEnd()) : printBytes(content);
  }
  await writeReport(found, out, format);
  printResult(flags, { id, format, out }, []);
}

function traceLine(step: Step) {
  return {
    ts: step.ts,
    step: step.step,
    kind: step.kind,
    stop_reason: step.stopReason,
    text: step.text,
    tool_calls: step.calls.map(({ tool, args }) => ({ tool, args })),
    in_tokens: step.inTokens,
    out_tokens: step.outTokens,
    tokens_total: step.tokensTotal,
    usd_total: step.usdTotal,
    latency_s: step.latencySeconds,
  };
}

export async function trace(id: string, flags: ClientFlags): Promise<void> {
  const { run } = await openRun(id, flags);
  const all: object[] = [];
  for await (const step of run.trace({ onNotice: sayNotice })) {
    if (flags.json) all.push(traceLine(step));
    else print(toJson(traceLine(step)));
  }
  printResult(flags, all, []);
}

function withQuoteMarked(text: string, highlight: SourcePassage['highlight']): string {
  if (!highlight) return text;
  const { from, to } = highlight;
  return `${text.slice(0, from)}»${text.slice(from, to)}«${text.slice(to)}`;
}

export async function passage(id: string, footnote: string, flags: ClientFlags & { round?: number }): Promise<void> {
  const { run } = await openRun(id, flags);
  const found = await run.passage(toCount(footnote), { round: flags.round });
  const { citation, text, highlight } = found;
  if (text === null && !flags.json) {
    throw new DoggedError('not_found', `The history of "${id}" does not hold the source of footnote ${footnote}.`);
  }
  say(citation.location ?? `The quote is not verified: ${citation.problem}.`);
  printResult(flags, found, withQuoteMarked(text ?? '', highlight));
}
