// A survey's books. The workflows keep them with these rules, and history is read back with the same.

import type { Budget, Coverage, RunResult } from '../../../schema/result.js';
import type { SurveyProgress } from '../../../schema/survey.js';
import type { Funds } from '../budget/ceilings.js';
import { book, NO_SPEND, totalsOf } from '../budget/ledger.js';
import { formatDuration, formatUsd } from '../format.js';
import { addNotice, type RunState } from '../run/state.js';
import { oneLine, plural } from '../text.js';
import { itemCost } from './cost.js';
import type { Counts, ItemBeat, ItemOutcome, Listing, ShardResult, SurveyState, Tally, Work } from './protocol.js';
import type { ItemSource, Questions } from './reading.js';

export type Surveying = RunState & { survey: SurveyState };
export const isSurvey = (state: RunState | undefined): state is Surveying => state?.survey !== undefined;

export const noCounts = (): Counts => ({ read: 0, partial: 0, unreadable: 0, notReached: 0 });
export const newTally = (): Tally => ({ spend: { ...NO_SPEND }, done: { items: 0, tokens: 0 }, moved: noCounts() });

function addTo<Numbers extends Record<keyof Numbers, number>>(sum: Numbers, more: Numbers): Numbers {
  for (const key of Object.keys(more) as (keyof Numbers)[]) (sum[key] as number) += more[key];
  return sum;
}

/** A survey's question, as `list` shows it. The input may not have been checked yet. */
export function surveyTitle({ question, columns, files, rows }: ItemSource & { question?: string; columns?: unknown }) {
  const names = Array.isArray(columns) ? columns.map((column) => Object(column).name) : [];
  return String(question ?? oneLine(`Survey of ${rows ?? files ?? 'all files'}: ${names.join(', ')}`, 300));
}

/** What one item is asked. */
export const questionsFor = (questions: Questions, { columns }: Pick<Work, 'columns'>): Questions =>
  columns ? { ...questions, columns: questions.columns.filter((_, at) => columns.includes(at)) } : questions;

export const died = (beat: ItemBeat | undefined): ItemOutcome => ({
  kind: 'lost',
  detail: 'The worker died during the call.',
  spend: NO_SPEND,
  ...beat,
});

/** The activity never fails of itself. Unless its worker lacks it, it may have spent all, and failed to say so. */
export function failed(
  { type, message }: { type?: string | null; message?: string | null },
  grant: Funds,
): ItemOutcome {
  const detail = oneLine(message ?? '', 300);
  if (type === 'NotFoundError') return { kind: 'transient', detail, spend: NO_SPEND };
  return {
    kind: 'lost',
    detail,
    spend: { ...NO_SPEND, input: Math.ceil(grant.tokens), usd: grant.usd, estimatedUsd: grant.usd },
  };
}

/** Items are read side by side, so their time is booked apart. */
export function countOutcome(tally: Tally, questions: Questions, work: Work, outcome: ItemOutcome): void {
  book(tally.spend, { ...outcome.spend, ms: 0 });
  if (outcome.kind !== 'row') return;
  addTo(tally.done, { items: 1, tokens: itemCost(questionsFor(questions, work), work.item).likely.tokens });
  const rows = 1 + (work.copies ?? 0);
  tally.moved[work.was ?? 'notReached'] -= rows;
  tally.moved[outcome.row.status] += rows;
}

export function takeListing(state: Surveying, listing: Listing): void {
  const { survey, budget, ledger } = state;
  survey.listing = listing;
  survey.rounds.push({ id: listing.round, shards: 0 });
  // What was paid for can serve any listing, since a request's id is that of its words.
  survey.batches &&= { ids: survey.batches.ids, open: survey.batches.open };
  survey.pass = { next: 0, begun: [], ...newTally() };
  if (!survey.capsSteps) budget.steps = totalsOf(ledger).steps + listing.todo.items;
  for (const notice of listing.notices) addNotice(state, notice);
}

function takeTally({ ledger, survey: { pass } }: Surveying, { spend, done, moved }: Tally): void {
  book(ledger, spend);
  ledger.steps += done.items;
  if (!pass) return;
  book(pass.spend, spend);
  addTo(pass.done, done);
  addTo(pass.moved, moved);
}

/** A late report from an earlier shard is in that shard's result already. */
export const tallyIn = (payload: unknown, shard: string) =>
  Object(payload).shard === shard ? (payload as Tally) : undefined;

/** The state as it would be if the shard at work ended now. */
export function withTally(state: RunState, tally: Tally | undefined): RunState {
  const { ledger, survey } = state;
  if (!tally || !survey?.pass) return state;
  const { spend, done, moved } = survey.pass;
  const pass = { ...survey.pass, spend: { ...spend }, done: { ...done }, moved: { ...moved } };
  const copy = { ...state, ledger: { ...ledger }, survey: { ...survey, pass } };
  takeTally(copy, tally);
  return copy;
}

export function takeShard(state: Surveying, result: ShardResult): void {
  const { pass, rounds } = state.survey;
  const round = rounds.at(-1);
  if (!pass || !round) return;
  round.shards++;
  if (result.batches) state.survey.batches = result.batches;
  takeTally(state, result);
  Object.assign(pass, {
    next: result.next,
    begun: result.begun,
    short: result.short ?? pass.short,
    refusal: result.refusal,
  });
  for (const notice of result.notices) addNotice(state, notice);
}

export function budgetLeft({ budget, ledger }: RunState): Budget {
  const used = totalsOf(ledger);
  const left = (name: 'tokens' | 'usd' | 'seconds') => (budget[name] === null ? null : budget[name] - used[name]);
  return { steps: budget.steps - used.steps, tokens: left('tokens'), usd: left('usd'), seconds: left('seconds') };
}

export const countsOf = ({ listing, pass }: Partial<SurveyState>) =>
  addTo({ ...(listing?.counts ?? noCounts()) }, pass?.moved ?? noCounts());

export function progressOf(survey: Partial<SurveyState>, isOpen: boolean): SurveyProgress {
  const { listing, pass } = survey;
  const progress = { items: listing?.items ?? 0, ...countsOf(survey) };
  if (!isOpen || !listing || !pass) return progress;
  // A batch is paid for before its rows are made, and takes as long as it takes.
  if (survey.batch)
    return { ...progress, usdLeft: Math.max(0, Math.round((listing.todo.usd - pass.spend.usd) * 1e6) / 1e6) };
  if (pass.done.tokens === 0) return { ...progress, usdLeft: listing.todo.usd };
  const rest = Math.max(0, listing.todo.tokens - pass.done.tokens) / pass.done.tokens;
  return {
    ...progress,
    secondsLeft: Math.round((pass.spend.ms / 1000) * rest),
    usdLeft: Math.round(pass.spend.usd * rest * 1e6) / 1e6,
  };
}

/** As in `40 of 500 items read, 1 in part, 2 unreadable`. */
function describeCounts({ items, read, partial, unreadable }: SurveyProgress): string {
  const count = (number: number) => number.toLocaleString('en-US');
  const others = [partial > 0 && `${count(partial)} in part`, unreadable > 0 && `${count(unreadable)} unreadable`];
  return [`${count(read)} of ${plural(items, 'item')} read`, ...others.filter(Boolean)].join(', ');
}

/** As a run's last action. */
export function describeSurvey(progress: SurveyProgress, isOpen: boolean): string | undefined {
  const { items, secondsLeft, usdLeft } = progress;
  if (items === 0) return isOpen ? 'listing the items' : undefined;
  const left = secondsLeft ? `; about ${formatDuration(secondsLeft)} and ${formatUsd(usdLeft ?? 0)} to go` : '';
  return describeCounts(progress) + left;
}

/** A survey's coverage counts its items. */
export function surveyCoverage({ items, read, partial, unreadable, notReached }: SurveyProgress): Coverage {
  return { files: items, whole: read, partial, searched: 0, unopened: notReached, unreadable };
}

/** What a survey adds to a run's result. */
export function surveyResult(survey: SurveyState, isOpen: boolean): Pick<RunResult, 'survey' | 'coverage'> {
  const progress = progressOf(survey, isOpen);
  const { questions, source } = survey;
  return { survey: { columns: questions.columns, source, progress }, coverage: surveyCoverage(progress) };
}

/** What a closed survey has in place of an answer. */
export function surveySummary(survey: SurveyState): string {
  if (!survey.listing) return 'The survey ended before its items were listed.';
  const progress = progressOf(survey, false);
  const rest = progress.notReached > 0 ? `, ${progress.notReached.toLocaleString('en-US')} not reached` : '';
  return `${describeCounts(progress)}${rest}, for ${plural(survey.questions.columns.length, 'column')}.`;
}
