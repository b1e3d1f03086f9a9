import type { Report } from '../../core/run/report.js';
import { plural } from '../../core/text.js';
import { isWebAddress } from '../links.js';
import { groupSources, takeFirst } from '../usage.js';
import { type Html, html } from './html.js';

const MAX_ROWS = 300;
const UNFOLDED_ROWS = 12;

const name = (source: string) =>
  isWebAddress(source) ? html`<a class="source" href="${source}">${source}</a>` : html`<code>${source}</code>`;

/** A long list shows its start, and folds the rest. */
function list<Item>(title: string, items: Item[], row: (item: Item) => Html, kind = ''): Html {
  const { shown, more } = takeFirst(items, MAX_ROWS);
  const rows = shown.map((item) => html`<li>${row(item)}</li>`);
  const folded = rows.splice(UNFOLDED_ROWS);
  return html`<div class="sources ${kind}"><h3>${title} <small>${items.length.toLocaleString('en-US')}</small></h3><ul>${rows}</ul>${
    folded.length > 0 &&
    html`<details class="more"><summary>${(items.length - UNFOLDED_ROWS).toLocaleString('en-US')} more</summary><ul>${folded}</ul>${more && html`<p class="left-out">${more}</p>`}</details>`
  }</div>`;
}

export function renderSources(report: Report): Html | undefined {
  if (!report.sources) return undefined;
  const { unread = [] } = report;
  const read = groupSources(report).map(({ title, items }) =>
    list(title, items, ({ kind, source, calls, quotes }) => {
      const facts = [kind === 'tool' && plural(calls, 'call'), quotes > 0 && plural(quotes, 'quote')];
      return html`${name(source)} <small>${facts.filter(Boolean).join(' · ')}</small>`;
    }),
  );
  const failed =
    unread.length > 0 &&
    list('Could not be read', unread, ({ source, reason }) => html`${name(source)} <small>${reason}</small>`, 'unread');
  return html`<section id="sources"><h2>Sources</h2>${failed}${read.length > 0 ? read : html`<p class="small">Nothing was read.</p>`}</section>`;
}
