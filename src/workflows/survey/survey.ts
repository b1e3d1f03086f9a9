import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  proxyActivities,
  workflowInfo,
} from '@temporalio/workflow';
import type { SurveyInput } from '../../schema/survey.js';
import { type Activities, paidWork } from '../activities.js';
import { publish } from '../control/progress.js';
import { bookAbandonedWork } from '../control/resets.js';
import { begin, continueAsNew, takeOrders } from '../lifecycle.js';
import { fingerprint } from '../rules/fingerprint.js';
import { BUDGET_NOUNS, DONE, stopOrder } from '../rules/run/ending.js';
import type { WorkflowInput, WorkflowResult } from '../rules/run/protocol.js';
import { addNotice, takeSteering, type Verdict } from '../rules/run/state.js';
import { LIST_ACTIVITY } from '../rules/survey/protocol.js';
import { countsOf, type Surveying, surveySummary, takeListing, takeShard } from '../rules/survey/tally.js';
import { interruptible, type Run, stopAsked } from '../run.js';
import { conclude } from '../steps/finish.js';
import { backOff, park } from '../steps/model-call.js';
import { runShard } from './run-shard.js';

/** `status` reads the whole of a survey's latest Temporal run, so that is kept short. */
const LONG_HISTORY_EVENTS = 1000;

/** Fills a grid. `{"columns": [{"name": "Governing law"}]}` is a whole input. */
export async function survey(input: SurveyInput | WorkflowInput): Promise<WorkflowResult> {
  const outer = CancellationScope.current();
  return CancellationScope.nonCancellable(async () => {
    const run = await begin(input as WorkflowInput, outer);
    return finish(run, await loop(run, run.state as Surveying));
  });
}

async function loop(run: Run, state: Surveying): Promise<Verdict> {
  for (;;) {
    await takeOrders(run);
    const order = stopOrder(state);
    if (order) return order;
    if (workflowInfo().historyLength > LONG_HISTORY_EVENTS) return continueAsNew(run);
    if (!state.survey.pass) {
      const refusal = await list(run, state);
      if (refusal) return refusal;
      continue;
    }
    if (itemsLeft(state) === 0) return verdictOn(state);

    const result = await runShard(run, state);
    takeShard(state, result);
    const { end, losses, answered } = result;
    Object.assign(state.trouble, { losses }, answered && { misses: 0 });
    if (end?.kind === 'finished') return verdictOn(state);
    if (end?.kind === 'refused') return refused(result.refusal);
    if (end?.kind === 'blocked') await park(run, 'step', end);
    else run.parked = undefined;
    if (end?.kind === 'lost') await backOff(run, 'step', { dropped: true, detail: end.detail });
    publish(run);
  }
}

const itemsLeft = ({ survey: { listing, pass } }: Surveying) => (listing?.todo.items ?? 0) - (pass?.done.items ?? 0);

const refused = (cause?: string): Verdict => ({
  status: 'failed',
  reason: 'request',
  detail: `The items could not be read: ${cause}.`,
});

function verdictOn(state: Surveying): Verdict {
  const { short, refusal } = state.survey.pass ?? {};
  const { read, partial } = countsOf(state.survey);
  if (refusal && read + partial === 0) return refused(refusal);
  if (!short && itemsLeft(state) === 0) return DONE;
  const reason = short ?? 'usd';
  return { status: 'exhausted', reason, detail: `The ${BUDGET_NOUNS[reason]} budget has no room for the rest.` };
}

/** Lists the items, and finds what is missing for each. Returns a verdict if there can be no list. */
async function list(run: Run, state: Surveying): Promise<Verdict | undefined> {
  const { workflowId, firstExecutionRunId } = workflowInfo();
  // A reset leaves this as it is, so the run finds the shards that it abandoned.
  const id = `${workflowId}~${fingerprint(firstExecutionRunId, 8)}`;
  const lister = proxyActivities<Activities>({
    heartbeatTimeout: paidWork(state.setup).heartbeatTimeout,
    cancellationType: 'TRY_CANCEL',
    startToCloseTimeout: '7 days',
    retry: { initialInterval: '200ms', maximumInterval: '10s' },
    summary: 'list the items',
  });
  try {
    takeListing(state, await interruptible(run, stopAsked, () => lister[LIST_ACTIVITY]({ id, survey: state.survey })));
  } catch (failure) {
    const cause = failure instanceof ActivityFailure ? failure.cause : failure;
    if (cause instanceof ApplicationFailure) return { status: 'failed', reason: 'settings', detail: cause.message };
  }
  publish(run);
  return undefined;
}

async function finish(run: Run, verdict: Verdict): Promise<WorkflowResult> {
  const state = run.state as Surveying;
  if (run.foundAbandoned) await bookAbandonedWork(run);
  const answer = verdict.reason === 'settings' ? (verdict.detail ?? '') : surveySummary(state.survey);
  for (;;) {
    takeSteering(state);
    if (state.steering.length > 0) addNotice(state, 'A survey takes no steering. `extend` adds or changes columns.');
    const result = await conclude(run, { ...verdict, answer, rawAnswer: answer, citations: [], notices: [] });
    if (result) return result;
  }
}
