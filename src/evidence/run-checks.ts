// The checks as a run asks for them. They keep changing, so only an activity or a client calls them.

import { SALVAGE_BYTES } from '../workflows/rules/run/ending.js';
import type { AnswerCheck, CheckedAnswer, CheckedSummary, SummaryCheck } from '../workflows/rules/run/protocol.js';
import { checkAnswer, checkSummary, type Material } from './check.js';
import { showEvidence } from './evidence.js';
import { splitPassages } from './quotes/passages.js';

export function runAnswerCheck({ text, salvaged }: AnswerCheck, material: Material): CheckedAnswer {
  if (!salvaged) {
    const { repair, ...checked } = checkAnswer(text, material);
    // A run that has read nothing has no source to correct a figure from.
    const canRepair = checked.citations.length + material.sources.length + material.evidence.length > 0;
    return canRepair ? { ...checked, repair } : checked;
  }
  const evidence = showEvidence(material.evidence, SALVAGE_BYTES, 'cite');
  const rawAnswer = evidence ? `${text}\n\n### Checked quotes\n\n${evidence}` : text;
  const { answer, citations, notices } = checkAnswer(rawAnswer, material);
  return { rawAnswer, answer, citations, statements: [], notices };
}

export function runSummaryCheck({ summary, draft, shownBytes }: SummaryCheck, material: Material): CheckedSummary {
  const { evidence: kept, warnings } = checkSummary(summary, material);
  const evidence = draft === null ? kept : checkSummary(draft, { ...material, evidence: kept }).evidence;
  return { evidence, warnings, shown: showEvidence(evidence, shownBytes) };
}

/** The files under the root that the material is known to come from. */
export function openedFiles({ sources, evidence }: Material): string[] {
  const shown = sources.flatMap((source) => splitPassages(source).map(({ provenance }) => provenance));
  return [...shown, ...evidence].flatMap((each) => each?.files?.map(({ path }) => path) ?? []);
}
