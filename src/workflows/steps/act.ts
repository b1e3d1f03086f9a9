import { book } from '../../core/budget/ledger.js';
import type { Call } from '../../core/conversation/messages.js';
import { DELEGATE, type ToolOutcome } from '../../core/run/protocol.js';
import type { ToolSpec } from '../../core/run/state.js';
import { screen } from '../../core/tools/observation.js';
import { approvalOf } from '../control/approval.js';
import type { Run } from '../run.js';
import { delegate } from './delegate.js';
import { type StepTerms, termsFor } from './step-terms.js';
import { runTool } from './tool-call.js';

async function perform(run: Run, terms: StepTerms, call: Call, spec: ToolSpec): Promise<ToolOutcome> {
  const denial = spec.approval ? await approvalOf(run, call) : undefined;
  if (denial) return denial;
  return call.tool === DELEGATE ? delegate(run, terms, call) : runTool(run, terms, call, spec);
}

/** Runs one turn's calls at once. Never throws: each call gets exactly one outcome, in the order of the calls. */
export async function act(run: Run, calls: Call[]): Promise<{ call: Call; outcome: ToolOutcome }[]> {
  const terms = termsFor(run.state, calls);
  const done = await Promise.all(
    screen(run.state, calls).map(async ({ call, spec, refusal }) => ({
      call,
      outcome: refusal ?? (await perform(run, terms, call, spec)),
    })),
  );
  book(run.state.ledger, { ms: Math.max(...terms.lanes.map((lane) => lane.ms), terms.subAgentMs) });
  return done;
}
