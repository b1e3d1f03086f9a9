// Surveys under faults and an operator's hands. However one ends, it is extended until its grid is full.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isOpen } from '../../dist/schema/names.js';
import { brokenAccounts } from './checks.js';
import { API_FAULTS } from './faults.js';

const ITEMS = 60;
const API_FAULT_SHARE = 0.05;
const MAX_ROUNDS = 12;
const COLUMN = { name: 'Rent', question: 'What is the monthly rent?', type: 'number' };

const nameOf = (number) => `lease-${String(number).padStart(2, '0')}.txt`;
const clauseOf = (number) => `The rent is ${1000 + number} dollars a month.`;

/** Every twentieth takes three windows. */
export function writeItems(root) {
  mkdirSync(root, { recursive: true });
  for (let number = 0; number < ITEMS; number++) {
    const terms = Array.from(
      { length: number % 20 ? 3 : 6000 },
      (_, at) => `Term ${at} of lease ${number} is as usual here.`,
    );
    writeFileSync(join(root, nameOf(number)), [...terms, clauseOf(number), ''].join('\n'));
  }
  return root;
}

function replyTo(_plan, { userText }) {
  const [quote, rent] = /The rent is (\d+) dollars a month\./.exec(userText) ?? [];
  return { text: JSON.stringify({ Rent: { value: quote ? Number(rent) : null, quotes: quote ? [quote] : [] } }) };
}

async function shardOf(client, workflowId) {
  const { pendingChildren } = (await client.workflow.getHandle(workflowId).describe()).raw;
  return client.workflow.getHandle(pendingChildren?.[0]?.workflowId ?? 'no shard');
}

/** Each can come too late, and is then refused. */
const ACTS = {
  async 'pause a survey'(run) {
    await run.pause();
    await sleep(2000);
    await run.resume();
  },
  'cancel a survey': (run) => run.cancel(),
  'wrap a survey up': (run) => run.wrapUp(),
  'terminate a survey': (run, client) => client.workflow.getHandle(run.id).terminate(),
  'terminate a shard': async (run, client) => (await shardOf(client, run.id)).terminate(),
};

export async function disturbedSurvey(rig, dice, { count, hurry, withServer, wasFrozen }) {
  const violations = [];
  const log = [];
  /** The items whose rows a user has seen, and which must never be paid for again. */
  const known = new Set();
  const faulted = new Set();
  const subject = await rig.prepareRun(
    { name: 'survey', replyTo },
    {
      async onRequest({ userText }, reply) {
        const name = nameOf(Number(/of lease (\d+)/.exec(userText)?.[1]));
        // A worker that was frozen just before it sent a call sends it when it wakes.
        if (known.has(name) && !wasFrozen()) violations.push(`${name} was read again after its row was known`);
        await sleep(dice.between(0, 3000), undefined, { signal: hurry }).catch(() => {});
        if (faulted.has(name) || hurry.aborted || !dice.chance(API_FAULT_SHARE)) return reply;
        faulted.add(name);
        const fault = dice.pick(Object.keys(API_FAULTS));
        count('API', fault);
        return API_FAULTS[fault](reply);
      },
    },
  );
  const { run, model } = subject;
  const caps = { usd: dice.pick([0.6, 2, 20]) };
  const concurrency = dice.pick([4, 32]);
  await withServer(() => rig.dogged.survey({ id: run.id, columns: [COLUMN], maxUsd: caps.usd, concurrency }));

  async function look() {
    const report = await withServer(() => run.report());
    for (const { item, cells } of report.survey.rows)
      if (cells.Rent.check === 'quoted' && cells.Rent.review) known.add(item);
    return report;
  }

  for (let round = 1; ; round++) {
    const goal = known.size + dice.between(1, 15);
    while (!hurry.aborted && isOpen((await look()).status) && known.size < goal) await sleep(1000);
    if (!hurry.aborted && round <= 4 && known.size >= goal) {
      const act = dice.pick(Object.keys(ACTS));
      const failure = await withServer(() => ACTS[act](run, rig.client)).catch((error) => error);
      if (!failure) count('Operator', act);
      log.push(act);
    }
    await run.result().catch(() => run.result());
    const used = { ...model.bill, steps: 0 };
    const result = await look();
    log.push(result.status);
    violations.push(...brokenAccounts({ result, used, caps }));
    const wrong = result.survey.rows.filter(({ cells }, number) => cells.Rent.value !== 1000 + number);
    const isFull = result.status === 'done' && known.size === ITEMS && wrong.length === 0;
    if (!isFull && round === MAX_ROUNDS)
      violations.push(`its grid lacks ${ITEMS - known.size} rows, and has ${wrong.length} wrong`);
    if (isFull || round === MAX_ROUNDS) {
      const all = [...violations, ...model.rejections.map((rejection) => `the API refused a request: ${rejection}`)];
      return { ...subject, result, violations: all.map((violation) => `${run.id}: ${violation} (${log.join(', ')})`) };
    }
    const more = result.status === 'exhausted' ? 2 ** round : undefined;
    await withServer(() => run.extend({ maxUsd: more }));
    caps.usd += more ?? 0;
  }
}
