// The lists that footnotes and flags lead to. The item that a link names opens over the page, so the reader's place is kept.

import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Citation } from '../../schema/citation.js';
import type { Report } from '../../schema/report.js';
import { citedFiles, layOutContext, type Marked, type Piece } from '../excerpt.js';
import { footnote } from '../outline.js';
import { PICTURE_ALT, pictureUrl, withQueryOnce } from '../quotes.js';
import { type AnswerView, citeAnchor, flagAnchor, flaggedAnchor, quoteAnchor } from './answer.js';
import { element, type Html, html, spans } from './html.js';
import { renderTable } from './table.js';

const MAX_LINKS_BACK = 8;
/** No element has this id, so following it closes the note and scrolls nowhere. */
const CLOSE = html`<a class="close" href="#close" aria-label="Close">×</a>`;

const linkBack = (anchor: string, label?: number | false) =>
  html` <a class="back" href="#${anchor}" aria-label="Back to the answer">↑${label}</a>`;

export function renderFlags({ citations }: Report, { statements, words }: AnswerView): Html {
  const items = statements.map(({ flag, ...statement }, index) => {
    if (!flag) return undefined;
    const { number, problem } = flag;
    const evidence = statement.citations.map(
      (cited) =>
        html` <a class="ref${!citations[cited - 1]?.verified && ' unverified'}" href="#${quoteAnchor(cited)}">${cited}</a>`,
    );
    return html`<li id="${flagAnchor(number)}" class="unverified"><span class="ref flag">flag ${number}</span>
<blockquote dir="auto">${words.get(index) ?? statement.text}</blockquote>
<p class="small"><b>${problem}</b>${evidence}${linkBack(flaggedAnchor(number))}</p>${CLOSE}</li>`;
  });
  return html`<ol class="notes flags">${items}</ol>`;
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
${note(withQueryOnce(citation, citations), back, report.root)}${CLOSE}</li>`;
  });
  return html`<ol class="notes quotes">${items}</ol>`;
}

const marked = ([before, quoted, after]: Marked) => html`${before}${quoted && element('mark', quoted)}${after}`;

function piece(item: Piece): Html {
  if ('text' in item) return marked(item.text);
  const rows = item.rows.map((cells) => cells.map((cell) => ({ text: cell.join(''), content: marked(cell) })));
  return renderTable(rows, item.hasHeader);
}

/** A browser follows these only from a page on the same disk. */
function fileLinks(citation: Citation, root: string): Html[] {
  const { inputs, page } = citation;
  return citedFiles(citation)
    .slice(0, MAX_LINKS_BACK)
    .map(({ path }) => {
      const href = pathToFileURL(join(root, path)).href + (page && /\.pdf$/i.test(path) ? `#page=${page}` : '');
      return html` <a class="file" href="${href}">Open ${inputs ? path : 'the file'}</a>`;
    });
}

function note(citation: Citation, back: Html[], root: string | undefined): Html {
  const { problem, place, details, remarks } = footnote(citation, 'html');
  // A context breaks its lines only in code and under a table's header. A bare quote keeps a web page's accidents.
  const layout = (citation.context !== undefined || !place.href) && 'lines';
  const evidence =
    problem === undefined
      ? html`<blockquote dir="auto" class="${layout}">${layOutContext(citation).map(piece)}</blockquote>
<p class="small"><b>${citation.seen ? 'Seen' : '✓ Checked'}</b> ${spans([place])}${details.map((detail) => html` <span>${detail}</span>`)}${root && fileLinks(citation, root)}${back}</p>`
      : html`<blockquote dir="auto" class="lines">“${citation.quote}”</blockquote>
<p class="small"><b>✗ Unverified</b> ${problem}${back}</p>`;
  const pictures = citation.pictures?.map(
    (each) => html`<img class="seen" src="${pictureUrl(each)}" alt="${PICTURE_ALT}">`,
  );
  return html`${evidence}${pictures}${remarks.map(({ label, line }) => html`<p class="nearest" dir="auto"><small>${label}</small>${spans(line)}</p>`)}`;
}
