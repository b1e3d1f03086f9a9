import { expect, test } from '@jest/globals';
import { MockActivityEnvironment } from '@temporalio/testing';
import { modelActivity } from '../../src/activities/model-call.js';
import { PrefixCache } from '../../src/activities/prefix-cache.js';
import { describeModel } from '../../src/models/catalog.js';
import { Gateway } from '../../src/models/gateway.js';
import { anthropicProvider, createClient } from '../../src/models/providers/anthropic/index.js';
import { startScriptedModel } from '../../src/testing/index.js';
import { worstCase } from '../../src/workflows/rules/budget/ledger.js';

test.each([
  ['review', 'REVIEW: Is it so?', 'claude-haiku-5-5', { output_config: { effort: 'low' } }],
  ['format', 'FORMAT: As JSON.', 'claude-haiku-4-5', {}],
])('a %s is one message to its own model, and needs no workflow', async (kind, prompt, id, effort) => {
  const scripted = await startScriptedModel((turn) => turn.kind);
  const provider = anthropicProvider(createClient({ baseURL: scripted.url, apiKey: scripted.apiKey }));
  const shutdown = { halt: new AbortController().signal, isDraining: () => false };
  const activity = modelActivity(new Gateway(provider, { maxCalls: 1, stallMs: 60_000 }), shutdown, new PrefixCache());
  const model = describeModel(id);
  const plan = { maxTokens: 500, worst: worstCase(model, { input: 2000, output: 500 }) };
  const outcome = await new MockActivityEnvironment({ currentAttemptScheduledTimestampMs: Date.now() })
    .run(activity, { kind, model: 'claude-sonnet-5-6', plan, standalone: { model, prompt } })
    .finally(() => scripted.close());

  expect(scripted.requests).toEqual([
    { model: id, max_tokens: 500, messages: [{ role: 'user', content: prompt }], stream: true, ...effort },
  ]);
  const spend = { usd: expect.closeTo(scripted.bill.usd, 9) };
  expect(outcome).toMatchObject({ content: expect.arrayContaining([expect.objectContaining({ text: kind })]), spend });
});
