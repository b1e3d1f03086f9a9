// What a report says, and in which order. The Markdown, HTML and Word writers only draw it.

import type { Citation } from '../schema/citation.js';
import { COVERAGE_KINDS, type CoverageKind } from '../schema/names.js';
import type { Report } from '../schema/report.js';
import type { Survey } from '../schema/survey.js';
import { formatTime } from '../workflows/rules/format.js';
import { isReviewGap } from '../workflows/rules/run/review.js';
import { oneLine, plural, toJson } from '../workflows/rules/text.js';
import { isWebAddress } from './links.js';
import { type NextStep, nextSteps } from './next-steps.js';
import { describeDoubts, describePlace, describeProblem, inContext } from './quotes.js';
import {
  describeQuestion,
  describeQuotes,
  describeReview,
  describeStatus,
  type Reportable,
  UNQUOTED_SIGN,
} from './summary.js';
import { countChecks, describeItems, grouped } from './survey/words.js';
import { groupSources } from './usage.js';

/** Markdown is read in a terminal, so it leaves out what only repeats or explains. Word has its quotes in footnotes. */
type Format = 'md' | 'html' | 'docx';

/** `source` is a path or an address, and `passage` is a source's own words. */
export type Look = 'strong' | 'warning' | 'unquoted' | 'flagged' | 'source' | 'passage';
/** Plain text, which a writer escapes. `href` is a web address, or `#` and a section's id. */
export type Span = { text: string; look?: Look; href?: string };
export type Line = (string | Span)[];

export interface List {
  kind: 'list';
  title: string;
  rows: { name: string | Span; remark?: string }[];
  /** A list of what went wrong. Markdown gives each of its rows a line, and of any other list only the names. */
  warn?: boolean;
}

export type Part =
  | { kind: 'text'; line: Line }
  | { kind: 'json'; text: string }
  | List
  /** What each format draws in its own way. */
  | { kind: 'flags' | 'footnotes' | 'usage' };

export interface Section {
  id: string;
  title: string;
  parts: Part[];
}

/** A line between the question and the answer. */
export interface Standing {
  line: Line;
  tone?: 'good' | 'warn';
  kind?: 'counts' | 'notice';
  commands?: NextStep[];
}

export const NO_ANSWER = 'There is no answer yet.';
const UNREVIEWED = 'Such a statement may not mean what its source does.';
const WHAT_A_CHECK_PROVES = 'A check shows that a quote is real, not that it supports the claim.';

const text = (...line: Line): Part => ({ kind: 'text', line });
const sourceName = (name: string, href = isWebAddress(name) ? name : undefined): Span => ({
  text: name,
  look: 'source',
  href,
});

export function outline(report: Reportable, format: Format) {
  const answered = report.answer !== null;
  const sections: Section[] = [
    { id: 'output', title: 'Output', parts: output(report) },
    { id: 'flags', title: report.survey ? 'Flagged cells' : 'Flagged statements', parts: flags(report, format) },
    { id: 'quotes', title: 'Quotes', parts: answered && format !== 'docx' ? quotes(report, format) : [] },
    { id: 'coverage', title: 'Coverage', parts: coverageLists(report) },
    { id: 'sources', title: 'Sources', parts: sources(report, format) },
    { id: 'run', title: 'The run', parts: [{ kind: 'usage' }] },
  ];
  return {
    ...describeQuestion(report),
    standing: standing(report, format).filter((item) => item !== false),
    /** They follow the answer. */
    sections: sections.filter(({ parts }) => parts.length > 0),
  };
}

function standing(report: Reportable, format: Format): (Standing | false)[] {
  const { headline, why } = describeStatus(report);
  const { verdict, sound } = describeQuotes(report);
  const review = describeReview(report);
  const done = report.status === 'done';
  const unseen = report.unread?.filter(({ figures }) => figures).length ?? 0;
  const unread = (report.unread?.length ?? 0) - unseen;
  const { forkedFrom } = report;
  const repeats = format !== 'md';
  return [
    ...report.notices.filter(isReviewGap).map(
      (notice): Standing => ({
        line: [{ text: review ? 'Not fully reviewed.' : 'Not reviewed.', look: 'warning' }, ` ${notice} ${UNREVIEWED}`],
        tone: 'warn',
      }),
    ),
    {
      line: [{ text: `${headline}.`, look: done ? 'strong' : 'warning' }, why && ` ${why}`],
      tone: done ? 'good' : 'warn',
      commands: nextSteps(report),
    },
    ...(report.survey ? surveyLines(report.survey) : [counts(report, format)]),
    repeats &&
      report.answer !== null && {
        line: [{ text: verdict, href: '#quotes' }, format === 'docx' ? caveat(report, ' ') : ''],
        tone: sound ? 'good' : 'warn',
      },
    review !== undefined && { line: [review] },
    coverageLine(report),
    changedLine(report),
    repeats &&
      unread > 0 && {
        line: [{ text: `${plural(unread, 'source')} could not be read.`, href: '#sources' }],
        tone: 'warn',
      },
    repeats &&
      unseen > 0 && {
        line: [{ text: `Figures in ${plural(unseen, 'source')} were not looked at.`, href: '#sources' }],
      },
    forkedFrom !== undefined && {
      line: [
        `A fork of run ${forkedFrom.id}, after its step ${forkedFrom.step}. What that run had read by then is included.`,
      ],
    },
    ...report.notices
      .filter((notice) => !isReviewGap(notice))
      .map((notice): Standing => ({ line: [notice], kind: 'notice' })),
  ];
}

/** Each count looks as its statements do in the answer, so the line is also the key. Release 0.1 counted none. */
function counts({ statements = [] }: Reportable, format: Format): Standing | false {
  if (statements.length === 0) return false;
  const count = (wanted: string) => statements.filter(({ check }) => check === wanted).length;
  const [quoted, unquoted, flagged] = [count('quoted'), count('unquoted'), count('flagged')];
  const seen = count('seen');
  const key = format === 'md' ? `marked ${UNQUOTED_SIGN}` : 'no evidence given';
  const line: Line = [
    `${plural(statements.length, 'statement')}: ${quoted} quoted, `,
    seen ? `${seen} seen (read from a picture by a model), ` : '',
    unquoted ? { text: `${unquoted} unquoted`, look: 'unquoted' } : '0 unquoted',
    unquoted ? ` (${key}), ` : ', ',
    flagged ? { text: `${flagged} flagged`, look: 'flagged', href: '#flags' } : '0 flagged',
    '.',
  ];
  return { line, kind: 'counts', tone: flagged || !(quoted + seen) ? 'warn' : 'good' };
}

function surveyLines({ progress, columns, rows }: Survey): Standing[] {
  const items: Standing = { line: [describeItems(progress)], tone: progress.read === progress.items ? 'good' : 'warn' };
  if (!rows?.length) return progress.items > 0 ? [items] : [];
  const { quoted, seen, flagged, not_found: absent, unknown } = countChecks(rows, columns);
  const line: Line = [
    `${plural(rows.length * columns.length, 'cell')}: ${grouped(quoted)} quoted, `,
    seen ? `${grouped(seen)} seen (read from a picture by a model), ` : '',
    flagged ? { text: `${grouped(flagged)} flagged`, look: 'flagged', href: '#flags' } : '0 flagged',
    `, ${grouped(absent)} not found, ${grouped(unknown)} unknown.`,
  ];
  return [items, { line, kind: 'counts', tone: flagged || unknown ? 'warn' : 'good' }];
}

const COVERED: Record<CoverageKind, string> = {
  whole: 'read whole',
  partial: 'read in part',
  searched: 'seen only as search hits',
  unopened: 'not opened',
  unreadable: 'could not be read',
};

function coverageLine({ coverage }: Reportable): Standing | false {
  if (!coverage?.files) return false;
  const { files, whole, partialShare, atLeast, lists } = coverage;
  const share = partialShare === undefined ? '' : ` (${Math.floor(partialShare * 100)}% of the lines)`;
  const parts = COVERAGE_KINDS.filter((kind) => kind === 'whole' || coverage[kind] > 0).map(
    (kind) => `${grouped(coverage[kind])} ${COVERED[kind]}${kind === 'partial' ? share : ''}`,
  );
  const bound = atLeast ? ' There were too many to count in full, so there may be more of each.' : '';
  const lead = { text: `Of ${plural(files, 'file')} in the folder`, href: lists && '#coverage' };
  return { line: [lead, `: ${parts.join(', ')}.${bound}`], tone: whole === files ? 'good' : undefined };
}

function coverageLists({ coverage }: Reportable): Part[] {
  return COVERAGE_KINDS.flatMap((kind) => {
    const names = coverage?.lists?.[kind] ?? [];
    if (!coverage || names.length === 0) return [];
    const first = names.length < coverage[kind] ? `, the first of ${grouped(coverage[kind])}` : '';
    const title = COVERED[kind].replace(/^./, (letter) => letter.toUpperCase()) + first;
    return { kind: 'list', title, rows: names.map((name) => ({ name: sourceName(name) })) };
  });
}

function changedLine({ citations }: Reportable): Standing | false {
  const count = citations.filter(({ changed }) => changed).length;
  const text = `The file behind ${plural(count, 'quote')} has changed or been removed since the run read it.`;
  return count > 0 && { line: [{ text, look: 'warning', href: '#quotes' }], tone: 'warn' };
}

function output({ answer, output }: Reportable): Part[] {
  if (answer === null || output === undefined) return [];
  return [output === null ? text('No valid output was produced.') : { kind: 'json', text: toJson(output, 2) }];
}

function flags({ statements = [] }: Reportable, format: Format): Part[] {
  if (!statements.some(({ check }) => check === 'flagged')) return [];
  const advice = text('A quote or a figure in each of these fails the check. Do not rely on them.');
  return [...(format === 'md' ? [] : [advice]), { kind: 'flags' }];
}

const caveat = ({ citations }: Reportable, gap: string) =>
  citations.some(({ verified }) => verified) ? gap + WHAT_A_CHECK_PROVES : '';

function quotes(report: Reportable, format: Format): Part[] {
  const { verdict, sound } = describeQuotes(report);
  // The other formats have stressed it above the answer.
  const look = !sound && format === 'md' ? 'strong' : undefined;
  return [text({ text: verdict, look }, caveat(report, '\n')), { kind: 'footnotes' }];
}

function sources(report: Reportable, format: Format): Part[] {
  const read = groupSources(report).map(({ title, items }): Part => {
    const rows = items.map(({ kind, source, calls, quotes }) => {
      const facts = [kind === 'tool' && plural(calls, 'call'), quotes > 0 && plural(quotes, 'quote')];
      return { name: sourceName(source), remark: facts.filter(Boolean).join(' · ') };
    });
    return { kind: 'list', title, rows };
  });
  // No link: the model may have written the address, and it may have been withheld.
  const rows = (report.unread ?? [])
    .filter(({ figures }) => !figures)
    .map(({ source, reason }) => ({
      name: { ...sourceName(source), href: undefined },
      remark: reason,
    }));
  const unread = (title: string): Part[] => (rows.length > 0 ? [{ kind: 'list', title, rows, warn: true }] : []);
  const unseen = (report.unread ?? []).flatMap(({ source, figures }) =>
    figures ? { name: sourceName(source), remark: oneLine(figures.join(', '), 300) } : [],
  );
  if (unseen.length > 0)
    read.push({ kind: 'list', title: 'Figures that were not looked at', rows: unseen, warn: true });
  if (format === 'md') return [...read, ...unread(`${plural(rows.length, 'source')} could not be read`)];
  const nothing = report.sources && read.length === 0 ? [text('Nothing was read.')] : [];
  return [...unread('Could not be read'), ...read, ...nothing];
}

/** What is said of one quote. It has a `problem` if it failed the check, and otherwise an `excerpt` and a `place`. */
export function footnote(citation: Citation, format: Format) {
  const { verified, nearest } = citation;
  const { name, href, details } = describePlace(citation);
  /** Each is a further line of the footnote. */
  const remarks: { label: string; line: Line }[] = [];
  if (!verified && nearest) {
    const label = format === 'md' ? 'Nearest passage' : 'Nearest passage in the source';
    remarks.push({ label, line: [{ text: nearest, look: 'passage' }] });
  }
  for (const { label, text } of describeDoubts(citation)) remarks.push({ label, line: [text] });
  if (citation.pictures?.length === 0) remarks.push({ label: 'The picture', line: ['It is no longer stored.'] });
  if (citation.chain?.length) {
    const links = citation.chain.map(({ numbers, location }) => `${numbers.join(', ')} from ${location ?? 'the user'}`);
    remarks.push({ label: 'Inputs', line: [{ text: links.join('; ') }] });
  }
  const problem = verified ? undefined : describeProblem(citation);
  return { problem, excerpt: inContext(citation), place: sourceName(name, href), details, remarks };
}

export const dateline = ({ startedAt, endedAt, survey }: Report) =>
  `${survey ? 'Survey' : 'Research report'} · ${endedAt ? formatTime(endedAt) : `started ${formatTime(startedAt)}`}`;

export const credit = ({ model, id, round }: Report) =>
  `Researched with dogged · ${model} · run ${id}${round > 1 ? `, round ${round}` : ''}`;
