import { createHash } from 'node:crypto';
import { formatTime } from '../../core/format.js';
import type { Report } from '../../core/run/report.js';
import { plural, toJson } from '../../core/text.js';
import { type NextStep, nextSteps, shellCommand } from '../next-steps.js';
import {
  countStatements,
  describeQuestion,
  describeQuotes,
  describeReview,
  describeStatus,
  NO_ANSWER,
  NO_OUTPUT,
} from '../summary.js';
import { AnswerView } from './answer.js';
import { Html, html } from './html.js';
import { renderFlags, renderQuotes } from './notes.js';
import { renderRun } from './run.js';
import { renderSources } from './sources.js';
import { STYLE } from './style.js';

export { STYLE } from './style.js';

const LONG_TITLE_CHARS = 90;
const STYLE_HASH = createHash('sha256').update(STYLE).digest('base64');
const POLICY = `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; img-src data:; base-uri 'none'; form-action 'none'`;

/** One self-contained page. Its empty icon keeps a browser from asking for one. */
export function renderPage(report: Report): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${describeQuestion(report).title}</title>
<link rel="icon" href="data:,">
<style>${new Html(STYLE)}</style>
</head>
<body>
${renderBody(report)}
</body>
</html>
`.markup;
}

/** What the page's body holds. It needs `STYLE`, and no script. */
export function renderBody(report: Report): Html {
  return html`${header(report)}
<main>
${report.answer === null ? html`<article><p>${NO_ANSWER}</p></article>` : answerAndEvidence(report)}
${renderSources(report)}
${renderRun(report)}
</main>
<footer data-round="${report.round}">Researched with dogged · ${report.model} · run ${report.id}${report.round > 1 && `, round ${report.round}`}</footer>`;
}

/** A line may break between a command's words, but not at the hyphens in them. */
function command(step: NextStep): Html {
  const words = shellCommand(step).split(' ');
  return html`<code>${words.map((word, index) => html`${index > 0 && ' '}<span>${word}</span>`)}</code>`;
}

function header(report: Report): Html {
  const { title, rest, earlier } = describeQuestion(report);
  const { headline, why } = describeStatus(report);
  const { verdict, sound } = describeQuotes(report);
  const review = describeReview(report);
  const unread = report.unread?.length ?? 0;
  const when = report.endedAt ? formatTime(report.endedAt) : `started ${formatTime(report.startedAt)}`;
  const commands = nextSteps(report).map((step) => html`<p>${step.purpose}: ${command(step)}</p>`);
  return html`<header>
<p class="eyebrow">Research report · ${when}</p>
<h1 dir="auto" class="${title.length > LONG_TITLE_CHARS && 'long'}">${title}</h1>
${rest && html`<p class="question" dir="auto">${rest}</p>`}
${earlier.map((question) => html`<p class="question"><b>Earlier question:</b> ${question}</p>`)}
<ul class="standing">
<li class="${report.status === 'done' ? 'good' : 'warn'}"><b>${headline}.</b> ${why}${commands}</li>
${statementCounts(report)}
${report.answer !== null && html`<li class="${sound ? 'good' : 'warn'}"><a href="#quotes">${verdict}</a></li>`}
${review && html`<li>${review}</li>`}
${unread > 0 && html`<li class="warn"><a href="#sources">${plural(unread, 'source')} could not be read.</a></li>`}
${report.notices.map((notice) => html`<li>${notice}</li>`)}
</ul>
</header>`;
}

/** Each count looks as its statements do in the answer, so the line is also the key. */
function statementCounts(report: Report): Html | undefined {
  const count = countStatements(report);
  if (!count) return undefined;
  const { total, quoted, unquoted, flagged } = count;
  return html`<li class="counts ${flagged || !quoted ? 'warn' : 'good'}">${total}: ${quoted} quoted, <span class="${unquoted > 0 && 'unquoted'}">${unquoted} unquoted</span>${unquoted > 0 && ' (no evidence given)'}, ${flagged ? html`<a class="flagged" href="#flags">${flagged} flagged</a>` : '0 flagged'}.</li>`;
}

function answerAndEvidence(report: Report): Html {
  const { output } = report;
  const view = new AnswerView(report);
  const value = output === null ? html`<p class="small">${NO_OUTPUT}</p>` : html`<pre>${toJson(output, 2)}</pre>`;
  return html`<article dir="auto">${view.body}</article>
${output !== undefined && html`<section id="output"><h2>Output</h2>${value}</section>`}
${renderFlags(report, view)}
${renderQuotes(report, view)}`;
}
