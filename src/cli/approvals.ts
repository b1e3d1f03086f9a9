import { createInterface } from 'node:readline';
import type { PendingApproval } from '../core/run/result.js';
import type { RunHandle } from '../runs/run-handle.js';

/** A line that comes this soon was typed before the question was shown. */
const TYPED_AHEAD_MS = 200;

export type Decision = { approved: true } | { approved: false; reason?: string };

/** `y`, `n`, or `n` and a reason. Anything else decides nothing. */
export function parseDecision(line: string): Decision | undefined {
  if (/^\s*y(es)?\s*$/i.test(line)) return { approved: true };
  const denial = /^\s*no?(?:[\s,:.]+(.*))?$/i.exec(line);
  return denial ? { approved: false, reason: denial[1]?.trim() || undefined } : undefined;
}

/** Asks on the terminal until it is answered. Gives nothing if the question is withdrawn or the input ends. */
export async function askAbout({ id }: PendingApproval, withdrawn: AbortSignal): Promise<Decision | undefined> {
  const prompt = () => process.stderr.write(`Approve ${id}? [y, n, or n and a reason] `);
  // The terminal stays in its own line mode, so that Ctrl-C remains a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal: withdrawn });
  const askedAt = performance.now();
  prompt();
  try {
    for await (const line of lines) {
      if (performance.now() - askedAt < TYPED_AHEAD_MS) continue;
      const decision = parseDecision(line);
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
  return decision.approved ? run.approve(call) : run.deny(call, decision.reason);
}
