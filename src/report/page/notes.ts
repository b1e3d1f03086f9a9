// The lists that footnotes and flags lead to. The item that a link names opens over the page, so the reader's place is kept.
import type { Report } from '../../core/run/report.js';
import type { Citation } from '../../core/run/result.js';
import { describePlace, describeProblem, inContext } from '../quotes.js';
import { describeQuotes, WHAT_A_CHECK_PROVES } from '../summary.js';
import { type AnswerView, citeAnchor, flagAnchor, flaggedAnchor, quoteAnchor } from './answer.js';
import { type Html, html } from './html.js';

const MAX_LINKS_BACK = 8;
/** No element has this id, so following it closes the note and scrolls nowhere. */
const CLOSE = html`<a class="close" href="#close" aria-label="Close">×</a>`;

const linkBack = (anchor: string, label?: number | false) =>
  html` <a class="back" href="#${anchor}" aria-label="Back to the answer">↑${label}</a>`;

export function renderFlags({ statements = [], citations }: Report, { flags, words }: AnswerView): Html | undefined {
  if (flags.size === 0) return undefined;
  const items = [...flags].map(([index, { number, statement, problem }]) => {
    const evidence = statements[index]?.citations.map(
      (cited) =>
        html` <a class="ref${!citations[cited - 1]?.verified && ' unverified'}" href="#${quoteAnchor(cited)}">${cited}</a>`,
    );
    return html`<li id="${flagAnchor(number)}" class="unverified"><span class="ref flag">flag ${number}</span>
<blockquote dir="auto">${words.get(index) ?? statement.text}</blockquote>
<p class="small"><b>${problem}</b>${evidence}${linkBack(flaggedAnchor(number))}</p>${CLOSE}</li>`;
  });
  return html`<section id="flags"><h2>Flagged statements</h2>
<p class="small">A quote or a figure in each of these fails the check. Do not rely on them.</p>
<ol class="notes flags">${items}</ol></section>`;
}

export function renderQuotes(report: Report, { uses }: AnswerView): Html {
  const { citations } = report;
  const items = citations.map((citation, index) => {
    const number = index + 1;
    const count = uses.get(number) ?? 0;
    const back = Array.from({ length: Math.min(count, MAX_LINKS_BACK) }, (_, use) =>
      linkBack(citeAnchor(number, use + 1), count > 1 && use + 1),
    );
    return html`<li id="${quoteAnchor(number)}" class="${!citation.verified && 'unverified'}"><a class="ref" href="#${quoteAnchor(number)}" title="Open this quote">${number}</a>
${(citation.verified ? checked : unverified)(citation, back)}${CLOSE}</li>`;
  });
  return html`<section id="quotes"><h2>Quotes</h2>
<p class="small">${describeQuotes(report).verdict} ${citations.some(({ verified }) => verified) && WHAT_A_CHECK_PROVES}</p>
<ol class="notes quotes">${items}</ol></section>`;
}

function checked(citation: Citation, back: Html[]): Html {
  const { name, href, details } = describePlace(citation);
  const { before, quoted, after } = inContext(citation);
  // A context breaks its lines only in code and under a table's header. A bare quote keeps a web page's accidents.
  const layout = (citation.context !== undefined || !href) && 'lines';
  return html`<blockquote dir="auto" class="${layout}">${before}<mark>${quoted}</mark>${after}</blockquote>
<p class="small"><b>✓ Checked</b> ${href ? html`<a class="source" href="${href}">${name}</a>` : html`<code>${name}</code>`}${details.map((detail) => html` <span>${detail}</span>`)}${back}</p>`;
}

function unverified(citation: Citation, back: Html[]): Html {
  const { quote, nearest } = citation;
  return html`<blockquote dir="auto" class="lines">“${quote}”</blockquote>
<p class="small"><b>✗ Unverified</b> ${describeProblem(citation)}${back}</p>
${nearest && html`<p class="nearest" dir="auto"><small>Nearest passage in the source</small>${nearest}</p>`}`;
}
