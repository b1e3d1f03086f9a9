import { coverageNote } from '../calls/coverage.js';
import { recordCompaction } from '../calls/loop-detector.js';
import { privacyOf } from '../run/privacy.js';
import type { CheckedSummary } from '../run/protocol.js';
import type { RunState } from '../run/state.js';
import { headBytes } from '../text.js';
import { contextLimit, promptBound } from './context.js';
import { openConversation } from './conversation.js';
import { digestOfWork } from './digest.js';
import { openingMessage } from './prompts.js';

const MAX_SUMMARY_BYTES = 40_000;
const MIN_SECTION_BYTES = 2000;

/** The size of a flat copy of the conversation that leaves the model's window room for a reply. */
export function squeezedBytes({ trouble, setup }: RunState): number {
  return Math.max(MIN_SECTION_BYTES, Math.floor(trouble.window * 1.5) - promptBound(setup));
}

/** The room for the summary, and again for the evidence. A byte for each token of the limit is about a third of it. */
export const sectionBytes = (state: RunState) => Math.max(MIN_SECTION_BYTES, contextLimit(state));

/** Stands in for a summary that the model could not write. */
export const fallbackSummary = (state: RunState) =>
  digestOfWork(state, Math.min(MAX_SUMMARY_BYTES, sectionBytes(state)));

/** Starts the conversation afresh from a summary. */
export function restartFrom(state: RunState, summary: string, { evidence, warnings, shown }: CheckedSummary): void {
  const summaryBytes = Math.min(MAX_SUMMARY_BYTES, Math.max(sectionBytes(state), state.trouble.window / 2));
  state.privacy = privacyOf(state);
  state.evidence = evidence;
  state.summary = headBytes(summary, summaryBytes) + warnings;
  const coverage = coverageNote(state);
  state.conversation = openConversation(
    openingMessage({
      question: state.question,
      notes: state.setup.memory?.notes,
      steering: state.steering,
      summary: state.summary + (coverage && `\n${coverage}`),
      evidence: shown,
    }),
  );
  state.compactedAt = state.ledger.steps;
  state.trouble.overflowed = false;
  recordCompaction(state.detector);
}
