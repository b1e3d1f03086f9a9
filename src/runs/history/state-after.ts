// The state that `fork` starts from.
import type { Client } from '@temporalio/client';
import { DoggedError } from '../../schema/errors.js';
import type { Block } from '../../workflows/rules/conversation/messages.js';
import type { RunState } from '../../workflows/rules/run/state.js';
import { readChain } from './chain.js';
import { journalOf } from './journal.js';
import { Rebuilder } from './rebuild.js';

const belongsToStep = (block: Block) => block.type !== 'text' || block.meta === undefined || block.meta === 'notice';

/** The state once a step's results are in, before anything else was said. Step 0 is the start. */
export async function stateAfter(client: Client, id: string, step: number): Promise<RunState> {
  const [link, ...later] = await readChain(client, id, step);
  if (!link || (link.steps >= step && link.afterGap) || link.steps > step) {
    throw new DoggedError(
      'wrong_state',
      `Run "${id}" holds no history before step ${(link?.steps ?? 0) + 1}. Fork at a later step.`,
    );
  }
  const rebuilder = new Rebuilder();
  for await (const entry of journalOf(client, link)) {
    const { state } = rebuilder;
    if (state && entry.type === 'checkpoint' && entry.checkpoint.ledger.steps >= step) {
      rebuilder.apply(entry.checkpoint, undefined, belongsToStep);
      return state;
    }
    rebuilder.take(entry);
  }
  // A run that continues as new straight after a step carries that step's results in its next input.
  for await (const entry of later[0]?.steps === step ? journalOf(client, later[0]) : []) {
    if (entry.type === 'state') return entry.state;
  }
  if (!rebuilder.state) throw new DoggedError('wrong_state', `Run "${id}" has not begun, so there is nothing to fork.`);
  // It has yet to make its first model call.
  if (step === 0) return rebuilder.state;
  const last = rebuilder.state.ledger.steps;
  throw new DoggedError('wrong_state', `Run "${id}" has not finished step ${step}. Its last finished step is ${last}.`);
}
