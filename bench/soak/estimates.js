// Why a run's estimates were booked, from its history.
import { readChain } from '../../dist/runs/history/chain.js';
import { journalOf } from '../../dist/runs/history/journal.js';

function causeOf({ type, request, outcome: { detail = '', spend } }) {
  if (type === 'tool') return 'lost web search';
  if (/^The API answered \d/.test(detail)) return "gateway's error";
  if (detail.startsWith('The API answered')) return 'error event';
  if (!detail.startsWith('The worker died')) return 'broken stream';
  return spend.usd === request.plan.worst.usd ? 'worker lost before the reply began' : 'worker lost in mid-reply';
}

export async function estimatesOf(client, id) {
  const estimates = [];
  for (const link of await readChain(client, id)) {
    for await (const entry of journalOf(client, link)) {
      const usd = entry.outcome?.spend?.estimatedUsd;
      if (usd > 0) estimates.push({ cause: causeOf(entry), usd });
    }
  }
  return estimates;
}
