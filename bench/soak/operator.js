// Takes a tree through an operator's acts, each followed by a user's command.
import { setTimeout as sleep } from 'node:timers/promises';
import { isOpen } from '../../dist/schema/names.js';
import { chooseAct, membersOf, perform } from './acts.js';
import { faultyHooks } from './tree-faults.js';
import { makeTree } from './trees.js';
import { User } from './user.js';

const POLL_MS = 1000;
const LONGEST_WORK_MS = 12_000;
const MINUTES_TO_END = 4;
const COMMANDS = ['status', 'status', 'follow', 'follow', 'report', 'report', 'fork'];
const ENOUGH_FOR_STEERING = 20;

class Operator {
  forks = [];

  constructor(rig, dice, soak) {
    Object.assign(this, { rig, dice, soak });
  }

  async start() {
    const plan = makeTree(this.dice('plan'));
    const hooks = faultyHooks(this.dice('faults'), this.soak);
    const { maxUsd: usd, maxSteps: steps, maxTokens: tokens } = plan.options;
    const subject = await this.soak.withServer(() => this.rig.startRun(plan, hooks));
    this.subject = { ...subject, seen: hooks.seen, caps: { usd, steps, ...(tokens && { tokens }) } };
    this.user = new User(this.subject, this.soak);
  }

  async fork(run, dice) {
    const hooks = faultyHooks(dice, this.soak);
    const subject = await this.rig.prepareRun(this.subject.plan, hooks);
    const { id } = subject.run;
    const { refusal } = await this.user.command('fork', () => run.fork({ id, at: dice.between(0, 3) }));
    if (refusal) return;
    const { events } = await this.rig.client.workflow.getHandle(id).fetchHistory();
    const { data } = events[0].workflowExecutionStartedEventAttributes.memo.fields.progress;
    const inherited = JSON.parse(Buffer.from(data));
    this.forks.push(new User({ ...subject, seen: hooks.seen, caps: { ...this.subject.caps }, inherited }, this.soak));
  }

  /** Counts requests, not seconds, so that acts reach as deep into a tree on a slow machine. Some follow at once. */
  async letWork(dice) {
    const { requests } = this.subject;
    const wanted = requests.length + dice.pick([0, 2, 3, 5, 8]);
    for (const end = Date.now() + LONGEST_WORK_MS; requests.length < wanted && Date.now() < end; ) await sleep(100);
    await sleep(dice.between(0, 1000));
  }

  async strike(dice) {
    const { rig, user, subject } = this;
    const act = chooseAct(await membersOf(rig.client, subject.run.id), dice);
    if (!act.target) return;
    const { workflowId, runId, isOpen: wasOpen } = act.target;
    const run = dice.chance(0.7) ? subject.run : rig.dogged.get(workflowId);
    const command = dice.pick(COMMANDS);
    if (dice.chance(0.5)) await user.steer();
    if (act.name === 'delete') user.deleted.add(workflowId);
    // A follower is already there when the act comes.
    const following = command === 'follow' && user.follow(run);
    if (following) await sleep(dice.between(0, 500));
    if (await perform(rig.client, act, dice)) {
      user.wasReset ||= act.name === 'reset';
      user.note(`${act.name} ${workflowId} ${runId}${wasOpen ? '' : ' (closed)'}`);
      this.soak.count('Operator', `${act.name} of a ${workflowId === subject.run.id ? 'run' : 'sub-agent'}`);
    }
    await (following || (command === 'fork' ? this.fork(run, dice) : user[command](run)));
  }

  /** Waits until the run and all its sub-agents have closed. */
  async untilQuiet(user) {
    const { id } = user.subject.run;
    const openMembers = async () => (await membersOf(this.rig.client, id)).filter((member) => member.isOpen);
    // Listing lags, so one quiet look is not enough.
    for (let quiet = 0, end = Date.now() + MINUTES_TO_END * 60_000; quiet < 2; await sleep(POLL_MS)) {
      const open = await this.soak.withServer(openMembers);
      quiet = open.length === 0 ? quiet + 1 : 0;
      if (Date.now() < end) continue;
      user.violations.push(`${open.map(({ workflowId }) => workflowId)} did not end in ${MINUTES_TO_END} minutes`);
      return;
    }
  }

  /** Steering that came too late must reach the model once the run is extended. */
  async deliverSteering() {
    const { user, soak } = this;
    if (user.undelivered.length === 0) return;
    const refusal = await soak.withServer(() => user.audit().then(() => user.extend(ENOUGH_FOR_STEERING)));
    // The user has been told that there is no run to go on with.
    if (refusal?.code === 'not_found' || refusal?.message.includes('ended before it began')) return;
    await this.untilQuiet(user);
    user.violations.push(...user.undelivered.map((text) => `stored steering was not delivered: ${text}`));
  }

  async run() {
    await this.start();
    const { user, soak } = this;
    const dice = this.dice('acts');
    for (let acts = dice.between(1, 6); acts > 0 && !soak.hurry.aborted; acts--) {
      await this.letWork(dice);
      const status = await soak.withServer(async () => {
        await this.strike(dice);
        const result = await user.audit();
        if (result && !isOpen(result.status) && dice.chance(0.8)) await user.extend(1);
        return result;
      });
      if (!status) break;
    }
    await this.untilQuiet(user);
    await this.deliverSteering();
    for (const fork of this.forks) await this.untilQuiet(fork);
    return [user, ...this.forks];
  }
}

/** Resolves with the users of a tree and of its forks, once all have ended. `dice` gives the dice of a name. */
export const operateTree = (rig, dice, soak) => new Operator(rig, dice, soak).run();
