// A user's commands on one tree, with the checks that follow from them.
import { setTimeout as sleep } from 'node:timers/promises';
import { renderReport } from '../../dist/client.js';
import { isOpen } from '../../dist/schema/names.js';
import { brokenAccounts, brokenEffects, rawErrors, undelivered } from './checks.js';

const FOLLOW_MS = 2000;
const MORE = { usd: ['maxUsd', 0.2], steps: ['maxSteps', 2], tokens: ['maxTokens', 30_000] };

export class User {
  violations = [];
  /** What was done to the tree, to explain a violation. */
  log = [];
  steering = [];
  wasReset = false;
  /** The ids of which a Temporal run was deleted. */
  deleted = new Set();
  metCap = false;

  /** `subject` is the rig's, with what its hooks have `seen`, its `caps`, and what it `inherited` if it is a fork. */
  constructor(subject, { count }) {
    this.subject = subject;
    this.count = count;
  }

  note(text) {
    this.log.push(`${new Date().toISOString().slice(11, 23)} ${text}`);
  }

  /** Returns the command's `value`, or its `refusal`. */
  async command(name, work) {
    try {
      const value = await work();
      this.count('Command', name);
      return { value };
    } catch (refusal) {
      this.note(`${name} refused: ${refusal.message}`);
      this.violations.push(...rawErrors(name, refusal));
      this.count('Command', 'refused');
      return { refusal };
    }
  }

  /** Only a delete excuses a run that cannot be read. */
  async read(name, run, work) {
    const { value, refusal } = await this.command(name, work);
    if (refusal && !this.deleted.has(run.id)) this.violations.push(`${name} was refused: ${refusal.message}`);
    return value;
  }

  status(run) {
    return this.read('status', run, () => run.status());
  }

  report(run) {
    return this.read('report', run, async () => renderReport(await run.report(), 'md'));
  }

  follow(run) {
    return this.read('follow', run, async () => {
      const signal = AbortSignal.timeout(FOLLOW_MS);
      try {
        for await (const event of run.events({ signal })) if (event.type === 'end') return;
        this.violations.push(`following ${run.id} ended with no result`);
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    });
  }

  async steer() {
    const text = `Mind point ${this.steering.length + 1} of the brief.`;
    const { refusal } = await this.command('steer', () => this.subject.run.steer(text));
    if (refusal) return;
    this.steering.push(text);
    this.note(`steer: ${text}`);
  }

  /** Adds `times` a little to each cap. Returns the refusal, if there is one. */
  async extend(times) {
    const { run, caps } = this.subject;
    const more = Object.keys(caps).map((unit) => ({ unit, option: MORE[unit][0], amount: MORE[unit][1] * times }));
    const options = Object.fromEntries(more.map(({ option, amount }) => [option, amount]));
    const { refusal } = await this.command('extend', () => run.extend(options));
    if (refusal) return refusal;
    for (const { unit, amount } of more) caps[unit] += amount;
    this.note(`extend by ${times}`);
    return undefined;
  }

  get undelivered() {
    return undelivered({ steering: this.steering, lastRequest: this.subject.seen.lastRequest });
  }

  /** Checks the accounts, unless the run is open. The bill is read first, since it can only grow. */
  async audit() {
    const { run, model, seen } = this.subject;
    const used = { ...model.bill, steps: seen.steps.size };
    const result = await this.status(run);
    if (result && isOpen(result.status)) return result;
    this.metCap ||= result?.status === 'exhausted';
    const broken = brokenAccounts({ ...this.subject, result, used, lostHistory: this.deleted.size > 0 });
    if (broken.length > 0) this.note(`audit: ${broken.join('; ')}`);
    this.violations.push(...broken);
    return result;
  }

  /** Once nothing can spend any more. */
  async finalAudit() {
    const { run, model, calls } = this.subject;
    const result = await this.audit();
    const { value: given } = await this.command('result', () => Promise.race([run.result(), sleep(FOLLOW_MS * 5)]));
    await this.report(run);
    const violations = new Set([
      ...this.violations,
      ...(result && !(given?.usd >= model.bill.usd - 1e-6) ? [`result() has $${given?.usd}, below the bill`] : []),
      ...brokenEffects({ calls, wasReset: this.wasReset }),
      ...model.rejections.map((rejection) => `the API refused a request: ${rejection}`),
    ]);
    const story = violations.size > 0 ? this.log.map((line) => `\n    ${line}`).join('') : '';
    const lines = [...violations].map((violation, index) => `${run.id}: ${violation}${index === 0 ? story : ''}`);
    return { ...this.subject, result, metCap: this.metCap, lostHistory: this.deleted.size > 0, violations: lines };
  }
}
