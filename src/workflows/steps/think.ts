import { planCall } from '../../core/budget/ceilings.js';
import { describeCall } from '../../core/conversation/messages.js';
import { NO_TURN, overflow, type Turn, takeReply } from '../../core/conversation/reply.js';
import { publishStep } from '../control/progress.js';
import type { Run } from '../run.js';
import { backOff, callModel, park } from './model-call.js';

function describeTurn({ answer, calls: [first, ...more] }: Turn): string {
  if (!first) return answer === undefined ? 'gave no usable reply' : 'answered';
  return describeCall(first.tool, first.args, 70) + (more.length > 0 ? ` and ${more.length} more` : '');
}

/** Asks the model for its next turn. Trouble is noted in the state, for the loop to act on. */
export async function think(run: Run): Promise<Turn> {
  const { state } = run;
  const plan = planCall(state);
  if (typeof plan === 'string') return NO_TURN;
  const outcome = await callModel(run, { kind: 'step', plan });
  switch (outcome.kind) {
    case 'reply': {
      const turn = takeReply(state, outcome, plan);
      run.action = describeTurn(turn);
      publishStep(run);
      return turn;
    }
    case 'overflow':
      return overflow(state, outcome.detail, outcome.window);
    case 'unusable':
      return overflow(state, outcome.detail, state.trouble.window);
    case 'rejected':
      state.trouble.verdict = { status: 'failed', reason: 'request', detail: outcome.detail };
      return NO_TURN;
    case 'blocked':
      return park(run, outcome).then(() => NO_TURN);
    case 'lost':
      return backOff(run, 'step').then(() => NO_TURN);
  }
}
