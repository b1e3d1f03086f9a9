// The runs that are recorded from each release, and that today's code must finish. A run's id is its scenario's name.
// Recordings depend on the replies that they have had, so add scenarios and leave these as they are.
import { waitFor } from './release.js';

export const TASK_QUEUE = 'compat';
export const FOLLOW_UP = 'And now?';
export const QUOTE = 'The shop takes payments through a single gateway.';
export const STORED_FILES = {
  'README.md': `# Shop\n\n${QUOTE}\n`,
  'REFUNDS.md': '# Refunds\n\nA refund takes five days.\n',
  'sales.csv': 'Region,Sales\nNorth,120\nSouth,450\n',
};
/** It seldom comes due, so that a test starts its runs. */
export const SCHEDULE = { name: 'leap-day', cron: '0 9 29 2 *', timezone: 'Europe/Berlin', memory: 'leap', maxUsd: 1 };

const TRUE = `<cite src="S1">${QUOTE}</cite>`;
const FALSE = '<cite src="S1">The shop takes no payments at all.</cite>';
const call = (tool, args = {}) => ({ calls: [{ tool, args }] });
const readme = call('read_file', { path: 'README.md' });
const refunds = call('read_file', { path: 'REFUNDS.md' });
const delegate = (...names) => ({
  calls: names.flatMap((name) => call('delegate', { question: questionOf(name) }).calls),
});
const repairs = ({ depth }) => [readme, FALSE][depth] ?? TRUE;
const readsThenAnswers = ({ depth }) => (depth === 0 ? readme : TRUE);
const compacts = ({ kind, opening }) => (kind === 'step' && !opening.includes('Noted') ? readme : `Noted: ${TRUE}`);
const searchesAndSums = {
  calls: [
    { tool: 'grep', args: { pattern: 'refund takes' } },
    { tool: 'sql', args: { tables: [{ name: 'sales', path: 'sales.csv' }], query: 'select sum(Sales) from sales' } },
    { tool: 'calculate', args: { expression: '570 / 12' } },
  ],
};
const OF_EACH_KIND = `${TRUE} Refunds are slow.<ref src="S2">A refund takes five days.</ref>
Sales were 570.<ref src="S3">570</ref> That is 47.5 a month.<ref src="S4">47.5</ref>`;
const citesEachKind = ({ depth, userText }) =>
  userText.includes(FOLLOW_UP) ? TRUE : ([readme, searchesAndSums][depth] ?? OF_EACH_KIND);
const waitsForStock = ({ depth, kind, userText }) =>
  kind === 'wrap_up' || userText.includes(FOLLOW_UP) ? TRUE : [readme, call('stock')][depth];
/** A review's request holds nothing of the question, so the answer names its scenario. */
const isReviewed = (name) => (turn) =>
  ({ review: '1: supported', format: '{"gateways":1}' })[turn.kind] ??
  (turn.depth === 0 ? readme : `Scenario ${name}: ${TRUE}`);
const REVIEW_AND_OUTPUT = {
  review: true,
  schema: { type: 'object', properties: { gateways: { type: 'integer' } }, required: ['gateways'] },
};
const secondCall = ({ depth }) => depth === 1;

export const questionOf = (name) => `Scenario ${name}: how are payments taken?`;
export const scenarioNameIn = (text) => /Scenario ([\w-]+):/.exec(text)[1];
export const scenarioOf = ({ opening }) => SCENARIOS[scenarioNameIn(opening)];
export const replyTo = (turn) => (scenarioOf(turn).reply ?? readsThenAnswers)(turn);

export const stockTool = ({ defineTool }, z, run) =>
  defineTool({ name: 'stock', description: 'Counts the stock.', schema: z.object({}), timeoutMs: 600_000, run });

/**
 * While recording, the model call that `hangs` picks never returns, the one that `lands` picks returns once the worker
 * has stopped taking workflow tasks, and the one that `rejects` picks gets a 401, or its `status`. A run is started with
 * `options`, or by `begin`. `waitsFor` is its `reason` when it is ready to be stored, and `closed` says that it has ended
 * by then. `prepare` drives it there, and `resume` is what its user does on a later release. `calls` counts the model
 * calls that are left, and `ends` is the final status. The receiver refuses the webhook of one that is `undelivered`.
 */
export const SCENARIOS = {
  'not-begun': { queued: true, calls: 2 },
  'in-model-call': { hangs: secondCall, calls: 1 },
  'in-tool-call': { reply: ({ depth }) => [readme, call('stock')][depth] ?? TRUE, inTool: true, calls: 1 },
  approval: {
    options: { approve: ['read_file'] },
    waitsFor: 'approval',
    resume: (run) => run.approve('1.1'),
    calls: 1,
  },
  paused: {
    options: { approve: ['read_file'] },
    reply: ({ depth, userText }) => (depth === 0 ? readme : userText.includes('Be brief.') ? TRUE : 'Not steered.'),
    async prepare(run, reaches) {
      await reaches('approval');
      await run.pause();
      await run.approve();
      await run.steer('Be brief.');
    },
    waitsFor: 'resume',
    resume: (run) => run.resume(),
    calls: 1,
  },
  parked: { rejects: secondCall, waitsFor: 'credentials', resume: (run) => run.resume().catch(unlessEnded), calls: 1 },
  'sub-agents': {
    reply: ({ depth }) => [readme, delegate('child-done', 'child-working', 'child-unheard')][depth] ?? TRUE,
    options: { maxUsd: 20 },
    calls: 1,
  },
  'child-done': { subAgent: 'sub-agents~2.1', closed: true, calls: 0 },
  'child-working': { subAgent: 'sub-agents~2.2', hangs: secondCall, calls: 1 },
  'child-unheard': { subAgent: 'sub-agents~2.3', reply: repairs, lands: secondCall, calls: 1 },
  'before-failing-quote': { reply: repairs, hangs: secondCall, calls: 2 },
  'failing-quote-unheard': { reply: repairs, lands: secondCall, calls: 1 },
  'in-repair': { reply: repairs, hangs: ({ depth }) => depth === 2, calls: 1 },
  'before-compaction': { options: { contextTokens: 1000 }, reply: compacts, hangs: () => true, calls: 3 },
  'in-compaction': {
    options: { contextTokens: 1000 },
    reply: compacts,
    hangs: ({ kind }) => kind === 'compaction',
    calls: 2,
  },
  'summary-unheard': {
    options: { contextTokens: 1000 },
    reply: compacts,
    lands: ({ kind }) => kind === 'compaction',
    calls: 1,
  },
  'after-compaction': {
    options: { contextTokens: 1000 },
    reply: compacts,
    hangs: ({ opening }) => opening.includes('Noted'),
    calls: 1,
  },
  'in-wrap-up': {
    options: { maxSteps: 1 },
    hangs: ({ kind }) => kind === 'wrap_up',
    ends: 'exhausted',
    calls: 1,
  },
  'with-memory': { options: { memory: 'shop' }, hangs: secondCall, calls: 1 },
  'each-kind-unanswered': {
    reply: citesEachKind,
    hangs: ({ depth }) => depth === 2,
    citations: [
      'README.md:3',
      'REFUNDS.md:3',
      'sql "select sum(Sales) from sales" on sales.csv as sales',
      'calculate "570 / 12"',
    ].map((location) => ({ location, verified: true })),
    calls: 1,
  },
  'in-format': {
    options: REVIEW_AND_OUTPUT,
    reply: isReviewed('in-format'),
    hangs: ({ kind }) => kind === 'format',
    calls: 2,
  },
  'on-openai': { options: { provider: 'openai' }, hangs: secondCall, calls: 1 },

  done: { options: { memory: 'shop' }, closed: true },
  'done-unverified': { reply: ({ depth }) => [readme, FALSE, `${TRUE} ${FALSE}`][depth] ?? TRUE, closed: true },
  compacted: { options: { contextTokens: 1000 }, reply: compacts, closed: true },
  exhausted: {
    options: { maxSteps: 2 },
    reply: ({ depth }) => [readme, refunds][depth] ?? TRUE,
    closed: true,
  },
  cancelled: {
    options: { approve: ['stock'] },
    reply: ({ depth, userText }) => (userText.includes(FOLLOW_UP) ? TRUE : [readme, call('stock')][depth]),
    prepare: (run, reaches) => reaches('approval').then(() => run.cancel()),
    closed: true,
  },
  extended: { prepare: (run) => run.result().then(() => run.extend({ text: 'Are you sure?' })), closed: true },
  'each-kind': { options: { tags: { client: 'acme' } }, reply: citesEachKind, closed: true },
  reviewed: { options: REVIEW_AND_OUTPUT, reply: isReviewed('reviewed'), closed: true },
  stopped: {
    options: { approve: ['stock'] },
    reply: waitsForStock,
    prepare: (run, reaches) => reaches('approval').then(() => run.wrapUp()),
    closed: true,
  },
  terminated: {
    options: { approve: ['stock'] },
    reply: waitsForStock,
    prepare: (run, reaches, temporal) =>
      reaches('approval').then(() => temporal.workflow.getHandle(run.id).terminate()),
    closed: true,
  },
  stuck: {
    reply: ({ kind, userText }) => (kind === 'wrap_up' || userText.includes(FOLLOW_UP) ? TRUE : readme),
    closed: true,
  },
  failed: { rejects: secondCall, status: 404, closed: true },
  forked: {
    async begin(dogged) {
      await waitFor(() =>
        dogged
          .get('each-kind')
          .result()
          .catch(() => false),
      );
      return dogged.get('each-kind').fork({ id: 'forked', at: 2, text: FOLLOW_UP });
    },
    forksAt: 3,
    closed: true,
  },
  scheduled: {
    async begin(dogged) {
      await dogged.schedules.add({ ...SCHEDULE, question: questionOf('scheduled') });
      return dogged.schedules.run(SCHEDULE.name);
    },
    closed: true,
  },
  'webhook-pending': { undelivered: true, closed: true },
};

/** A parked run probes by itself, and may have finished before it is told to. */
function unlessEnded(error) {
  if (error.code !== 'wrong_state') throw error;
}
