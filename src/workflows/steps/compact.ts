import { fallbackSummary, restartFrom, sectionBytes } from '../../core/conversation/compaction.js';
import { tell } from '../../core/conversation/conversation.js';
import { COMPACTION_INSTRUCTION } from '../../core/conversation/prompts.js';
import { publish } from '../control/progress.js';
import { type Run, stopAsked } from '../run.js';
import { checkSummary } from './check.js';
import { requestText } from './request-text.js';

/** Replaces the conversation with a summary: the model's, or failing that one built without it. */
export async function compact(run: Run): Promise<void> {
  const { state } = run;
  tell(state.conversation, 'instruction', COMPACTION_INSTRUCTION);
  const written = await requestText(run, 'compaction');
  // A wrap-up is better written from the whole conversation than from a makeshift summary.
  if (!written && stopAsked(run)) return;
  const summary = written?.text ?? fallbackSummary(state);
  restartFrom(
    state,
    summary,
    await checkSummary(run, { summary, draft: state.draft, shownBytes: sectionBytes(state) }),
  );
  run.action = 'compacted its context';
  publish(run);
}
