// The checks as a run asks for them. They keep changing, so only an activity or a client calls them.

import { GRID_PATH } from '../schema/tool-output.js';
import { SALVAGE_BYTES } from '../workflows/rules/run/ending.js';
import type { AnswerCheck, CheckedAnswer, CheckedSummary, SummaryCheck } from '../workflows/rules/run/protocol.js';
import { checkAnswer, checkSummary, type Material } from './check.js';
import { showEvidence } from './evidence.js';
import { splitPassages } from './quotes/passages.js';
import { hasFixes, splice } from './splice.js';

const NOTHING_TO_FIX = 'No repair is open, so <fix> cannot be used. Write the whole answer.';

export function runAnswerCheck(check: AnswerCheck, material: Material): CheckedAnswer {
  const { text, salvaged, draft } = check;
  if (!salvaged) {
    const spliced = draft && splice(draft, text);
    const { repair, ...checked } = checkAnswer(spliced?.text ?? text, material, check);
    if (spliced)
      Object.assign(checked, {
        rawAnswer: spliced.text,
        spliced: true,
        notices: [...checked.notices, ...spliced.notices],
      });
    // Steering, `extend` or `fork` came between a repair's request and its reply.
    else if (check.splices && hasFixes(text)) return { ...checked, repair: NOTHING_TO_FIX, replaceable: undefined };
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
  return [...shown, ...evidence]
    .flatMap((each) => each?.files?.map(({ path }) => path) ?? [])
    .filter((path) => !GRID_PATH.test(path));
}
