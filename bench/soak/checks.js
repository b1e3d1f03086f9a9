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
