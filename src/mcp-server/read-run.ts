// What `get_run` answers: where a run stands, what to do next, and a page of its report.
import { setTimeout as sleep } from 'node:timers/promises';
import { asInvoked } from '../platform/invocation.js';
import { renderMarkdown } from '../report/markdown/index.js';
import { nextSteps, shellCommand } from '../report/next-steps.js';
import { gridAsAnswer, ROOM } from '../report/survey/answer.js';
import type { RunHandle } from '../runs/run-handle.js';
import { DoggedError } from '../schema/errors.js';
import { isOpen } from '../schema/names.js';
import type { RunStatus } from '../schema/result.js';
import { head, plural } from '../workflows/rules/text.js';
import type { DelegatedRuns } from './delegated-runs.js';

/** Clients give up on a call after a minute. */
export const MAX_WAIT_SECONDS = 50;
/** Clients cut or refuse a result of over 25,000 tokens, and some scripts take a token for each character. */
const PAGE_CHARS = 20_000;

/** Pages that join to the whole text. They end between lines, unless one line is longer than a page. */
export function splitPages(text: string, maxChars = PAGE_CHARS): string[] {
  const pages: string[] = [];
  for (let at = 0; at < text.length; at += pages.at(-1)?.length ?? 0) {
    const most = head(text.slice(at, at + maxChars + 1), maxChars);
    const isLast = at + most.length === text.length;
    pages.push(isLast ? most : most.slice(0, most.lastIndexOf('\n') + 1) || most);
  }
  return pages;
}

async function untilChanged(run: RunHandle, { status }: RunStatus, signal: AbortSignal): Promise<void> {
  for await (const event of run.events({ fromStep: Number.POSITIVE_INFINITY, signal })) {
    // The events begin with the run's past, so a wait is checked against the present.
    if (event.type === 'status' && event.status !== status && (await run.status()).status !== status) return;
  }
}

function advise(status: RunStatus): string {
  if (status.status === 'running' && status.served !== false) return 'Call get_run again, with wait_seconds.';
  const steps = nextSteps(status).map((step) => `${step.purpose}: \`${shellCommand(step)}\`.`);
  return asInvoked(`This needs the user. Tell them, and do not run these commands yourself. ${steps.join(' ')}`);
}

/** The report that was read last, since its other pages are asked for next. */
let kept: { key: string; pages: string[] } | undefined;

async function pagesOf(run: RunHandle): Promise<string[]> {
  const { runId: key } = await run.describe();
  if (kept?.key !== key)
    kept = { key, pages: splitPages(renderMarkdown(gridAsAnswer(await run.report(), ROOM.md), { commands: false })) };
  return kept.pages;
}

interface ReadOptions {
  waitSeconds?: number;
  page?: number;
  signal: AbortSignal;
}

export async function readRun(runs: DelegatedRuns, id: string, { waitSeconds = 0, page = 1, signal }: ReadOptions) {
  const opened = await runs.open(id);
  const { run } = opened;
  let now = opened.status;
  if (isOpen(now.status) && waitSeconds > 0) {
    const leave = new AbortController();
    const waiting = AbortSignal.any([signal, leave.signal]);
    const timeUp = sleep(Math.min(waitSeconds, MAX_WAIT_SECONDS) * 1000, undefined, { signal: waiting });
    await Promise.race([timeUp, untilChanged(run, now, waiting)]).finally(() => leave.abort());
    now = await run.status();
  }
  const { status, detail, steps, usd, estimatedUsd, budget, lastAction, approvals, survey } = now;
  const standing = {
    id,
    status,
    ...(detail && { detail }),
    steps,
    usd,
    estimated_usd: estimatedUsd,
    max_usd: budget.usd,
    ...(survey && { progress: survey.progress }),
  };
  if (isOpen(status)) {
    return { ...standing, last_action: lastAction, ...(approvals.length > 0 && { approvals }), next: advise(now) };
  }

  const pages = await pagesOf(run);
  const report = pages[page - 1];
  if (report === undefined) throw new DoggedError('usage', `This report has ${plural(pages.length, 'page')}.`);
  const next = page < pages.length && { next: `Call get_run with page ${page + 1} for more.` };
  return { ...standing, page, pages: pages.length, ...next, report };
}
