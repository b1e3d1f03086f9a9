import type { Element } from '@mixmark-io/domino';

export function all(root: Element, selector: string): Element[] {
  return Array.from(root.querySelectorAll(selector));
}

/** The elements that are not inside another of them. They must be in document order. */
export function outermost(elements: Element[]): Element[] {
  const found: Element[] = [];
  for (const element of elements) if (!found.at(-1)?.contains(element)) found.push(element);
  return found;
}

/** How much text an element holds, white space aside. */
export function weight(element: Element): number {
  return element.textContent.replace(/\s+/g, '').length;
}

/** Where a link leads, if that can be fetched. */
export function webUrl(reference: string | null | undefined, base: string): URL | undefined {
  const url = typeof reference === 'string' ? URL.parse(reference, base) : null;
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}
