// A wait for a signal leaves no mark in history. A timer that lasts as long draws it on the Temporal UI's timeline.

import { isPatched } from '../legacy/patches.js';
import { type Call, describeCall } from '../rules/conversation/messages.js';
import { timelineSummary } from '../rules/run/progress.js';
import { type Progress, SIGNALS } from '../rules/run/protocol.js';
import type { Run } from '../run.js';
import { startTimer } from './timers.js';

/** Longer than any wait, whose end cancels the timer. */
const TEN_YEARS_MS = 3650 * 86_400_000;

const askFor = (id: string) => `${SIGNALS.approve} or ${SIGNALS.deny} "${id}"`;

export const approvalSummary = ({ id, tool, args }: Call) =>
  timelineSummary(`${askFor(id)}: ${describeCall(tool, args, 80)}`);

/** The label of each wait that has no timer of its own, by a key that lasts as long as the wait. */
function* untimedWaits(run: Run, { status }: Progress): Generator<[string, string]> {
  if (run.verdict) return;
  if (status === 'paused') yield ['pause', `paused until ${SIGNALS.resume}`];
  for (const { call, decision, timeoutMs } of run.approvals.values()) {
    if (!decision && timeoutMs === undefined) yield [call.id, approvalSummary(call)];
  }
  for (const [call, { waiting }] of run.subAgents) {
    const ids = (waiting?.approvals ?? []).map((id) => `${call}/${id}`);
    for (const id of ids) yield [id, timelineSummary(`${askFor(id)}: a sub-agent's call`)];
    if (waiting && ids.length === 0) yield [call, timelineSummary(`sub-agent ${call} is parked (${waiting.reason})`)];
  }
}

export function drawWaits(run: Run, progress: Progress): void {
  const waits = new Map(untimedWaits(run, progress));
  for (const [key, { scope }] of run.drawn) {
    if (waits.has(key)) continue;
    scope.cancel();
    run.drawn.delete(key);
  }
  for (const [key, summary] of waits) {
    if (!run.drawn.has(key) && isPatched('waits-on-timeline'))
      run.drawn.set(key, startTimer(run, TEN_YEARS_MS, summary));
  }
}
