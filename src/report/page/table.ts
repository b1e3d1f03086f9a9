import { oneLine } from '../../workflows/rules/text.js';
import { type Filling, hasLongWord, isFigure, leastWidths, sum } from '../answer/widths.js';
import { element, type Html, html } from './html.js';
import { TABLE_WIDTHS } from './style.js';

export interface TableCell extends Filling {
  content: Html | Html[];
  align?: string;
}

const LABEL_CHARS = 80;
/** On a card, a longer figure or text gets a line of its own. */
const [CARD_FIGURE_LETTERS, CARD_LETTERS] = [13, 40];

/** Its class gives the width that it needs. With less room, the style sheet sets each row as a card, with its labels. */
export function renderTable(rows: TableCell[][], hasHeader = true): Html {
  const ems = sum(leastWidths(rows));
  const need = TABLE_WIDTHS.find((width) => width >= ems) ?? TABLE_WIDTHS.at(-1);
  const labels = hasHeader && need !== TABLE_WIDTHS[0] ? rows[0]?.map(({ text }) => oneLine(text, LABEL_CHARS)) : [];
  const lines = rows.map((cells, index) => {
    const tag = hasHeader && index === 0 ? 'th' : 'td';
    const drawn = cells.map(({ text, marks = 0, content, align }, column) => {
      const label = tag === 'td' && labels?.[column];
      const classes = [
        align,
        isFigure(text) && 'whole',
        hasLongWord(text) && 'anywhere',
        text.length + marks > (isFigure(text) ? CARD_FIGURE_LETTERS : CARD_LETTERS) && 'broad',
      ];
      return html`<${tag} class="${classes.filter(Boolean).join(' ')}"${label && html` data-label="${label}"`}>${content}</${tag}>`;
    });
    return element('tr', drawn);
  });
  const head = hasHeader && element('thead', lines.shift());
  return html`<div class="scroll need-${need}"><div class="fit"><table>${head}<tbody>${lines}</tbody></table></div></div>`;
}
