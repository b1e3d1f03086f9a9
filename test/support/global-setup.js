// Starts the one Temporal server that all test files share.
import { mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cacheFolder } from '../../dist/platform/home.js';
import { findTemporalCli } from '../../dist/platform/temporal/embedded/binary.js';
import { keepProgram, preferredProgram } from '../../dist/platform/temporal/embedded/versions.js';
import { startSharedServer } from './shared-server.js';

export default async function setUp() {
  // The user's own keys, servers and runs stay out of every test.
  for (const name of Object.keys(process.env)) {
    if (/^(ANTHROPIC_|OPENAI_|TEMPORAL_|OTEL_|DOGGED_HOME$|DOGGED_UI_URL$)/.test(name)) delete process.env[name];
  }
  const cli = await findTemporalCli({ onNotice: console.error });
  Object.assign(process.env, { DOGGED_TEMPORAL_CLI: cli, DOGGED_NO_DOWNLOAD: '1' });

  const home = mkdtempSync(join(tmpdir(), 'dogged-test-'));
  globalThis.sharedServer = await startSharedServer(cli, home);
  const { address, uiUrl } = globalThis.sharedServer;
  // Spares the tests' cache its own copy of Temporal, which is 600 MB.
  await keepProgram(await preferredProgram({}), {});
  mkdirSync(join(home, 'cache/dogged'), { recursive: true });
  symlinkSync(join(cacheFolder(process.env), 'versions'), join(home, 'cache/dogged/versions'), 'junction');
  Object.assign(process.env, {
    TEST_TEMPORAL_ADDRESS: address,
    TEST_TEMPORAL_UI_URL: uiUrl,
    TEST_TEMPORAL_CLI: cli,
    TEST_TEMPORAL_HOME: home,
    // Converted documents and search indexes stay out of the user's cache.
    XDG_CACHE_HOME: join(home, 'cache'),
    // The user's temporal.toml is not found here.
    XDG_CONFIG_HOME: join(home, 'config'),
  });
}
