import { createHash } from 'node:crypto';
import type { Report } from '../../schema/report.js';
import { type NextStep, shellCommand } from '../next-steps.js';
import { credit, dateline, type List, NO_ANSWER, outline, type Part, type Standing } from '../outline.js';
import { describeQuestion } from '../summary.js';
import { takeFirst } from '../usage.js';
import { AnswerView } from './answer.js';
import { Html, html, spans } from './html.js';
import { renderFlags, renderQuotes } from './notes.js';
import { renderRun } from './run.js';
import { STYLE } from './style.js';

export { STYLE } from './style.js';

const LONG_TITLE_CHARS = 90;
const MAX_ROWS = 300;
const UNFOLDED_ROWS = 12;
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
  const { title, rest, earlier, standing, sections } = outline(report, 'html');
  const view = new AnswerView(report);
  return html`<header>
<p class="eyebrow">${dateline(report)}</p>
<h1 dir="auto" class="${title.length > LONG_TITLE_CHARS && 'long'}">${title}</h1>
${rest && html`<p class="question" dir="auto">${rest}</p>`}
${earlier.map((question) => html`<p class="question"><b>Earlier question:</b> ${question}</p>`)}
<ul class="standing">
${standing.map(standingLine)}</ul>
</header>
<main>
<article dir="auto">${report.answer === null ? html`<p>${NO_ANSWER}</p>` : view.body}</article>
${sections.map(({ id, title, parts }) => html`<section id="${id}"><h2>${title}</h2>${parts.map((item) => part(item, report, view))}</section>\n`)}</main>
<footer data-round="${report.round}">${credit(report)}</footer>`;
}

/** A line may break between a command's words, but not at the hyphens in them. */
function command(step: NextStep): Html {
  const words = shellCommand(step).split(' ');
  return html`<code>${words.map((word, index) => html`${index > 0 && ' '}<span>${word}</span>`)}</code>`;
}

function standingLine({ line, kind, tone, commands = [] }: Standing): Html {
  const steps = commands.map((step) => html`<p>${step.purpose}: ${command(step)}</p>`);
  return html`<li class="${kind === 'counts' && 'counts '}${tone}">${spans(line)}${steps}</li>\n`;
}

function part(item: Part, report: Report, view: AnswerView): Html {
  switch (item.kind) {
    case 'text':
      return html`<p class="small">${spans(item.line)}</p>`;
    case 'json':
      return html`<pre>${item.text}</pre>`;
    case 'list':
      return list(item);
    case 'flags':
      return renderFlags(report, view);
    case 'footnotes':
      return renderQuotes(report, view);
    case 'usage':
      return renderRun(report);
  }
}

/** A long list shows its start, and folds the rest. */
function list({ title, rows, warn }: List): Html {
  const { shown, more } = takeFirst(rows, MAX_ROWS);
  const items = shown.map(({ name, remark }) => html`<li>${spans([name])} <small>${remark}</small></li>`);
  const folded = items.splice(UNFOLDED_ROWS);
  return html`<div class="sources ${warn && 'unread'}"><h3>${title} <small>${rows.length.toLocaleString('en-US')}</small></h3><ul>${items}</ul>${
    folded.length > 0 &&
    html`<details class="more"><summary>${(rows.length - UNFOLDED_ROWS).toLocaleString('en-US')} more</summary><ul>${folded}</ul>${more && html`<p class="left-out">${more}</p>`}</details>`
  }</div>`;
}
