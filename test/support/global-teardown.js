import { rmSync } from 'node:fs';
import { stopServer } from '../../dist/platform/temporal/embedded/server.js';

export default async function tearDown() {
  const home = process.env.TEST_TEMPORAL_HOME;
  if (!home) return;
  await stopServer({ DOGGED_HOME: home });
  rmSync(home, { recursive: true });
}
