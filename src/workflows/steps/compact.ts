import { restartFrom } from '../../core/conversation/compaction.js';
import { tell } from '../../core/conversation/conversation.js';
import { COMPACTION_INSTRUCTION } from '../../core/conversation/prompts.js';
import { publish } from '../control/progress.js';
import { type Run, stopAsked } from '../run.js';
import { write } from './write.js';

/** Replaces the conversation with a summary: the model's, or failing that one built without it. */
export async function compact(run: Run): Promise<void> {
  tell(run.state.conversation, 'instruction', COMPACTION_INSTRUCTION);
  const summary = await write(run, 'compaction');
  // A wrap-up is better written from the whole conversation than from a makeshift summary.
  if (!summary && stopAsked(run)) return;
  restartFrom(run.state, summary?.text);
  run.action = 'compacted its context';
  publish(run);
}
