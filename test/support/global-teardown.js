import { rmSync } from 'node:fs';

export default async function tearDown() {
  await globalThis.sharedServer.stop();
  rmSync(process.env.TEST_TEMPORAL_HOME, { recursive: true });
}
