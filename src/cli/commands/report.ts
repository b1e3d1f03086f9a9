import { writeFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { DoggedError } from '../../core/errors.js';
import { parseWith, whole } from '../../core/run/options.js';
import type { Step } from '../../core/run/report.js';
import { isOpen } from '../../core/run/result.js';
import { toJson } from '../../core/text.js';
import type { ReportFormat } from '../../report/formats.js';
import { renderReport } from '../../report/index.js';
import type { ClientFlags } from '../flags.js';
import { fileFault } from '../input.js';
import { clientCommand } from '../queues.js';
import { openRun, sayNotice } from '../settings.js';
import { print, printResult, say } from '../terminal/output.js';
import { printReport } from '../terminal/report.js';

interface ReportFlags extends ClientFlags {
  format?: ReportFormat;
  out?: string;
  round?: number;
}

const FORMATS: Record<string, ReportFormat> = { '.json': 'json', '.html': 'html', '.htm': 'html', '.md': 'md' };

export async function report(id: string, flags: ReportFlags): Promise<void> {
  const { json, out = '-' } = flags;
  const format = flags.format ?? FORMATS[extname(out).toLowerCase()] ?? (json ? 'json' : 'md');
  if (json && format !== 'json' && out === '-') {
    throw new DoggedError('usage', `--json and --format ${format} both claim standard output. Drop one, or add --out.`);
  }
  const round = parseWith(whole(1).optional(), flags.round, '--round');
  const { run, settings } = await openRun(id, flags);
  const found = await run.report({ round });
  if (isOpen(found.status))
    say(`The run is still open. \`${clientCommand(settings, 'follow', id)}\` waits for its end.`);

  if (out === '-' && format === 'md') return printReport(flags, found);
  const text = renderReport(found, format);
  if (out === '-') return print(text.trimEnd());
  await writeFile(out, text).catch((error) => Promise.reject(fileFault('write', out, error)));
  say(`Wrote ${out}`);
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
