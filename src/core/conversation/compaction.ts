import { keepEvidence, showEvidence } from '../legacy/evidence.js';
import { citationsOf } from '../run/ending.js';
import type { RunState } from '../run/state.js';
import { headBytes, oneLine } from '../text.js';
import { recordCompaction } from '../tools/loop-detector.js';
import { contextLimit, promptBound } from './context.js';
import { openConversation } from './conversation.js';
import { digestOfWork } from './digest.js';
import { openingMessage } from './prompts.js';

const MAX_SUMMARY_BYTES = 40_000;
const MIN_SECTION_BYTES = 2000;
const LISTED_FAILURES = 10;

/** The size of a flat copy of the conversation that leaves the model's window room for a reply. */
export function squeezedBytes({ trouble, setup }: RunState): number {
  return Math.max(MIN_SECTION_BYTES, Math.floor(trouble.window * 1.5) - promptBound(setup));
}

/** Starts the conversation afresh from a summary. Without one, it builds its own. */
export function restartFrom(state: RunState, written: string | undefined): void {
  // A byte for each token of the limit is about a third of the context.
  const sectionBytes = Math.max(MIN_SECTION_BYTES, contextLimit(state));
  const summaryBytes = Math.min(MAX_SUMMARY_BYTES, Math.max(sectionBytes, state.trouble.window / 2));
  const summary = written ?? digestOfWork(state, Math.min(MAX_SUMMARY_BYTES, sectionBytes));
  const citations = citationsOf(state, summary);
  const warnings = citations
    .filter(({ verified }) => !verified)
    .slice(0, LISTED_FAILURES)
    .map(({ quote }) => `\n(Unverified: "${oneLine(quote, 80)}" failed the check. Do not rely on it.)`);

  state.evidence = keepEvidence(state.evidence, citations);
  if (state.draft !== null) state.evidence = keepEvidence(state.evidence, citationsOf(state, state.draft));
  state.summary = headBytes(summary, summaryBytes) + warnings.join('');
  state.conversation = openConversation(
    openingMessage({
      question: state.question,
      notes: state.setup.memory?.notes,
      steering: state.steering,
      summary: state.summary,
      evidence: showEvidence(state.evidence, sectionBytes),
    }),
  );
  state.compactedAt = state.ledger.steps;
  state.trouble.overflowed = false;
  recordCompaction(state.detector);
}
