import { createInterface } from 'node:readline';
import type { RunHandle } from '../runs/run-handle.js';
import type { PendingApproval } from '../schema/result.js';
import { printable } from '../workflows/rules/text.js';

/** A line that comes this soon was typed before the question was shown. */
const TYPED_AHEAD_MS = 200;

export type Decision = { approved: true; always?: true } | { approved: false; reason?: string };

/** `y`, `n`, `n` and a reason, or where it is offered `a`. Anything else decides nothing. */
export function parseDecision(line: string, offersAlways = false): Decision | undefined {
  if (/^\s*y(es)?\s*$/i.test(line)) return { approved: true };
  if (offersAlways && /^\s*a(lways)?\s*$/i.test(line)) return { approved: true, always: true };
  const denial = /^\s*no?(?:[\s,:.]+(.*))?$/i.exec(line);
  return denial ? { approved: false, reason: denial[1]?.trim() || undefined } : undefined;
}

/** Asks on the terminal until it is answered. Gives nothing if the question is withdrawn or the input ends. */
export async function askAbout({ id, always }: PendingApproval, withdrawn: AbortSignal): Promise<Decision | undefined> {
  const lasting = always ? `a to always allow ${printable(always)}, ` : '';
  const prompt = () => process.stderr.write(`Approve ${id}? [y, ${lasting}n, or n and a reason] `);
  // The terminal stays in its own line mode, so that Ctrl-C remains a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal: withdrawn });
  const askedAt = performance.now();
  prompt();
  try {
    for await (const line of lines) {
      if (performance.now() - askedAt < TYPED_AHEAD_MS) continue;
      const decision = parseDecision(line, always !== undefined);
      if (decision) return decision;
      prompt();
    }
    process.stderr.write('\n');
    return undefined;
  } finally {
    lines.close();
  }
}

export function send(run: RunHandle, call: string, decision: Decision): Promise<PendingApproval> {
  return decision.approved ? run.approve(call, decision) : run.deny(call, decision.reason);
}
