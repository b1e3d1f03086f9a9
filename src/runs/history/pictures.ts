// The pictures behind a report's footnotes. Each is stored once, in the result of the call that looked at it.
import type { Client } from '@temporalio/client';
import type { Citation, KeptPicture } from '../../schema/citation.js';
import type { Report, SubAgentReport } from '../../schema/report.js';
import { SURVEYED_PAGES } from '../../schema/tool-output.js';
import { readChain } from './chain.js';
import { unlessNotFound } from './events.js';
import { journalOf } from './journal.js';

const idsOf = (subAgents: SubAgentReport[] = []): string[] =>
  subAgents.flatMap(({ id, subAgents }) => [id, ...idsOf(subAgents)]);

const keptFor = ({ seen = [] }: Citation) => seen.filter((id) => id !== SURVEYED_PAGES);

/** Looks in the run, its sub-agents and the runs that it was forked from. A picture whose history is gone is left out. */
export async function withPictures(client: Client, { id, citations, subAgents }: Report): Promise<Citation[]> {
  const wanted = new Set(citations.flatMap(keptFor));
  const found = new Map<string, KeptPicture>();
  const runs = new Set([id, ...idsOf(subAgents)]);
  for (const run of runs) {
    if (found.size === wanted.size) break;
    for (const link of (await readChain(client, run).catch(unlessNotFound)) ?? []) {
      for await (const entry of journalOf(client, link)) {
        if (entry.type === 'state' && entry.state.forkedFrom) runs.add(entry.state.forkedFrom.id);
        const picture = entry.type === 'tool' && 'picture' in entry.outcome && entry.outcome.picture;
        if (picture && wanted.has(picture.id)) found.set(picture.id, picture);
      }
    }
  }
  return citations.map((citation) =>
    keptFor(citation).length > 0
      ? { ...citation, pictures: keptFor(citation).flatMap((each) => found.get(each) ?? []) }
      : citation,
  );
}
