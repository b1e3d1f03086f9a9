import base from '../../jest.config.js';

if (!process.env.ANTHROPIC_API_KEY?.trim()) {
  console.error('Set ANTHROPIC_API_KEY to run the live tests: they call the real API and cost a few cents.');
  process.exit(1);
}

// The rest of the default configuration sets up Temporal, which these tests do not use.
const { extensionsToTreatAsEsm, moduleNameMapper, transform } = base;

export default {
  extensionsToTreatAsEsm,
  moduleNameMapper,
  transform,
  testMatch: ['**/*.live.ts'],
  testTimeout: 180_000,
};
