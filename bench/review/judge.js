// Puts claims through the review of a run: its prompt, batches, request, budget rule and parser.
import { setTimeout as sleep } from 'node:timers/promises';
import { checkAnswer } from '../../dist/evidence/check.js';
import { reviewContexts } from '../../dist/evidence/review-context.js';
import { Gateway } from '../../dist/models/gateway.js';
import { standalonePrompt } from '../../dist/models/prompt.js';
import { anthropicProvider } from '../../dist/models/providers/anthropic/index.js';
import { reviewInstruction } from '../../dist/runs/setup/system-prompt.js';
import { planStandalone } from '../../dist/workflows/rules/budget/ceilings.js';
import { book, NO_SPEND } from '../../dist/workflows/rules/budget/ledger.js';
import { textOf } from '../../dist/workflows/rules/conversation/messages.js';
import {
  parseReviews,
  REVIEW_REPLY_TOKENS,
  reviewBatches,
  reviewItems,
  reviewPrompt,
} from '../../dist/workflows/rules/run/review.js';

const TRIES = 5;
const STALL_MS = 120_000;

/** Each claim as a report that cites its abstract. One that code would flag is reviewed too, so that all are scored. */
function itemOf({ claim, evidence, document }, index) {
  const text = document
    .split('\n')
    .map((line, at) => `${at + 1}\t${line}`)
    .join('\n');
  const sources = [{ id: 'S1', origin: { kind: 'file', path: 'abstract.md' }, text }];
  const refs = evidence.map((quote) => `<ref src="S1">${quote}</ref>`).join('');
  const { citations } = checkAnswer(`It is so.${refs}`, { sources, evidence: [], asked: [] });
  const range = { from: 0, to: claim.length };
  const statements = [{ text: claim, range, check: 'quoted', citations: citations.map((_, at) => at + 1) }];
  const contexts = reviewContexts({ answer: claim, markers: [], mentions: [] }, statements, citations, sources);
  return { ...reviewItems({ statements, citations, reviewContexts: contexts })[0], n: index + 1 };
}

/** `judged` has each claim that the model was shown, with its verdict if it gave one. `stopped` says why not all were. */
export async function judge(claims, { model, maxUsd }) {
  const gateway = new Gateway(anthropicProvider(), { maxCalls: 1, stallMs: STALL_MS });
  const state = { budget: { usd: maxUsd, tokens: null, seconds: null }, ledger: { ...NO_SPEND } };

  async function ask(text) {
    for (let tries = 1; ; tries++) {
      const plan = planStandalone(state, { model, prompt: text }, REVIEW_REPLY_TOKENS);
      if (typeof plan === 'string') return { detail: `The next batch could pass the cap of $${maxUsd} (--max-usd).` };
      const prompt = standalonePrompt(model, text, plan.maxTokens);
      const sent = await gateway.send({ prompt, worst: plan.worst, signal: new AbortController().signal });
      book(state.ledger, sent.spend);
      if (!['transient', 'lost'].includes(sent.kind) || tries === TRIES) return sent;
      await sleep(sent.afterMs ?? 500 * 2 ** tries);
    }
  }

  const judged = [];
  for (const batch of reviewBatches(claims.map(itemOf), model.window)) {
    const sent = await ask(reviewPrompt(reviewInstruction(), batch));
    if (sent.kind !== 'reply') return { judged, usd: state.ledger.usd, stopped: sent.detail };
    const verdicts = parseReviews(sent.stopReason === 'refusal' ? '' : textOf(sent.content), batch);
    judged.push(...batch.map(({ n }) => ({ label: claims[n - 1].label, verdict: verdicts.get(n) })));
  }
  return { judged, usd: state.ledger.usd };
}
