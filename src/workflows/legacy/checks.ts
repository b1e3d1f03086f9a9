// Release 0.1's quote checks, which ran in the workflow. This folder is frozen: its histories replay through it.

import type { Citation } from '../../schema/citation.js';
import type { Source } from '../../schema/tool-output.js';
import { type Conversation, resultsOf } from '../rules/conversation/conversation.js';
import type { AnswerCheck, CheckedSummary, SummaryCheck } from '../rules/run/protocol.js';
import type { RunState } from '../rules/run/state.js';
import { oneLine } from '../rules/text.js';
import { checkCitations, renderAnswer } from './citations.js';
import { keepEvidence, showEvidence } from './evidence.js';

const SALVAGE_BYTES = 60_000;
const LISTED_IN_SUMMARY = 10;

const LISTED_IN_REPAIR = 20;

function repairRequest(failed: Citation[]): string {
  const lines = failed
    .slice(0, LISTED_IN_REPAIR)
    .map(({ source, quote, problem }) => `- ${oneLine(source, 20)}, "${oneLine(quote, 120)}": ${problem}`);
  return `These quotes failed the check:\n${lines.join('\n')}\nWrite the whole answer again. Correct each from its source, or remove it and say that the claim is unverified.`;
}

function sourcesOf(conversation: Conversation): Source[] {
  return resultsOf(conversation).flatMap(({ content, meta: { source } }) => {
    if (!source) return [];
    const start = content.indexOf('\n') + 1;
    return { id: source.id, origin: source.origin, text: content.slice(start, start + source.chars) };
  });
}

const citationsIn = (state: RunState, text: string) =>
  checkCitations(text, sourcesOf(state.conversation), state.evidence);

export function checkAnswer(state: RunState, { text, salvaged }: AnswerCheck) {
  const evidence = salvaged && showEvidence(state.evidence, SALVAGE_BYTES);
  const rawAnswer = evidence ? `${text}\n\n### Checked quotes\n\n${evidence}` : text;
  const citations = citationsIn(state, rawAnswer).map(({ layout: _layout, ...citation }) => citation);
  const failed = citations.filter(({ verified }) => !verified);
  const repair = failed.length > 0 ? repairRequest(failed) : undefined;
  return { rawAnswer, answer: renderAnswer(rawAnswer, citations), citations, notices: [], repair };
}

export function checkSummary(state: RunState, { summary, draft, shownBytes }: SummaryCheck): CheckedSummary {
  const citations = citationsIn(state, summary);
  const warnings = citations
    .filter(({ verified }) => !verified)
    .slice(0, LISTED_IN_SUMMARY)
    .map(({ quote }) => `\n(Unverified: "${oneLine(quote, 80)}" failed the check. Do not rely on it.)`);
  let evidence = keepEvidence(state.evidence, citations);
  if (draft !== null) evidence = keepEvidence(evidence, citationsIn({ ...state, evidence }, draft));
  return { evidence, warnings: warnings.join(''), shown: showEvidence(evidence, shownBytes) };
}
