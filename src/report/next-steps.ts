// The commands that take an unfinished run further.

import type { Report } from '../schema/report.js';
import type { RunResult } from '../schema/result.js';
import { shellQuote } from '../workflows/rules/text.js';

export interface NextStep {
  /** As in `To go on`. */
  purpose: string;
  /** The command's arguments. Those in capitals are for the user to fill in. */
  words: string[];
}

/** The flag that buys as much again of the budget that ran out. */
function moreBudget({ reason, budget }: RunResult): string[] {
  const amounts: Record<string, unknown> = { ...budget, time: budget.seconds && `${budget.seconds}s` };
  const amount = amounts[reason ?? ''];
  return amount ? [`--max-${reason}`, String(amount)] : [];
}

export function nextSteps(run: RunResult & Pick<Report, 'approvals' | 'served'>): NextStep[] {
  const { id, status, reason, approvals = [], served } = run;
  const step = (purpose: string, verb: string, ...rest: string[]) => ({ purpose, words: [verb, id, ...rest] });
  const decisions = approvals.flatMap((call) => [
    step(`To let call ${call.id} run`, 'approve', call.id),
    step('To refuse it', 'deny', call.id),
  ]);
  if (served === false) return [...decisions, step('To go on, in the folder where it began', 'resume')];
  switch (status) {
    case 'done':
      return run.survey?.progress.notReached ? [step('To read the rest', 'extend')] : [];
    case 'running':
      return [step('To watch it', 'follow')];
    case 'paused':
      return [...decisions, step('To go on', 'resume')];
    case 'waiting':
      return decisions.length > 0 ? decisions : [step('To try again once that is fixed', 'resume')];
    case 'exhausted':
      return [step('To go on', 'extend', ...moreBudget(run))];
    case 'stuck':
      return [step('To go on in a new direction', 'extend', 'WHAT TO TRY')];
    case 'refused':
      return [step('To go on with another model', 'extend', '--model', 'MODEL')];
    default:
      // A run whose settings were refused has no state to go on from.
      return reason === 'settings' ? [] : [step('To go on', 'extend')];
  }
}

export const shellCommand = ({ words }: Pick<NextStep, 'words'>) => ['dogged', ...words.map(shellQuote)].join(' ');
