import { publishStep } from '../control/progress.js';
import * as legacy from '../legacy/cut-reply.js';
import { isPatched } from '../legacy/patches.js';
import { publishStep as publishStepByTimer } from '../legacy/publish-step.js';
import { continueAsNew } from '../lifecycle.js';
import { planCall } from '../rules/budget/ceilings.js';
import { fallBack } from '../rules/conversation/fallback.js';
import { declined, overflow, type Turn, takeReply } from '../rules/conversation/reply.js';
import { exhausted } from '../rules/run/ending.js';
import { describeCalls } from '../rules/run/progress.js';
import type { Run } from '../run.js';
import { backOff, callModel, park } from './model-call.js';

function describeTurn(turn: Turn): string {
  return (
    (turn.kind === 'calls' && describeCalls(turn.calls)) ||
    (turn.kind === 'answer' ? 'answered' : 'gave no usable reply')
  );
}

/** Asks the model for its next turn. */
export async function think(run: Run): Promise<Turn> {
  const { state } = run;
  const plan = planCall(state);
  if (typeof plan === 'string') return { kind: 'stop', verdict: exhausted(plan) };
  const outcome = await callModel(run, { kind: 'step', plan });
  switch (outcome.kind) {
    case 'reply': {
      const predates = outcome.stopReason === 'max_tokens' && !isPatched('room-for-replies');
      const turn = takeReply(state, outcome, plan, predates ? legacy.takeCut : undefined);
      run.action = describeTurn(turn);
      // Workers and readers of history take the model from a Temporal run's first state.
      if (fallBack(state, outcome.refusal)) return continueAsNew(run);
      (isPatched('progress-on-change') ? publishStep : publishStepByTimer)(run);
      return turn;
    }
    case 'overflow':
      return overflow(state, outcome.detail, outcome.window);
    case 'unusable':
      return overflow(state, outcome.detail, state.trouble.window);
    case 'rejected': {
      const { standsIn } = state.setup.model;
      if (standsIn?.since === state.ledger.steps)
        return declined(standsIn.category, ` Its fallback failed: ${outcome.detail}`);
      return { kind: 'stop', verdict: { status: 'failed', reason: 'request', detail: outcome.detail } };
    }
    case 'blocked':
      await park(run, 'step', outcome);
      return { kind: 'retry' };
    case 'lost':
      await backOff(run, 'step', outcome);
      return { kind: 'retry' };
  }
}
