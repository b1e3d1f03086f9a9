// What a soak counts, and prints at its end.
import { cpus } from 'node:os';

const FAULT_KINDS = ['Process', 'API', 'Gateway', 'Tool', 'Operator'];

const sum = (items, amountOf) => items.reduce((total, item) => total + Number(amountOf(item)), 0);
const dollars = (items, amountOf) => `$${sum(items, amountOf).toFixed(2)}`;

export class Tally {
  #kinds = {};

  count = (kind, name) => {
    this.#kinds[kind] ??= {};
    this.#kinds[kind][name] = this.times(kind, name) + 1;
  };

  times(kind, name) {
    const names = this.#kinds[kind] ?? {};
    return name ? (names[name] ?? 0) : sum(Object.values(names), Number);
  }

  /** A user's commands are counted too, but are not faults. */
  get faults() {
    return sum(FAULT_KINDS, (kind) => this.times(kind));
  }

  describe(kind) {
    const names = Object.entries(this.#kinds[kind] ?? {}).sort();
    return `${this.times(kind)} (${names.map(([name, times]) => `${times} × ${name}`).join(', ')})`;
  }
}

function money(runs) {
  const billed = dollars(runs, ({ model }) => model.bill.usd);
  const booked = dollars(runs, ({ result, inherited }) => result.usd - (inherited?.usd ?? 0));
  return `${booked} for a bill of ${billed}`;
}

function byCause(estimates) {
  const causes = [...new Set(estimates.map(({ cause }) => cause))].sort();
  return causes.map((cause) => {
    const own = estimates.filter((estimate) => estimate.cause === cause);
    return `${dollars(own, ({ usd }) => usd)} for ${own.length} × ${cause}`;
  });
}

export function printSummary({ seed, tally, runs, trees, surveys, estimates, violations }) {
  const requests = (subjects) => `${subjects.length}, with ${sum(subjects, (s) => s.requests.length)} requests`;
  const readable = trees.filter(({ result }) => result);
  const whole = readable.filter(({ lostHistory }) => !lostHistory);
  const rows = {
    Seed: seed,
    Machine: `${cpus().length} × ${cpus()[0]?.model}, Node ${process.versions.node}`,
    Minutes: (process.uptime() / 60).toFixed(1),
    Faults: tally.faults,
    ...Object.fromEntries(FAULT_KINDS.map((kind) => [`  ${kind}`, tally.describe(kind)])),
    Commands: tally.describe('Command'),
    'Plain runs': requests(runs),
    '  Compared with a twin': sum(runs, ({ hasTwin }) => hasTwin),
    '  Under a tight cap': sum(runs, ({ plan }) => plan.capped === true),
    '  Told of an unknown outcome': sum(runs, ({ plan, hasTwin }) => !plan.capped && !hasTwin),
    '  Booked': `${money(runs)}, with ${dollars(runs, ({ result }) => result.estimatedUsd)} estimated`,
    '  Estimates': byCause(estimates).join(', '),
    Trees: requests(trees),
    '  Forks': sum(trees, ({ inherited }) => inherited !== undefined),
    '  Ended at a cap': sum(trees, ({ metCap }) => metCap),
    '  Deleted': trees.length - readable.length,
    '  Booked, with all their history': money(whole),
    '  Booked, with some deleted': money(readable.filter(({ lostHistory }) => lostHistory)),
    Surveys: `${requests(surveys)}, in ${sum(surveys, ({ result }) => result.round)} rounds`,
    '  Booked for them': money(surveys),
    Violations: violations.length,
  };
  for (const [name, value] of Object.entries(rows)) console.log(`${name}: ${value}`);
  for (const violation of violations) console.log(violation);
}
