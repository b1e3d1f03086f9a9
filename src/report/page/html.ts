import { printable } from '../../workflows/rules/text.js';
import type { Line } from '../outline.js';

/** Markup that is safe to put in the page as it is. */
export class Html {
  constructor(readonly markup: string) {}
}

type Content = Html | string | number | false | null | undefined | Content[];

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(markupOf).join('');
  return content || content === 0 ? escapeHtml(printable(String(content))) : '';
}

/** A template in which every value is text, unless it came from another such template. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(parts.map((part, index) => part + markupOf(values[index])).join(''));
}

export const element = (tag: string, content: Content) => html`<${tag}>${content}</${tag}>`;

export function spans(line: Line): Html[] {
  return line.map((span) => {
    if (typeof span === 'string') return html`${span}`;
    const { text, look, href } = span;
    if (href) return html`<a class="${look}" href="${href}">${text}</a>`;
    if (look === 'strong' || look === 'warning') return element('b', text);
    if (look === 'source') return element('code', text);
    return look && look !== 'passage' ? html`<span class="${look}">${text}</span>` : html`${text}`;
  });
}
