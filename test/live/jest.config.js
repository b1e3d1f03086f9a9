// `npm run test:live` checks what budgets and recovery assume of a real API, for a few cents: usage fields, caching, the
// binding of thinking, `tool_choice: none`, the cut at `max_tokens`, batches, fallbacks, and the bounds on input, on a
// picture and on a web search.
import base from '../../jest.config.js';
import { liveChoices } from './choices.js';

const choices = liveChoices();
if (choices.length === 0) {
  console.error(
    'Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or OPENAI_BASE_URL and LIVE_MODEL, to run the live tests: they call the real API and cost a few cents.',
  );
  process.exit(1);
}

// The rest of the default configuration sets up Temporal, which these tests do not use.
const { extensionsToTreatAsEsm, moduleNameMapper, transform } = base;

export default {
  extensionsToTreatAsEsm,
  moduleNameMapper,
  transform,
  testMatch: choices.map(({ provider }) => (provider === 'anthropic' ? '**/anthropic.live.ts' : '**/openai.live.ts')),
  testTimeout: 180_000,
};
