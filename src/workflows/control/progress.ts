import { getExternalWorkflowHandle, setCurrentDetails, upsertMemo, workflowInfo } from '@temporalio/workflow';
import type { Status } from '../../schema/names.js';
import { notifyOfProgress } from '../notify-run.js';
import { totalsOf } from '../rules/budget/ledger.js';
import { describeCall } from '../rules/conversation/messages.js';
import { budgetUse, detailsText } from '../rules/run/progress.js';
import { type Memo, type Progress, SIGNALS, type Waiting } from '../rules/run/protocol.js';
import { signalGuide, signalsAwaited } from '../rules/run/signal-guide.js';
import { describeSurvey, progressOf, withTally } from '../rules/survey/tally.js';
import { escapeMarkdown } from '../rules/text.js';
import type { Run } from '../run.js';
import { logChange } from './log.js';
import { indexStatus } from './status-attribute.js';
import { drawWaits } from './waits.js';

const STEP_INTERVAL_MS = 10_000;

const undecided = (run: Run) => [...run.approvals.values()].filter(({ decision }) => !decision);

function heldCalls(run: Run): Pick<Progress, 'held'> {
  const held = undecided(run).flatMap(({ call, why, always }) => (why ? [[call.id, { why, always }]] : []));
  return held.length > 0 ? { held: Object.fromEntries(held) } : {};
}

function currentWaits(run: Run): (Waiting & { approvals: string[] })[] {
  const own = undecided(run).map(({ call, why }) => ({
    reason: 'approval',
    detail: `${describeCall(call.tool, call.args, 80)} waits for approval.${why ? ` ${why}` : ''}`,
    approvals: [call.id],
  }));
  const below = [...run.subAgents].flatMap(([call, { waiting }]) =>
    waiting ? { ...waiting, approvals: (waiting.approvals ?? []).map((id) => `${call}/${id}`) } : [],
  );
  return [...own, ...below];
}

function currentWait(run: Run): Waiting | undefined {
  const all = currentWaits(run);
  return all[0] ? { ...all[0], approvals: all.flatMap(({ approvals }) => approvals) } : run.parked;
}

function currentProgress(run: Run): Progress {
  const { verdict } = run;
  const state = withTally(run.state, run.tally);
  const { steps, tokens, usd, estimatedUsd } = totalsOf(state.ledger);
  const survey = state.survey && progressOf(state.survey, !verdict);
  const base = { steps, tokens, usd, action: survey ? describeSurvey(survey, !verdict) : run.action, survey };
  if (verdict) return { status: verdict.status, reason: verdict.reason ?? undefined, ...base, estimatedUsd };
  const wait = currentWait(run);
  const waiting = wait && { ...wait, ...heldCalls(run) };
  const { paused, stop } = run.state.controls;
  if (paused && !stop) return { status: 'paused', ...waiting, reason: 'resume', detail: 'The run is paused.', ...base };
  const status: Status = waiting ? 'waiting' : 'running';
  return { status, ...waiting, ...base };
}

function describeProgress(run: Run, progress: Progress): string {
  const { state, verdict, tally } = run;
  const { status, action } = progress;
  const waits = verdict ? [] : currentWaits(run);
  const detail = verdict?.detail ?? (waits.length > 1 && status === 'waiting' ? undefined : progress.detail);
  const lines = [
    detailsText(state.question, 300),
    `**${status}**${detail ? `: ${detailsText(detail, 500)}` : ''}`,
    ...(waits.length > 1 ? waits : []).map((wait) => detailsText(`${wait.approvals.join(', ')}: ${wait.detail}`, 300)),
    signalsAwaited(progress),
    escapeMarkdown(budgetUse(totalsOf(withTally(state, tally).ledger), state.budget).join(' · ')),
    action && `Last action: ${detailsText(action, 200)}`,
    // Other runs have it in their static details.
    !verdict && workflowInfo().memo?.signals && signalGuide(state.survey),
  ];
  return lines.filter(Boolean).join('\n\n');
}

function waitShownBy({ status, reason = '', detail = '', approvals }: Partial<Progress> = {}): Waiting | null {
  return status === 'waiting' || approvals?.length ? { reason, detail, approvals } : null;
}

const standingIn = (progress?: Progress) => JSON.stringify([progress?.status, waitShownBy(progress)]);

/** Shows where the run stands: in the memo for `list`, in the Temporal UI, and to a sub-agent's parent. */
export function publish(run: Run): void {
  const progress = currentProgress(run);
  const before = run.published;
  notifyOfProgress(run, progress);
  setCurrentDetails(describeProgress(run, progress));
  indexStatus(run, progress.status);
  drawWaits(run, progress);
  if (JSON.stringify(progress) === JSON.stringify(before)) return;
  run.published = progress;
  logChange(run, progress, before);
  upsertMemo({ progress } satisfies Memo);

  const { parent } = run.state;
  const waiting = waitShownBy(progress);
  if (!parent || run.verdict || JSON.stringify(waiting) === JSON.stringify(waitShownBy(before))) return;
  getExternalWorkflowHandle(parent.id)
    .signal(SIGNALS.subAgentWaits, { call: parent.call, waiting })
    // A parent that has gone has nothing to show.
    .catch(() => {});
}

/** A memo update costs the server a write, so a step that changes neither the status nor the wait seldom makes one. */
export function publishStep(run: Run): void {
  const progress = currentProgress(run);
  const isDue = Date.now() >= (run.stepPublishedAt ?? Number.NEGATIVE_INFINITY) + STEP_INTERVAL_MS;
  if (isDue || standingIn(progress) !== standingIn(run.published)) {
    run.stepPublishedAt = Date.now();
    publish(run);
  } else {
    setCurrentDetails(describeProgress(run, progress));
  }
}
