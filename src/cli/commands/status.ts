import { describeOrder, stoppingName } from '../../report/orders.js';
import { describeItems, describePace } from '../../report/survey/words.js';
import { isOpen } from '../../schema/names.js';
import type { RunStatus } from '../../schema/result.js';
import { formatTime, splitUsd } from '../../workflows/rules/format.js';
import { budgetUse } from '../../workflows/rules/run/progress.js';
import type { ClientFlags } from '../flags.js';
import { clientCommand, decisionAdvice, unservedAdvice } from '../queues.js';
import { openRun, type Settings } from '../settings.js';
import { flatten, hang } from '../terminal/layout.js';
import { type Line, printResult, widthOf } from '../terminal/output.js';
import { approvalLines } from '../terminal/story.js';

const LABEL_WIDTH = 13;

function describeStanding(run: RunStatus): string {
  const { status, reason, detail } = run;
  return stoppingName(run) ?? `${status}${reason ? ` (${reason})` : ''}${detail ? `: ${detail}` : ''}`;
}

function factLines(run: RunStatus, width: number): string[] {
  const { survey } = run;
  const facts = [
    [survey ? 'Survey' : 'Question', flatten(run.question, 500)],
    ['Follow-up', flatten(run.followUps.at(-1) ?? '', 500)],
    ['Status', describeStanding(run)],
    ...run.orders
      .filter(({ order }) => order !== run.reason)
      .map((order) => ['Order', `${describeOrder(order)} ${flatten(order.text ?? '', 500)}`]),
    ['Retrying', run.retrying],
    ['Columns', survey?.columns.map(({ name }) => name).join(', ')],
    ['Items', survey?.progress.items ? describeItems(survey.progress) : null],
    // A survey's steps are its items.
    [
      'Used',
      budgetUse(run, run.budget)
        .slice(survey ? 1 : 0)
        .join(' · '),
    ],
    ['Cost', splitUsd(run)],
    survey ? ['Progress', isOpen(run.status) ? describePace(survey.progress) : null] : ['Last action', run.lastAction],
    ['Model', run.model],
    ['Started', formatTime(run.startedAt)],
    ['Task queue', run.taskQueue],
    ...run.notices.map((notice) => ['Note', notice]),
  ];
  return facts.flatMap(([label, fact]) => (label && fact ? hang(label.padEnd(LABEL_WIDTH), flatten(fact), width) : []));
}

function adviceLines(settings: Settings, run: RunStatus): (Line | string)[] {
  const command = (verb: string) => `\`${clientCommand(settings, verb, run.id)}\``;
  if (!isOpen(run.status)) return [`${command('report')} prints its report.`];
  const waitsForResume = run.status !== 'running' && run.reason !== 'approval';
  return [
    ...run.approvals.flatMap((call) => [...approvalLines(call), decisionAdvice(settings, run.id, call)]),
    ...(run.served === false
      ? [unservedAdvice(settings, run)]
      : waitsForResume
        ? [`${command('resume')} goes on.`]
        : []),
  ];
}

export async function status(id: string, flags: ClientFlags): Promise<void> {
  const { run, settings } = await openRun(id, flags);
  const found = await run.status();
  const advice = adviceLines(settings, found);
  printResult(flags, { ...found, url: run.url }, [
    { text: `Run ${id}`, style: 'bold' },
    ...(run.url ? [run.url] : []),
    ...factLines(found, widthOf(process.stdout)),
    ...(advice.length > 0 ? ['', ...advice] : []),
  ]);
}
