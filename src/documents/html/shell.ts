// Tells a page that its scripts would fill from one that is merely short.
import type { Element } from '@mixmark-io/domino';
import { all, outermost, weight } from './dom.js';

/** The problem of a shell: a page that has nothing of its own to read. */
export const NEEDS_SCRIPTS = 'the page needs JavaScript to show its content';
/** Ends a page that has some text, and a place for more. */
export const SCRIPTS_NOT_RUN = "[not read: anything that the page's scripts would add]";

/** A page with less text than this may be only a stand-in for its content. */
export const STUB_CHARS = 200;
/** With more, it is worth reading as it is. */
const SHORT_CHARS = 1_000;
/** Where frameworks draw their application. */
const MOUNT_POINTS = 'main, #root, #app, #__next, #__nuxt, #___gatsby, app-root, [ng-view], [ui-view]';
const SLOTS = 'tbody, div[id], section[id], article[id], ul[id], ol[id], table[id], pre[id], p[id]';
/** The ids of slots for what is no part of the content. */
const WIDGET =
  /^(top|ads?|map)\b|fb-root|cookie|consent|disqus|comment|modal|overlay|portal|toast|chat|share|nav|menu|footer|header/i;
const FRAME = 'nav, header, footer, aside';
const SPINNERS = '[aria-busy=true], [class*=spinner], [class*=skeleton], [class*=loading], [class*=loader]';
const WAITING = /^[#*_\s]*((loading|searching|please wait|just a moment)((\s\S+){0,3}\s?(…|\.\.\.))?)[.!*_\s]*$/i;
/** The same in any language, if the page says nothing else. */
const TRAILS_OFF = /^(\S+\s+){0,4}\S*(…|\.\.\.)[*_]*$/;
const ASKING =
  /(enable|activate|requires?|needs?|turn on|without).{0,20}javascript|javascript.{0,20}(required|disabled|enabled)/is;

const isPending = (line: string) => WAITING.test(line) || TRAILS_OFF.test(line);

interface Signs {
  noscript: string;
  /** Elements with nothing at all in them. */
  slots: Element[];
  hasEmptyMount: boolean;
}

/** Reads what reducing a page to its text would remove. Gives nothing if it has no script that would run. */
export function signsOfScripts(root: Element): Signs | undefined {
  const runs = (script: Element) => /^$|script|module|babel/i.test(script.getAttribute('type') ?? '');
  if (!all(root, 'script').some(runs)) return undefined;
  const unseen = (mount: Element) => all(mount, 'script, style, noscript').reduce((sum, one) => sum + weight(one), 0);
  return {
    noscript: String(all(root, 'noscript').map(({ textContent }) => textContent)),
    slots: all(root, `${SLOTS}, ${SPINNERS}`).filter(
      (slot) => !slot.children.length && !weight(slot) && !WIDGET.test(slot.getAttribute('id') ?? ''),
    ),
    hasEmptyMount: all(root, MOUNT_POINTS).some((mount) => weight(mount) <= unseen(mount)),
  };
}

/** How much of a page waits for its scripts. `main` is its main content, and `text` that as Markdown. */
export function leftToScripts(
  { noscript, slots, hasEmptyMount }: Signs,
  main: Element,
  text: string,
): 'all' | 'some' | 'none' {
  // Around an application, menus and footers may be all the text there is.
  const frame = hasEmptyMount ? outermost(all(main, FRAME)) : [];
  const size = frame.reduce((left, part) => left - weight(part), weight(main));
  if (size >= SHORT_CHARS) return 'none';
  const lines = text.split('\n').filter((line) => line.trim());
  const isWaiting = lines.some((line) => WAITING.test(line));
  const hasSlot = slots.some((slot) => main.contains(slot));
  const hasProse = lines.some((line) => !line.startsWith('#') && !isPending(line));
  // The name is the same in every language.
  const asks = ASKING.test(text) || (hasSlot && /javascript/i.test(noscript + text));
  if (size < STUB_CHARS && (!size || hasEmptyMount || asks || (!hasProse && (hasSlot || lines.some(isPending)))))
    return 'all';
  return hasEmptyMount || asks || isWaiting || hasSlot ? 'some' : 'none';
}
