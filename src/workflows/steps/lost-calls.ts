// A lost call is booked and shows nothing, so an API that keeps losing them must not be given the whole budget.
// Only outcomes with `dropped` count, which no history from before that field holds.

import { condition } from '@temporalio/workflow';
import { publish } from '../control/progress.js';
import { planCall, planWrapUp } from '../rules/budget/ceilings.js';
import { worstCase } from '../rules/budget/ledger.js';
import { MAX_LOSSES } from '../rules/calls/rules.js';
import { timelineSummary } from '../rules/run/progress.js';
import type { ModelOutcome, ModelRequest } from '../rules/run/protocol.js';
import { addNotice, type RunState } from '../rules/run/state.js';
import type { Run } from '../run.js';

export { MAX_LOSSES };

/** A probe is a request this small, so that all of them together cost a few cents. */
const PROBE = { prompt: 'Say yes.', input: 200, output: 16 };
/** They span about eight hours. */
const MAX_PROBES = 24;
const FIRST_PROBE_MS = 5000;
const LAST_PROBE_MS = 1_800_000;
const YEAR_MS = 365 * 86_400_000;
const FIRST_REST_MS = 30_000;

const BY_ITSELF = 'Small test calls are sent, and it goes on when one is answered.';
const ON_RESUME = "Nothing more is sent until it is resumed. Check the API's address, and any gateway's time limit.";

type Kind = ModelRequest['kind'];

interface Caller {
  /** An order has ended the wait. */
  isOver(): boolean;
  call(terms: Pick<ModelRequest, 'kind' | 'plan' | 'standalone' | 'probe'>): Promise<ModelOutcome>;
}

/** A review or an output is not waited for, since the run has its answer. Nor is a call that cannot be paid for. */
export function isWorthWaitingFor(state: RunState, kind: Kind): boolean {
  if (kind === 'review' || kind === 'format') return false;
  return typeof (kind === 'wrap_up' ? planWrapUp(state) : planCall(state)) !== 'string';
}

/**
 * Parks the run until a probe is answered, or until `resume`. If the call after an answered probe is lost too, the
 * fault is with real calls, which probes cannot test, so then only `resume` ends the wait.
 */
export async function parkAfterLosses(run: Run, kind: Kind, cause: string, { isOver, call }: Caller): Promise<void> {
  const { setup, controls } = run.state;
  const { trouble } = run.state;
  const { losses = 0 } = trouble;
  const probe = {
    kind,
    plan: { maxTokens: PROBE.output, worst: worstCase(setup.model, PROBE) },
    standalone: { model: setup.model, prompt: PROBE.prompt },
    probe: true,
  } as const;
  const hasEnded = () => !run.parked || isOver();
  trouble.misses++;
  for (let probes = 0; ; probes++) {
    const willProbe = losses === MAX_LOSSES && probes < MAX_PROBES && isWorthWaitingFor(run.state, kind);
    const detail = `${losses} calls in a row were lost, and may have been billed. ${willProbe ? BY_ITSELF : ON_RESUME} ${cause}`;
    run.parked = { reason: 'lost_calls', detail };
    publish(run);
    const delay = willProbe ? Math.min(LAST_PROBE_MS, FIRST_PROBE_MS * 2 ** probes) : YEAR_MS;
    const summary = timelineSummary(`parked (lost_calls) until ${willProbe ? 'the next try, or ' : ''}resume`);
    await condition(hasEnded, delay, { summary });
    await condition(() => hasEnded() || !controls.paused || controls.stop !== null);
    if (willProbe && !hasEnded()) {
      const outcome = await call(probe);
      if (outcome.kind !== 'lost' || outcome.answered) break;
    }
    if (hasEnded()) break;
  }
  // A person may have changed something, so the next loss is probed afresh.
  if (!run.parked) trouble.losses = MAX_LOSSES - 1;
  run.parked = undefined;
  publish(run);
}

export const helperIsResting = (state: RunState) => Date.now() < (state.trouble.helper?.restsUntil ?? 0);

/** A run can go on without its helper model, so that rests in place of the run: four times as long after each loss. */
export function countHelperCall(state: RunState, dropped: boolean | undefined): void {
  if (dropped === false) state.trouble.helper = undefined;
  if (!dropped || helperIsResting(state)) return;
  const losses = (state.trouble.helper?.losses ?? 0) + 1;
  const restMs = losses < MAX_LOSSES ? 0 : FIRST_REST_MS * 4 ** (losses - MAX_LOSSES);
  state.trouble.helper = { losses, restsUntil: Date.now() + restMs };
  if (restMs === 0) return;
  addNotice(
    state,
    `${MAX_LOSSES} calls in a row to the helper model were lost, so for a time no search or focus was paid for.`,
  );
}
