import { checkCitations, renderAnswer } from '../../src/core/evidence/citations.js';

const sources = [
  {
    id: 'S1',
    origin: { kind: 'file', path: 'src/http/retry_policy.ts' },
    text: '31\tconst MAX_RETRIES = 5;\n32\tif (status === 429 || status >= 500) return backOff(attempt);',
  },
  {
    id: 'S2',
    origin: { kind: 'page', url: 'https://example.org/docs/rate_limits', fetchedAt: '2026-01-02T03:04:05.000Z' },
    text: 'Clients **must wait** for the time given in `Retry-After` before they try again.',
  },
];

export const RETRIES = '<cite src="S1">MAX_RETRIES = 5</cite>';
export const CONDITION = '<cite src="S1">status === 429 || status >= 500</cite>';

const ANSWER = `The client retries up to five times, but **it ignores the server's own advice on when**. The limit is ${RETRIES}, and the provider says that <cite src="S2">Clients must wait for the time given in Retry-After before they try again</cite>.

## What is retried

| Reply | Attempts | Evidence |
|---|--:|---|
| 429 and 5xx | 6 | \`${CONDITION}\` |
| Other 4xx | 1 | No branch handles them |

- The wait doubles after each attempt, in \`backOff\`.
- One page suggests that <cite src="S2">limits are reset every ten seconds</cite>.

\`\`\`ts
${RETRIES}
\`\`\``;

/** Steps whose context grows until a compaction, which comes after every `window` of them. */
export function timelineOf(steps, window = 14) {
  const timeline = [];
  const add = (step, kind, inTokens, calls) =>
    timeline.push({
      ts: '2026-01-02T03:04:05.000Z',
      step,
      kind,
      stopReason: calls.length ? 'tool_use' : 'end_turn',
      thinking: 'The policy should be near the HTTP client.',
      text: 'I will read the retry policy.',
      calls,
      inTokens,
      outTokens: 180,
      tokensTotal: (timeline.at(-1)?.tokensTotal ?? 0) + inTokens + 180,
      usdTotal: (timeline.at(-1)?.usdTotal ?? 0) + inTokens / 5e6,
      latencySeconds: 2.4,
    });
  for (let step = 1; step <= steps; step++) {
    const result = { text: `[S1]\n${sources[0].text}`, isError: false };
    const size = 4000 + Math.round((((step - 1) % window) * 130_000) / window);
    add(step, 'step', size, [{ id: `${step}.1`, tool: 'read_file', args: { path: sources[0].origin.path }, result }]);
    if (step % window === 0) add(step, 'compaction', size + 9000, []);
  }
  return timeline;
}

/** A report whose answer went through the real check. */
export function sampleReport({ rawAnswer = ANSWER, ...changes } = {}) {
  const citations = checkCitations(rawAnswer ?? '', sources, []);
  return {
    id: 'retry-policy-7f3a',
    question: 'Does our HTTP client retry the way the provider asks?',
    followUps: [],
    model: 'claude-test',
    status: 'done',
    reason: null,
    detail: null,
    answer: rawAnswer === null ? null : renderAnswer(rawAnswer, citations),
    rawAnswer,
    citations,
    budget: { steps: 50, tokens: null, usd: 2, seconds: null },
    notices: [],
    steps: 34,
    tokens: 2_234_000,
    usd: 0.44,
    estimatedUsd: 0,
    seconds: 185,
    cacheShare: 0.874,
    startedAt: '2026-01-02T03:01:00.000Z',
    endedAt: '2026-01-02T03:04:05.000Z',
    round: 1,
    timeline: timelineOf(34),
    ...changes,
  };
}

/** A report with `text` in every place that a user, a model or a page can write to. */
export function reportFullOf(text) {
  const report = sampleReport({ rawAnswer: `${text}\n\n<cite src="S1">${text}</cite>` });
  const call = { id: '1.1', tool: text, args: { text }, result: { text, isError: true } };
  return {
    ...report,
    ...{ id: text, question: text, followUps: [text], model: text, detail: text, notices: [text] },
    citations: [
      ...report.citations,
      { source: text, quote: text, verified: false, location: null, problem: text },
      { source: 'S1', quote: text, verified: true, location: text },
      { source: 'S1', quote: text, verified: true, location: `https://example.org/${text}`, fetchedAt: text },
    ],
    timeline: timelineOf(2).map((step) => ({ ...step, text, thinking: text, calls: [call] })),
  };
}
