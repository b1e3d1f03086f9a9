// What must hold of a finished run. Each check returns its violations, as sentences.

/** The ledger rounds to a billionth of a dollar at each call. */
const ROUNDING_USD = 1e-6;

const failing = (checks) => checks.flatMap(([holds, violation]) => (holds ? [] : [violation]));
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** These hold whatever has happened to the run. */
export function brokenPromises({ result, model, calls }) {
  const { usd, estimatedUsd, tokens, budget } = result;
  const { bill, rejections } = model;
  const sent = calls.filter(({ tool }) => tool === 'send').map(({ page }) => page);
  return failing([
    [rejections.length === 0, `the API refused a request: ${rejections[0]}`],
    [['done', 'exhausted'].includes(result.status), `it ended as ${result.status}: ${result.detail}`],
    [usd >= bill.usd - ROUNDING_USD, `its ledger has $${usd}, below the bill of $${bill.usd}`],
    [tokens >= bill.tokens, `its ledger has ${tokens} tokens, below the bill of ${bill.tokens}`],
    [usd - estimatedUsd <= bill.usd + ROUNDING_USD, `it calls more measured than the bill of $${bill.usd}`],
    [usd <= budget.usd, `its ledger has $${usd}, past the cap of $${budget.usd}`],
    [tokens <= (budget.tokens ?? Infinity), `its ledger has ${tokens} tokens, past the cap of ${budget.tokens}`],
    [new Set(sent).size === sent.length, `a side effect was repeated: ${sent}`],
  ]);
}

const NOTHING = { usd: 0, tokens: 0, steps: 0 };

/**
 * A closed tree against what its model saw. `used` is the bill, with the steps whose replies came back in a later
 * request. `caps` is all that the operator has granted, and `inherited` is what a fork began with.
 */
export function brokenAccounts({ result, used, caps, inherited = NOTHING, lostHistory = false }) {
  // A deleted sub-agent is charged its share, and with no cap on tokens it had no share of them.
  const units = Object.keys(NOTHING).filter((unit) => !lostHistory || unit in caps);
  const accounts = units.flatMap((unit) => {
    const [spent, cap = Infinity, booked] = [used[unit] + inherited[unit], caps[unit], result?.[unit]];
    const always = [[spent <= cap + ROUNDING_USD, `it used ${spent} ${unit}, past the cap of ${cap}`]];
    // A run that was deleted has no ledger, but its sub-agents must still keep its caps.
    if (!result) return always;
    return [
      ...always,
      [booked >= spent - ROUNDING_USD, `its ledger has ${booked} ${unit}, below the bill of ${spent}`],
      [booked <= cap + ROUNDING_USD, `its ledger has ${booked} ${unit}, past the cap of ${cap}`],
      [(result.budget[unit] ?? Infinity) <= cap + ROUNDING_USD, `its cap of ${cap} ${unit} is ${result.budget[unit]}`],
    ];
  });
  return failing([
    ...accounts,
    [!result || Boolean(result.answer?.trim()), `it is ${result?.status}, with nothing to read`],
    [result?.status !== 'failed', `it failed: ${result?.detail}`],
  ]);
}

/** Only a reset may repeat a side effect, and then under the key that it had. */
export function brokenEffects({ calls, wasReset }) {
  const sends = calls.filter(({ tool }) => tool === 'send');
  const nameOf = ({ runId, page }) => `${page} of ${runId}`;
  return [...new Set(sends.map(nameOf))].flatMap((name) => {
    const keys = sends.filter((call) => nameOf(call) === name).map((call) => call.idempotencyKey);
    const sharers = sends.filter((call) => keys.includes(call.idempotencyKey));
    return failing([
      [wasReset || keys.length === 1, `the side effect ${name} was repeated`],
      [new Set(keys).size === 1, `the side effect ${name} was made under two keys: ${keys}`],
      [sharers.length === keys.length, `the side effect ${name} shares its key with another`],
    ]);
  });
}

/** The stored steering that the model's last request does not hold. */
export const undelivered = ({ steering, lastRequest }) => steering.filter((text) => !lastRequest.includes(text));

/** A command may refuse, but only in the product's own words. */
export function rawErrors(command, error) {
  const isOwn = error.name === 'DoggedError' && !/\b\d+ [A-Z_]{6,}:/.test(error.message);
  return failing([[isOwn, `${command} showed a raw error: ${error.stack}`]]);
}

const outcomeOf = ({ status, reason, steps, answer, citations, notices }) => ({
  status,
  reason,
  steps,
  answer,
  citations,
  notices,
});

/** Apart from repeats of a lost request, a run must ask what its undisturbed twin asked, and end as it did. */
export function differences(subject, twin) {
  const [asked, expected] = [subject, twin].map(({ requests }) => [...new Set(requests)]);
  const [outcome, wanted] = [subject, twin].map(({ result }) => outcomeOf(result));
  // Only here does a page stand for a call: a run that could not afford its summary reads its pages again.
  const distinct = (field) => new Set(subject.calls.map((call) => call[field])).size;
  const at = expected.findIndex((request, index) => request !== asked[index]);
  return failing([
    [same(asked, expected), `its ${asked.length} requests differ from its twin's ${expected.length}, at index ${at}`],
    [distinct('idempotencyKey') === distinct('page'), 'its calls do not have one idempotency key each'],
    [same(outcome, wanted), `it ended with ${JSON.stringify(outcome)}, its twin with ${JSON.stringify(wanted)}`],
  ]);
}
