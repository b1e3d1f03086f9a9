import type { Element, Node } from '@mixmark-io/domino';
import { all } from './dom.js';

/** The calls that React's stream makes to move finished content into place: `$RC("B:0","S:0")`. */
const MOVE = /\$R([CRS])\(\s*\\?"([^"\\]+)\\?"\s*,\s*\\?"([^"\\]+)\\?"/g;
const COMMENT = 8;

/** Removes what stands in for a boundary's content, which runs up to the comment that closes the boundary. */
function removeFallback(placeholder: Element): void {
  const fallback: Node[] = [];
  let depth = 0;
  for (let node = placeholder.nextSibling; node; node = node.nextSibling) {
    const mark = node.nodeType === COMMENT ? node.textContent : '';
    if (mark === '/$' && !depth--) {
      for (const one of fallback) one.remove();
      return;
    }
    if (mark.startsWith('$')) depth++;
    fallback.push(node);
  }
}

/** Does what the scripts of a page streamed by React would: puts each hidden part where its placeholder is. */
export function placeStreamedContent(body: Element): void {
  const byId = new Map(all(body, 'template[id], [id*="S:"]').map((element) => [element.getAttribute('id'), element]));
  const targets = new Map<string | null | undefined, string | undefined>();
  for (const script of all(body, 'script')) {
    for (const [, call, first, second] of script.textContent.matchAll(MOVE)) {
      if (call === 'S') targets.set(first, second);
      else targets.set(second, first);
    }
  }
  const main = body.querySelector('main, [role=main]');
  for (const [id, part] of byId) {
    if (!id || !/S:[\da-f]+$/.test(id) || !part.closest('[hidden]')) continue;
    const target = targets.get(id) ?? id.replace('S:', 'B:');
    const placeholder = byId.get(target);
    const content = Array.from(part.childNodes);
    if (placeholder?.parentElement && !part.contains(placeholder)) {
      if (target.includes('B:')) removeFallback(placeholder);
      placeholder.replaceWith(...content);
    } else if (main && !part.contains(main)) for (const node of content) main.appendChild(node);
  }
}
