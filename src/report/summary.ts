// What every format says at the head of a report, as plain text.

import type { Statement } from '../schema/citation.js';
import { REVIEWS, type Review, type Status } from '../schema/names.js';
import type { Report } from '../schema/report.js';
import type { RunResult } from '../schema/result.js';
import { head, oneLine, plural, toJson } from '../workflows/rules/text.js';
import { stoppingName } from './orders.js';

const MAX_TITLE_CHARS = 200;

const HEADLINES: Record<Status, string> = {
  running: 'Still running',
  paused: 'Paused',
  waiting: 'Waiting',
  done: 'Done',
  exhausted: 'Partial answer: budget exhausted',
  stuck: 'Partial answer: the run got stuck',
  stopped: 'Partial answer: stopped on request',
  refused: 'Not answered: the model refused',
  cancelled: 'Not answered: cancelled',
  failed: 'Not answered: the run failed',
};

export const UNQUOTED_SIGN = '†';

/** A result, or a report with as much of the run's story as is known. */
export type Reportable = RunResult & Partial<Report>;

export const statusName = (status: Status) => HEADLINES[status];

export function describeStatus(run: Reportable): { headline: string; why: string } {
  const { status, reason, detail, served, retrying, taskQueue, approvals = [] } = run;
  const why = [
    detail ?? (reason && `Reason: ${reason}.`),
    ...approvals.map(({ id, tool, args }) => `Call ${id} is ${tool} ${toJson(args)}.`),
    served === false && `No worker is serving its task queue, ${taskQueue}. Nothing is lost.`,
    retrying && `A call is being tried again: ${retrying}.`,
  ];
  const headline =
    stoppingName(run) ?? (status === 'running' && served === false ? 'Waiting for a worker' : HEADLINES[status]);
  return { headline, why: why.filter(Boolean).join(' ') };
}

/** The question that was answered last. A long one starts in `title` and goes on in `rest`. */
export function describeQuestion({ question, followUps }: RunResult): {
  title: string;
  rest: string;
  earlier: string[];
} {
  const asked = (followUps.at(-1) ?? question).trim();
  const earlier = [question, ...followUps].slice(0, -1);
  if (asked.length <= MAX_TITLE_CHARS) return { title: oneLine(asked, Infinity), rest: '', earlier };
  const start = head(asked, MAX_TITLE_CHARS);
  const sentence = /^[\s\S]{20,}?(?:[.?!](?=\s+\P{Ll})|[。？！]|(?=\n\n))/u.exec(start)?.[0];
  const shown = sentence ?? start.replace(/\s\S{0,30}$/, '');
  const ellipsis = sentence ? '' : '…';
  return { title: oneLine(shown, Infinity) + ellipsis, rest: ellipsis + asked.slice(shown.length).trim(), earlier };
}

export function describeQuotes({ citations, answer }: RunResult): { verdict: string; sound: boolean } {
  const verified = citations.filter((citation) => citation.verified && !citation.seen).length;
  const failed = citations.filter((citation) => !citation.verified).length;
  const seen = citations.length - verified - failed;
  const pictured = seen
    ? `${plural(seen, 'quote')} ${seen === 1 ? 'rests' : 'rest'} on a model's reading of a picture.`
    : '';
  const unchecked = answer?.includes('” [unverified]') ? ' Further quotes were not checked.' : '';
  const failures = failed ? ` ${plural(failed, 'quote')} could not be verified.` : '';
  const found = verified
    ? `${plural(verified, 'quote')} ${verified === 1 ? 'was found in its source' : 'were found in their sources'}.`
    : !seen && 'This report has no checked quote.';
  return {
    verdict: [found, pictured].filter(Boolean).join(' ') + failures + unchecked,
    sound: verified + seen > 0 && !failed && !unchecked,
  };
}

const OPINIONS: Record<Review, string> = {
  supported: 'supported',
  partly: 'partly supported',
  unsupported: 'unsupported',
  contradicted: 'contradicted',
};

export function describeReview({ statements: own = [], survey }: RunResult): string | undefined {
  const statements = survey?.rows?.flatMap(({ cells }) => Object.values(cells)) ?? own;
  const counts = REVIEWS.flatMap((review) => {
    const count = statements.filter((statement) => statement.review === review).length;
    return count ? `${count} ${OPINIONS[review]}` : [];
  });
  if (counts.length === 0) return undefined;
  const left = statements.filter(({ check, review }) => (check === 'quoted' || check === 'seen') && !review).length;
  const rest = left ? `, ${left} not reviewed` : '';
  return `A model's opinion of whether the evidence supports each ${survey ? 'value' : 'statement'}, not a check: ${counts.join(', ')}${rest}.`;
}

export const isDoubted = ({ review }: Statement) => review !== undefined && review !== 'supported';

/** The statements with their marks. Flags are numbered from 1, and a model's opinion is shown only if it is a doubt. */
export function standings({ statements = [] }: RunResult) {
  let flags = 0;
  return statements.map((statement) => {
    const { check, review, problem = 'its evidence fails the check' } = statement;
    const flag = check === 'flagged' ? { number: ++flags, problem } : undefined;
    return { ...statement, flag, opinion: review && isDoubted(statement) && OPINIONS[review] };
  });
}
