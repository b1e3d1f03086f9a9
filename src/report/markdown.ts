import { escapeLine } from '../core/evidence/render-answer.js';
import { formatTime } from '../core/format.js';
import type { Citation, RunResult } from '../core/run/result.js';
import { oneLine, printable } from '../core/text.js';
import { closeFence, inertMarkdown } from './inert-markdown.js';
import {
  describeProblem,
  describeQuestion,
  describeQuotes,
  describeStatus,
  describeTotals,
  NO_ANSWER,
  WHAT_A_CHECK_PROVES,
} from './summary.js';

const plain = (text: string) => escapeLine(oneLine(text, Infinity));

/** A run's result, to be read raw in a terminal or in a Markdown viewer. */
export function renderMarkdown(result: RunResult): string {
  const { title, whole, earlier } = describeQuestion(result);
  const { headline, why } = describeStatus(result);
  const blocks = [
    `# ${plain(title)}`,
    whole && `Question: ${plain(whole)}`,
    ...earlier.map((question) => `Earlier question: ${plain(question)}`),
    `**${headline}.** ${plain(why)}`.trimEnd(),
    ...result.notices.map((notice) => `Note: ${plain(notice)}`),
    ...(result.answer === null ? [NO_ANSWER] : [closeFence(printable(result.answer).trimEnd()), ...quotes(result)]),
    '---',
    totals(result),
    `Run ${plain(result.id)} · ${plain(result.model)}`,
  ];
  return inertMarkdown(printable(`${blocks.filter(Boolean).join('\n\n')}\n`));
}

function quotes(result: RunResult): string[] {
  const { verdict, sound } = describeQuotes(result);
  const caveat = result.citations.some(({ verified }) => verified) ? `\n${WHAT_A_CHECK_PROVES}` : '';
  // The two spaces that end the first line are a line break.
  const items = result.citations.map(
    (citation, index) => `- [${index + 1}] “${plain(citation.quote)}”  \n  ${provenance(citation)}`,
  );
  return ['## Quotes', (sound ? verdict : `**${verdict}**`) + caveat, items.join('\n')];
}

function provenance(citation: Citation): string {
  const { verified, location, fetchedAt } = citation;
  if (!verified || location === null) return `**Unverified:** ${plain(describeProblem(citation))}`;
  const place = /^https?:\/\/[^\s<>\\![]*$/.test(location) ? `<${location}>` : plain(location);
  return `— ${place}${fetchedAt ? `, fetched ${plain(formatTime(fetchedAt))}` : ''}`;
}

function totals(result: RunResult): string {
  return describeTotals(result)
    .map(
      ({ label, value, limit, remark }) =>
        `${label} ${value}${limit ? ` of ${limit}` : ''}${remark ? ` (${remark})` : ''}`,
    )
    .join(' · ');
}
