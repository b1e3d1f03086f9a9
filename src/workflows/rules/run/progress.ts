import type { Budget, Totals } from '../../../schema/result.js';
import { largestThat } from '../bisect.js';
import { type Call, describeCall } from '../conversation/messages.js';
import { formatDuration, formatTokens, formatUsd } from '../format.js';
import { escapeMarkdown, jsonBytes, oneLine, printable, verbatimMarkdown } from '../text.js';
import type { Memo } from './protocol.js';
import { signalGuide } from './signal-guide.js';
import type { RunState, Setup } from './state.js';

/** The search attribute that holds a run's status, on a server that has it. */
export const STATUS_ATTRIBUTE = { name: 'DoggedStatus', type: 'KEYWORD' } as const;
export const RUNNING_ATTRIBUTES = [{ key: STATUS_ATTRIBUTE, value: 'running' }];

/** Leaves room for a payload codec's own bytes. */
const SUMMARY_BYTES = 200;
/** Each change to the memo writes all of it again. */
const MEMO_WORD_BYTES = 4000;

/** What has been used of each budget, as in `3 of 50 steps`. */
export function budgetUse(used: Pick<Totals, 'steps' | 'tokens' | 'usd' | 'seconds'>, budget: Budget): string[] {
  const outOf = (limit: number | null, show: (value: number) => string) => (limit === null ? '' : ` of ${show(limit)}`);
  return [
    `${used.steps} of ${budget.steps} steps`,
    `${formatTokens(used.tokens)}${outOf(budget.tokens, formatTokens)} tokens`,
    `${formatUsd(used.usd)}${outOf(budget.usd, formatUsd)}`,
    `${formatDuration(used.seconds)}${outOf(budget.seconds, formatDuration)} of work`,
  ];
}

/** One turn's calls, as a run's last action. */
export function describeCalls([first, ...more]: Pick<Call, 'tool' | 'args'>[]): string | undefined {
  return first && describeCall(first.tool, first.args, 70) + (more.length > 0 ? ` and ${more.length} more` : '');
}

type Identity = Pick<RunState, 'question' | 'startedAt' | 'parent'> & {
  setup: Pick<Setup, 'tags'>;
  survey?: object;
  followUps?: string[];
};

export function identifyingMemo({ question, followUps = [], startedAt, parent, setup }: Identity): Memo['about'] {
  const start = oneLine(question, 120);
  const rest = [...(start.endsWith('…') ? [question] : []), ...followUps];
  const all = [...new Set(rest.flatMap((text) => text.split(/\s+/)))].join(' ');
  const words = jsonBytes(all) > MEMO_WORD_BYTES ? null : all || undefined;
  return { question: start, words, startedAt, subAgent: parent && true, tags: setup.tags };
}

/** The UI's Markdown shows the backslash of an escaped `@`, and makes a dash of `--`. */
const escapeForUi = (line: string) => escapeMarkdown(line).replaceAll('\\@', '&#64;').replaceAll('--', '&#45;&#45;');

/** A summary in the Temporal UI is Markdown, of at most 400 bytes. */
function summaryOf(text: string, toMarkdown: (line: string) => string): string {
  const cutTo = (chars: number) => toMarkdown(printable(oneLine(text, chars)));
  return cutTo(largestThat(1, SUMMARY_BYTES, (chars) => jsonBytes(cutTo(chars)) <= SUMMARY_BYTES));
}

/** The UI's timeline shows summaries unrendered, where an escape would read as part of a path or pattern. */
export const timelineSummary = (text: string) => summaryOf(text, verbatimMarkdown);

/** The timeline puts the tool's name in front of this. */
export function callSummary({ tool, args }: Call): string | undefined {
  const described = describeCall(tool, args, 100 + tool.length).slice(tool.length);
  return timelineSummary(described) || undefined;
}

/** Anyone's text as one paragraph of a run's details. */
export const detailsText = (text: string, maxChars: number) => escapeForUi(printable(oneLine(text, maxChars)));

/** The input that starts a run from a state. The Temporal UI shows fields in this order. */
export const stateInput = ({ question, summary, ...rest }: RunState) => ({ state: { question, summary, ...rest } });

/** How every run is started: with what the Temporal UI and `list` show of it from its first moment. */
export function workflowStartOptions(run: Identity) {
  return {
    staticSummary: run.parent ? timelineSummary(run.question) : summaryOf(run.question, escapeForUi),
    staticDetails: `${detailsText(run.question, 2000)}\n\n${signalGuide(run.survey)}`,
    memo: { about: identifyingMemo(run) } satisfies Memo,
    // A worker that dies in a workflow task holds the run up for this long.
    workflowTaskTimeout: 7000,
  };
}
