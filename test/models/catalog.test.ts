import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { describeModel, priceNotice } from '../../src/models/catalog.js';
import { listModels } from '../../src/testing/models.js';

function modelsInSdk() {
  const types = readFileSync('node_modules/@anthropic-ai/sdk/resources/messages/messages.d.ts', 'utf8');
  return /export type Model =([^;]+);/.exec(types)[1].match(/claude-[\w-]+/g);
}

test('every model that the SDK lists has a price of its own', () => {
  expect(modelsInSdk()).toContain('claude-sonnet-5-6');
  const unpriced = modelsInSdk().filter((id) => !describeModel(id).prices || describeModel(id).pricesAssumed);
  expect(unpriced).toEqual([]);
});

test.each(listModels({}))('$id agrees with the scripted API, whose table is kept apart', (scripted) => {
  const { id, prices, contextWindow, maxOutput, efforts } = scripted;
  expect(describeModel(id)).toMatchObject({ prices, window: contextWindow, maxOutput, efforts });
});

test.each([
  ['anthropic/claude-sonnet-5.6', 'claude-sonnet-5-6'],
  ['openrouter/anthropic/claude-opus-4.8:thinking', 'claude-opus-4-8'],
  ['anthropic/claude-4.5-haiku', 'claude-haiku-4-5'],
  ['anthropic--claude-4.6-opus', 'claude-opus-4-6'],
  ['databricks-claude-sonnet-4-6', 'claude-sonnet-4-6'],
  ['Claude-Fable-5.1', 'claude-fable-5-1'],
  ['claude-opus-5-latest', 'claude-opus-5'],
  ['claude-opus-4-6[1m]', 'claude-opus-4-6'],
  ['claude-opus-4-5@20251101', 'claude-opus-4-5'],
  ['global.anthropic.claude-haiku-4-5-20251001-v1:0', 'claude-haiku-4-5'],
  ['bedrock/global.anthropic.claude-opus-4-6-v1', 'claude-opus-4-6'],
])('%s is %s', (id, name) => {
  expect(describeModel(id)).toEqual({ ...describeModel(name), id });
});

test.each([
  'us.anthropic.claude-haiku-5-5',
  'anthropic.claude-haiku-5-5-v1:0',
  'bedrock/apac.anthropic.claude-haiku-5-5',
  'arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-haiku-5-5',
])('%s costs 10%% more, at both of its tiers', (id) => {
  expect(describeModel(id).prices).toEqual({
    ...{ input: 0.11, cacheWrite: 0.1375, cacheRead: 0.011, output: 0.55 },
    above: { tokens: 100_000, input: 0.55, cacheWrite: 0.6875, cacheRead: 0.055, output: 2.75 },
  });
});

test.each(['claude-opus-9', 'anthropic/claude-sonnet-5.7', 'claude-opus-5-fast'])(
  '%s is priced as the dearest Claude, and that is said, until its price is given',
  (id) => {
    expect(describeModel(id).prices).toEqual({ input: 15, cacheWrite: 18.75, cacheRead: 1.5, output: 75 });
    expect(priceNotice(describeModel(id))).toContain(`No price is known for ${id}`);
    const priced = describeModel(id, { [id]: { input: 1, output: 2 } });
    expect([priced.prices.output, priceNotice(priced)]).toEqual([2, undefined]);
  },
);

test.each(['llama-4', 'claude-lovers/llama-4', 'constructor'])('%s has no price', (id) => {
  expect(describeModel(id)).toMatchObject({ prices: null, caches: false });
});
