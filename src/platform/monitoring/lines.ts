import type { RunLogEntry } from '../../workflows/rules/run/log.js';
import { toJson } from '../../workflows/rules/text.js';

const isPlain = (text: string) => /^[\w.,:/@~+-]+$/.test(text);

/** One line of KEY=VALUE pairs, as in `run.ended id=why-3f2a status=done`. Other text than a plain word is quoted. */
export function describeRunEntry({ event, ...fields }: RunLogEntry): string {
  const pairs = Object.entries(fields)
    .map(([name, value]) => [name, String(value ?? '')] as const)
    .filter(([, text]) => text)
    .map(([name, text]) => `${name}=${isPlain(text) ? text : toJson(text)}`);
  return [event, ...pairs].join(' ');
}
