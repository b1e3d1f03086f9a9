import { publish } from '../control/progress.js';
import * as legacy from '../legacy/prompts.js';
import { fallbackSummary, restartFrom, sectionBytes } from '../rules/conversation/compaction.js';
import { tell } from '../rules/conversation/conversation.js';
import { mustYield, type Run } from '../run.js';
import { checkSummary } from './check.js';
import { requestText } from './request-text.js';

const FALLBACK = "The model's summary of a full context could not be had, so a digest of its notes and calls stood in.";

/** Replaces the conversation with a summary: the model's, or failing that one built without it. */
export async function compact(run: Run): Promise<void> {
  const { state } = run;
  tell(state.conversation, 'instruction', state.setup.compaction?.instruction ?? legacy.COMPACTION_INSTRUCTION);
  const written = await requestText(run, { kind: 'compaction', fallback: FALLBACK });
  // A wrap-up is better written from the whole conversation than from a makeshift summary.
  if (!written && mustYield(run)) return;
  const summary = written?.text ?? fallbackSummary(state);
  restartFrom(
    state,
    summary,
    await checkSummary(run, { summary, draft: state.draft, shownBytes: sectionBytes(state) }),
  );
  run.action = 'compacted its context';
  publish(run);
}
