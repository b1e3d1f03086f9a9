// What a run was shown around a quote. It comes from history: the file or page may have changed since.
import type { Client } from '@temporalio/client';
import { lineAt } from '../../evidence/quotes/attempt.js';
import { findContext } from '../../evidence/quotes/context.js';
import { Role } from '../../evidence/quotes/markup.js';
import { locate, splitPassages } from '../../evidence/quotes/passages.js';
import { QuoteSearch } from '../../evidence/quotes/search.js';
import type { Citation, SourcePassage } from '../../schema/citation.js';
import { DoggedError } from '../../schema/errors.js';
import type { Report } from '../../schema/report.js';
import type { Source } from '../../schema/tool-output.js';
import { sourcesOf } from '../../workflows/rules/conversation/conversation.js';
import { plural } from '../../workflows/rules/text.js';
import { readChain } from './chain.js';
import { unlessNotFound } from './events.js';
import { journalOf } from './journal.js';
import { readReport } from './report.js';

type Found = Omit<SourcePassage, 'citation'>;

async function findSource(client: Client, id: string, label: string): Promise<Source | undefined> {
  for (const link of (await readChain(client, id)).reverse()) {
    for await (const entry of journalOf(client, link)) {
      if (entry.type !== 'state' && entry.type !== 'checkpoint') continue;
      const messages = entry.type === 'state' ? entry.state.conversation.messages : entry.checkpoint.added;
      const source = sourcesOf({ messages }).find((each) => each.id === label);
      if (source) return source;
    }
  }
  return undefined;
}

/** Of the places that hold the quote, the one that the citation names. */
function highlightIn(source: Source, { quote, location, context }: Citation): Found | undefined {
  const matches = new QuoteSearch(splitPassages(source)).find(quote);
  const placed = matches.filter(({ passage, view, from }) => {
    const line = lineAt(view, from);
    return locate(passage, line, line).location === location;
  });
  const match = placed.find((each) => findContext(each, quote).context === context) ?? placed[0] ?? matches[0];
  if (!match) return undefined;
  const { view, passage, from, to } = match;
  const edges =
    passage.format === 'csv' &&
    [...view.roles.keys()].filter((at) => view.roles[at] === Role.bar && /[,;|\t]/.test(view.text[at] ?? ''));
  return {
    text: view.text.replaceAll('\f', '\n'),
    highlight: { from, to },
    line: passage.line,
    ...(edges && { edges }),
  };
}

/** A quote that a sub-agent handed up was read in its own history, under a label of its own. */
async function findBelow(client: Client, report: Report, citation: Citation): Promise<Found | undefined> {
  const calls = report.timeline.flatMap((step) => step.calls);
  const call = calls.find(({ result }) => result?.text.startsWith(`[${citation.source}]`));
  const subAgent = report.subAgents?.find((each) => each.call === call?.id);
  const below = subAgent && (await readReport(client, subAgent.id, 1, { probe: false }).catch(unlessNotFound));
  if (!below) return undefined;
  // The parent may quote only a part of it, which can begin on a later line.
  const place = (location: string | null) => location?.replace(/:\d+$/, '');
  const samePlace = below.citations.filter(({ location }) => place(location) === place(citation.location));
  for (const source of new Set(samePlace.map((each) => each.source))) {
    const found = await findPassage(client, below, { ...citation, source });
    if (found?.highlight) return found;
  }
  return undefined;
}

async function findPassage(client: Client, report: Report, citation: Citation): Promise<Found | undefined> {
  const source = await findSource(client, report.id, citation.source);
  if (!source) {
    const earlier =
      report.forkedFrom &&
      (await readReport(client, report.forkedFrom.id, undefined, { probe: false }).catch(unlessNotFound));
    return earlier && findPassage(client, earlier, citation);
  }
  const plain = { text: source.text, highlight: null };
  if (!citation.verified) return plain;
  return source.origin.kind === 'quotes'
    ? findBelow(client, report, citation)
    : (highlightIn(source, citation) ?? plain);
}

/** The passage behind a report's footnote. */
export async function readPassage(client: Client, report: Report, number: number): Promise<SourcePassage> {
  const citation = report.citations[number - 1];
  if (!citation) {
    const has = plural(report.citations.length, 'footnote');
    throw new DoggedError('not_found', `The report of "${report.id}" has no footnote ${number}: it has ${has}.`);
  }
  return { citation, text: null, highlight: null, ...(await findPassage(client, report, citation)) };
}
