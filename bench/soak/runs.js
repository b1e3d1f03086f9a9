// Runs that meet only crashes and API faults, and so can be compared with an undisturbed twin.
import { setTimeout as sleep } from 'node:timers/promises';
import { OUTCOME_UNKNOWN } from '../../dist/workflows/rules/calls/rules.js';
import { brokenPromises, differences } from './checks.js';
import { API_FAULTS } from './faults.js';
import { finished } from './rig.js';

const API_FAULT_SHARE = 0.08;

const KINDS = [
  { name: 'compacting', options: { contextTokens: 6000 } },
  { name: 'wrapping-up', options: { contextTokens: 6000, maxSteps: 5 } },
  { name: 'sending', also: 'send' },
  { name: 'searching', also: 'web_search', options: { contextTokens: 6000 } },
  { name: 'few-dollars', also: 'web_search', capped: true, options: { maxUsd: 0.35 } },
  { name: 'few-tokens', capped: true, options: { maxTokens: 70_000, contextTokens: 6000 } },
];

export function makePlans(dice) {
  return KINDS.map((kind) => {
    const step = () => [
      ...Array(dice.pick([1, 1, 2, 4])).fill('lookup'),
      ...(kind.also && dice.chance(0.5) ? [kind.also] : []),
    ];
    return { ...kind, steps: Array.from({ length: dice.between(6, 10) }, step) };
  });
}

/** Takes a run to its end through API faults, of which `count` is told. Its calls are slow until `hurry` aborts. */
export async function disturbedRun(rig, plan, dice, { count, hurry }) {
  const dawdle = () => sleep(dice.between(0, 3000), undefined, { signal: hurry }).catch(() => {});
  const faulted = new Set();
  let toldUnknown = false;
  const subject = await rig.startRun(plan, {
    onTool: dawdle,
    async onRequest({ request, results }, reply) {
      toldUnknown ||= results.some(({ tool, text }) => tool === 'send' && text.includes(OUTCOME_UNKNOWN));
      await dawdle();
      // Once for each request, because a summary, a wrap-up and a search rightly give up on one that keeps failing.
      const last = JSON.stringify(request.messages.at(-1));
      if (faulted.has(last) || hurry.aborted || !dice.chance(API_FAULT_SHARE))
        return { ...reply, chunkDelayMs: hurry.aborted ? 0 : dice.pick([0, 100]) };
      faulted.add(last);
      const name = dice.pick(Object.keys(API_FAULTS));
      count('API', name);
      return API_FAULTS[name](reply);
    },
  });
  // Estimates use up a tight cap sooner, and a model that is told of a lost result is asked something else.
  return { ...(await finished(subject)), hasTwin: !plan.capped && !toldUnknown };
}

export function violationsOf(subject, twin) {
  const violations = [...brokenPromises(subject), ...(subject.hasTwin ? differences(subject, twin) : [])];
  return violations.map((violation) => `${subject.run.id}: ${violation}`);
}
