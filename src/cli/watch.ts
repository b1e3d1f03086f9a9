// Shows a run as it happens.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { asInvoked } from '../platform/invocation.js';
import { unservedNotice } from '../runs/history/liveness.js';
import type { RunHandle } from '../runs/run-handle.js';
import { isOpen } from '../schema/names.js';
import type { RunEvent } from '../schema/report.js';
import type { PendingApproval, RunResult, RunStatus } from '../schema/result.js';
import { printable } from '../workflows/rules/text.js';
import { describeFailure } from './failure.js';
import { decisionAdvice, hostingCommand, unservedAdvice } from './queues.js';
import type { Settings } from './settings.js';
import { whenStopped } from './stop.js';
import { flatten } from './terminal/layout.js';
import type { Line } from './terminal/output.js';
import { Screen } from './terminal/screen.js';
import { approvalLines, observationLine, stepLines, surveyLine, toldLine, writingLines } from './terminal/story.js';

/** A line that comes this soon was typed before the question was shown. */
const TYPED_AHEAD_MS = 200;

type Decision = { approved: true; always?: true } | { approved: false; reason?: string };

/** `y`, `n`, `n` and a reason, or where it is offered `a`. Anything else decides nothing. */
export function parseDecision(line: string, offersAlways = false): Decision | undefined {
  if (/^\s*y(es)?\s*$/i.test(line)) return { approved: true };
  if (offersAlways && /^\s*a(lways)?\s*$/i.test(line)) return { approved: true, always: true };
  const denial = /^\s*no?(?:[\s,:.]+(.*))?$/i.exec(line);
  return denial ? { approved: false, reason: denial[1]?.trim() || undefined } : undefined;
}

/** Asks on the terminal until it is answered. Gives nothing if the question is withdrawn or the input ends. */
async function askAbout({ id, always }: PendingApproval, withdrawn: AbortSignal): Promise<Decision | undefined> {
  const lasting = always ? `a to always allow ${printable(always)}, ` : '';
  const prompt = () => process.stderr.write(`Approve ${id}? [y, ${lasting}n, or n and a reason] `);
  // The terminal stays in its own line mode, so that Ctrl-C remains a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal: withdrawn });
  const askedAt = performance.now();
  prompt();
  try {
    for await (const line of lines) {
      if (performance.now() - askedAt < TYPED_AHEAD_MS) continue;
      const decision = parseDecision(line, always !== undefined);
      if (decision) return decision;
      prompt();
    }
    process.stderr.write('\n');
    return undefined;
  } finally {
    lines.close();
  }
}

function send(run: RunHandle, call: string, decision: Decision): Promise<PendingApproval> {
  return decision.approved ? run.approve(call, decision) : run.deny(call, decision.reason);
}

export interface WatchOptions {
  settings: Settings;
  taskQueue: string;
  fromStep?: number;
  /** Ask about waiting calls, if there is a terminal to ask on. */
  asks?: boolean;
  /** The command provides the worker, which may be slow to start but is not missing. */
  hosted?: boolean;
  signal: AbortSignal;
}

const ANSWERED_POLL_MS = 1000;

const warning = (text: string): Line => ({ text: flatten(text), style: 'yellow' });

export class Watcher {
  readonly screen = new Screen();
  private readonly shownCalls = new Set<string>();
  private shownWait = '';

  constructor(
    private readonly run: RunHandle,
    private readonly options: WatchOptions,
  ) {}

  /** The run's result, or nothing if the signal came first. */
  watch(): Promise<RunResult | undefined> {
    return Promise.race([whenStopped(this.options.signal), this.showAll()]).finally(() => this.screen.show([]));
  }

  private async showAll(): Promise<RunResult | undefined> {
    const { fromStep, signal } = this.options;
    for await (const event of this.run.events({ fromStep, signal })) {
      if (signal.aborted) break;
      if (event.type === 'end') return event.result;
      await this.show(event);
    }
    return undefined;
  }

  private async show(event: RunEvent): Promise<void> {
    const { screen, run } = this;
    if (event.type === 'survey') return screen.progress(surveyLine(event, screen.width));
    screen.show(event.type === 'writing' || event.type === 'progress' ? writingLines(event.text, screen.width) : []);
    if (event.type === 'step') screen.add(stepLines(event, screen.width));
    if (event.type === 'observation') screen.add([observationLine(event, screen.width)]);
    if (event.type === 'told') screen.add([toldLine(event, screen.width)]);
    if (event.type === 'notice') this.showNotice(event.text);
    if (event.type !== 'status') return;
    if (event.status === 'running') this.shownWait = '';
    // The event may be replayed from long ago, so only what still holds is shown.
    else await this.showWait(await run.status().catch(() => event));
  }

  private showNotice(text: string): void {
    const { settings, taskQueue, hosted } = this.options;
    const { id } = this.run;
    if (text !== unservedNotice(id, taskQueue)) this.screen.add([warning(asInvoked(text))]);
    else if (!hosted) this.screen.add([warning(unservedAdvice(settings, { id, taskQueue }))]);
  }

  private async showWait(now: Pick<RunStatus, 'status' | 'reason' | 'detail' | 'approvals'>): Promise<void> {
    const resume = `\`${hostingCommand(this.options.settings, 'resume', this.run.id)}\``;
    const waits = isOpen(now.status) && now.status !== 'running' && now.reason !== 'approval';
    const fix = this.options.hosted && now.reason === 'credentials' ? 'Press Ctrl-C and fix it' : 'Fix that';
    const advice = now.status === 'paused' ? `${resume} goes on.` : `${fix}, then use ${resume}.`;
    const wait = waits ? `${now.detail} ${advice}` : '';
    if (wait && wait !== this.shownWait) this.screen.add([warning(wait)]);
    this.shownWait = wait;
    for (const approval of now.approvals) {
      if (!this.shownCalls.has(approval.id)) await this.showApproval(approval);
    }
  }

  private async showApproval(approval: PendingApproval): Promise<void> {
    const { screen, run, options } = this;
    const advice = decisionAdvice(options.settings, run.id, approval);
    const asks = options.asks && process.stdin.isTTY && process.stderr.isTTY && !process.stdin.readableEnded;
    this.shownCalls.add(approval.id);
    if (options.signal.aborted || (asks && !(await this.stillWaits(approval)))) return;
    screen.add(approvalLines(approval));
    if (!asks) return screen.add([advice]);

    const asked = new AbortController();
    const elsewhere = this.untilAnswered(approval, asked.signal);
    const decision = await askAbout(approval, AbortSignal.any([options.signal, elsewhere]));
    asked.abort();
    if (decision)
      await send(run, approval.id, decision).catch((error) => screen.add([warning(describeFailure(error))]));
    else if (!options.signal.aborted)
      screen.add([elsewhere.aborted ? `Call ${approval.id} no longer waits for an answer.` : advice]);
  }

  private stillWaits({ id }: PendingApproval): Promise<boolean> {
    return this.run.status().then(
      ({ approvals }) => approvals.some((approval) => approval.id === id),
      () => true,
    );
  }

  /** Aborts when the call is answered from elsewhere, times out, or its run ends. */
  private untilAnswered(approval: PendingApproval, asked: AbortSignal): AbortSignal {
    const answered = new AbortController();
    const poll = async () => {
      do await sleep(ANSWERED_POLL_MS);
      while (!asked.aborted && (await this.stillWaits(approval)));
      if (!asked.aborted) answered.abort();
    };
    void poll();
    return answered.signal;
  }
}
