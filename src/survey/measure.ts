import { Root } from '../tools/files/root.js';
import { itemCost } from '../workflows/rules/survey/cost.js';
import type { SurveyState } from '../workflows/rules/survey/protocol.js';
import { listItems } from './items.js';

export interface Place {
  root: string;
  allowSecrets?: boolean;
  signal?: AbortSignal;
}

/** Adds up what a survey's items would take. */
export async function measureItems({ questions, source, sample, batch }: SurveyState, place: Place) {
  const { root, allowSecrets = false, signal = new AbortController().signal } = place;
  const listing = await listItems(new Root(root, allowSecrets), { ...source, sample }, signal);
  const sum = { items: 0, duplicates: 0, unreadable: 0, tokens: 0, likelyUsd: 0, worstUsd: 0 };
  const seen = new Set<string>();
  for await (const item of listing.items) {
    if (item.hash === '') continue;
    sum.items++;
    if (item.problem) sum.unreadable++;
    else if (seen.has(item.hash)) sum.duplicates++;
    else {
      seen.add(item.hash);
      const { tokens, likely, worst } = itemCost(questions, item, { batch });
      sum.tokens += tokens;
      sum.likelyUsd += likely.usd;
      sum.worstUsd += worst.usd;
    }
  }
  return { ...sum, notices: listing.notices };
}
