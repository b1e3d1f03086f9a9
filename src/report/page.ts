import { createHash } from 'node:crypto';
import { isUrl } from '../core/evidence/quote-match.js';
import { formatTime } from '../core/format.js';
import type { Report } from '../core/run/report.js';
import type { Citation } from '../core/run/result.js';
import { oneLine } from '../core/text.js';
import { citeAnchor, quoteAnchor, renderAnswerHtml } from './answer-html.js';
import { renderChart } from './chart.js';
import { Html, html } from './html.js';
import { renderSteps } from './steps.js';
import { STYLE } from './style.js';
import {
  describeProblem,
  describeQuestion,
  describeQuotes,
  describeStatus,
  describeTotals,
  NO_ANSWER,
  WHAT_A_CHECK_PROVES,
} from './summary.js';

const MAX_LINKS_BACK = 8;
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
${header(report)}
<main>
${report.answer === null ? html`<article><p>${NO_ANSWER}</p></article>` : answerAndQuotes(report, report.answer)}
<section><h2>The run</h2>${totals(report)}${renderChart(report.timeline)}${renderSteps(report.timeline)}</section>
</main>
<footer>Researched with dogged · ${report.model} · run ${report.id}${report.round > 1 && `, round ${report.round}`}</footer>
</body>
</html>
`.markup;
}

function header(report: Report): Html {
  const { title, whole, earlier } = describeQuestion(report);
  const { headline, why } = describeStatus(report);
  const { verdict, sound } = describeQuotes(report);
  const when = report.endedAt ? formatTime(report.endedAt) : `started ${formatTime(report.startedAt)}`;
  return html`<header>
<p class="eyebrow">Research report · ${when}</p>
<h1 dir="auto" class="${title.length > LONG_TITLE_CHARS && 'long'}">${title}</h1>
${whole && html`<p class="question" dir="auto">${whole}</p>`}
${earlier.map((question) => html`<p class="question"><b>Earlier question:</b> ${question}</p>`)}
<ul class="standing">
<li class="${report.status === 'done' ? 'good' : 'warn'}"><b>${headline}.</b> ${why}</li>
${report.answer !== null && html`<li class="${sound ? 'good' : 'warn'}"><a href="#quotes">${verdict}</a></li>`}
${report.notices.map((notice) => html`<li>${notice}</li>`)}
</ul>
</header>`;
}

function answerAndQuotes(report: Report, answer: string): Html {
  const { citations } = report;
  const { body, uses } = renderAnswerHtml(answer, citations);
  const items = citations.map((citation, index) => quote(citation, index + 1, uses.get(index + 1) ?? 0));
  return html`<article dir="auto">${body}</article>
<section id="quotes"><h2>Quotes</h2>
<p class="small">${describeQuotes(report).verdict} ${citations.some(({ verified }) => verified) && WHAT_A_CHECK_PROVES}</p>
<ol class="quotes">${items}</ol>
</section>`;
}

function quote(citation: Citation, number: number, uses: number): Html {
  const { verified, location, fetchedAt } = citation;
  const isWeb = location !== null && isUrl(location);
  const place = isWeb ? html`<a href="${location}">${location}</a>` : html`<code>${location}</code>`;
  const provenance = verified
    ? html`<b>✓ Checked</b> ${place}${fetchedAt && html` <span>fetched ${formatTime(fetchedAt)}</span>`}`
    : html`<b>✗ Unverified</b> ${describeProblem(citation)}`;
  const linksBack = Array.from(
    { length: Math.min(uses, MAX_LINKS_BACK) },
    (_, use) =>
      html` <a class="back" href="#${citeAnchor(number, use + 1)}" aria-label="Back to the answer">↑${uses > 1 && use + 1}</a>`,
  );
  // Line breaks mean something in a file, and are accidents of layout in a page.
  const words = isWeb ? oneLine(citation.quote, Infinity) : citation.quote;
  return html`<li id="${quoteAnchor(number)}" class="${!verified && 'unverified'}"><span class="ref">${number}</span>
<blockquote dir="auto">“${words}”</blockquote><p class="small">${provenance}${linksBack}</p></li>`;
}

function totals(report: Report): Html {
  const figures = describeTotals(report).map(
    ({ label, value, limit, remark }) =>
      html`<div><dt>${label}</dt><dd>${value}${limit && html`<small>of ${limit}</small>`}${remark && html`<small>${remark}</small>`}</dd></div>`,
  );
  return html`<dl class="totals">${figures}</dl>`;
}
