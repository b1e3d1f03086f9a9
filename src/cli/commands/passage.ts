import type { SourcePassage } from '../../schema/citation.js';
import { DoggedError } from '../../schema/errors.js';
import { type ClientFlags, toCount } from '../flags.js';
import { openRun } from '../settings.js';
import { printResult, say } from '../terminal/output.js';

function withQuoteMarked(text: string, highlight: SourcePassage['highlight']): string {
  if (!highlight) return text;
  const { from, to } = highlight;
  return `${text.slice(0, from)}»${text.slice(from, to)}«${text.slice(to)}`;
}

export async function passage(id: string, footnote: string, flags: ClientFlags & { round?: number }): Promise<void> {
  const { run } = await openRun(id, flags);
  const found = await run.passage(toCount(footnote), { round: flags.round });
  const { citation, text, highlight } = found;
  if (text === null && !flags.json) {
    throw new DoggedError('not_found', `The history of "${id}" does not hold the source of footnote ${footnote}.`);
  }
  say(citation.location ?? `The quote is not verified: ${citation.problem}.`);
  printResult(flags, found, withQuoteMarked(text ?? '', highlight));
}
