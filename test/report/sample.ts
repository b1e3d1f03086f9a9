import { checkAnswer } from '../../src/evidence/check.js';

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
      usd: inTokens / 5e6,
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
  const { answer, citations, statements } = checkAnswer(rawAnswer ?? '', { sources, evidence: [], asked: [] });
  return {
    id: 'retry-policy-7f3a',
    question: 'Does our HTTP client retry the way the provider asks?',
    followUps: [],
    model: 'claude-test',
    status: 'done',
    reason: null,
    detail: null,
    answer: rawAnswer === null ? null : answer,
    rawAnswer,
    citations,
    ...(rawAnswer !== null && { statements }),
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

/**
 * A report with the given standings, whatever the checker would say. In `marked`, `{q|…}`, `{u|…}` and `{f|…}` are a
 * quoted, an unquoted and a flagged statement, `{p|…}` is a quoted one that a review found partly supported, and `^1`
 * is a footnote.
 */
export function markedReport(marked, changes = {}) {
  const citations = [
    {
      source: 'S1',
      quote: 'rose to 4.2 million',
      verified: true,
      location: 'annual.pdf:1289',
      page: 7,
      context: 'Sales rose to 4.2 million euros.',
      highlight: { from: 6, to: 25 },
      markers: [],
    },
    {
      source: 'S2',
      quote: 'fell by half',
      verified: false,
      location: null,
      problem: 'not in S2 word for word',
      sourceName: 'notes.md',
      nearest: 'Costs fell by a third.',
      markers: [],
    },
  ];
  const standings = {
    q: { check: 'quoted', review: 'supported' },
    p: { check: 'quoted', review: 'partly' },
    u: { check: 'unquoted' },
    f: { check: 'flagged', problem: '4.7 is not in its evidence' },
  };
  const statements = [];
  let answer = '';
  for (const part of marked.split(/(\{[qpuf]\||\}|\^\d)/)) {
    const from = answer.length;
    const last = statements.at(-1);
    if (/^\{.\|$/.test(part)) {
      statements.push({ ...standings[part[1]], range: { from }, citations: [] });
    } else if (part === '}') {
      last.range.to = from;
      last.text = answer.slice(last.range.from);
    } else if (/^\^\d$/.test(part)) {
      const citation = citations[part[1] - 1];
      answer += `[${part[1]}${citation.verified ? '' : ', unverified'}]`;
      citation.markers.push({ from, to: answer.length });
      last?.citations.push(Number(part[1]));
    } else {
      answer += part;
    }
  }
  return sampleReport({ answer, citations, statements, ...changes });
}

export const STANDINGS =
  '{q|Sales grew ^1.} {u|That is **rare**.} {f|They reached 4.7 million ^1.} {p|All regions grew ^1.} {f|Costs halved ^2.}';

/** What release 0.1's `report()` gave: no positions, statements, sources or costs of steps. */
export function release01Report() {
  const { statements: _, ...report } = sampleReport();
  const result = { text: `${'x'.repeat(2000)}\n[4,216 more characters, in the Temporal UI]`, isError: false };
  return {
    ...report,
    answer: 'It is “MAX_RETRIES = 5” [1] in `a[1]`, and “Clients may wait” [2, unverified].',
    citations: [
      { source: 'S1', quote: 'MAX_RETRIES = 5', verified: true, location: 'src/retry.ts:31' },
      { source: 'S2', quote: 'Clients may wait', verified: false, location: null, problem: 'not in S2 word for word' },
    ],
    timeline: timelineOf(2).map(({ usd: _usd, ...step }) => ({ ...step, calls: [{ ...step.calls[0], result }] })),
  };
}

/** A report with `text` in every place that a user, a model or a page can write to. */
export function reportFullOf(text) {
  const report = sampleReport({ rawAnswer: `${text}\n\n<cite src="S1">${text}</cite>` });
  const call = { id: '1.1', tool: text, args: { text }, result: { text, isError: true } };
  const timeline = timelineOf(2).map((step) => ({ ...step, text, thinking: text, calls: [call] }));
  const place = { context: `a${text}`, highlight: { from: 0, to: 1 }, commit: text, page: 2 };
  const run = { status: 'failed', detail: text, steps: 2, usd: 0.1, timeline };
  const url = `https://example.org/${text}`;
  return {
    ...report,
    ...{ id: text, question: text, followUps: [text], model: text, detail: text, notices: [text] },
    ...{
      status: 'waiting',
      served: false,
      taskQueue: text,
      retrying: text,
      approvals: [{ id: text, tool: text, args: text }],
    },
    citations: [
      ...report.citations,
      {
        source: text,
        quote: text,
        verified: false,
        location: null,
        problem: text,
        sourceName: `a${text}`,
        nearest: text,
      },
      { source: 'S1', quote: text, verified: true, location: text, ...place },
      { source: 'S1', quote: text, verified: true, location: url, fetchedAt: text },
    ],
    statements: report.statements.map((statement) => ({ ...statement, check: 'flagged', problem: text })),
    output: { [text]: text },
    sources: ['file', 'page', 'match', 'tool'].map((kind) => ({
      kind,
      source: kind === 'page' ? url : text,
      calls: 1,
    })),
    unread: [{ source: text, reason: text }],
    subAgents: [{ id: text, call: '1.1', question: text, run, subAgents: [] }],
    told: [{ step: 1, by: 'user', text }],
    timeline,
  };
}
