import { fileURLToPath } from 'node:url';

// No test may reach the models' hub, or spend time on vectors that it did not ask for.
for (const name of Object.keys(process.env)) if (/^DOGGED_(EMBEDDINGS|MODELS)/.test(name)) delete process.env[name];
Object.assign(process.env, { DOGGED_EMBEDDINGS: 'off', HF_ENDPOINT: 'http://127.0.0.1:1' });

/** `npm run test:release` runs these, and `npm test` all the rest. */
export const RELEASE_CHECKS = ['library/package', 'library/tutorial', 'faults/soak'].map(
  (name) => `<rootDir>/test/${name}.test.ts`,
);

export default {
  testEnvironment: '<rootDir>/test/support/environment.js',
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testPathIgnorePatterns: RELEASE_CHECKS,
  testSequencer: '<rootDir>/test/support/sequencer.js',
  globalSetup: '<rootDir>/test/support/global-setup.js',
  globalTeardown: '<rootDir>/test/support/global-teardown.js',
  testTimeout: 180_000,
  // Half a second is too little for a large process to end on a busy machine.
  workerGracefulExitTimeout: 10_000,
  // More than a small machine has cores, so that one file computes while another waits for a time-out.
  maxWorkers: 4,
  // Jest cannot free a file's ES modules, and a large process is slow to collect and to fork.
  workerIdleMemoryLimit: '600MB',
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: {
    '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023' } }],
    '/node_modules/(rxjs|protobufjs|long|@temporalio/proto/protos)/.*\\.js$': fileURLToPath(
      new URL('test/support/load-once.js', import.meta.url),
    ),
  },
  transformIgnorePatterns: [],
};
