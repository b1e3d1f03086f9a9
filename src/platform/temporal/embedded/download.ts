// Downloads Temporal's CLI into the folder given as the argument. The SDK does so only on the way to starting a server.
// This is a program of its own because the download cannot be cancelled and sets up the SDK's one native runtime.
import { TestWorkflowEnvironment } from '@temporalio/testing';

try {
  const environment = await TestWorkflowEnvironment.createLocal({
    server: { executable: { type: 'cached-download', downloadDir: process.argv[2] }, startupTimeout: '1 minute' },
  });
  await environment.teardown();
} catch (error) {
  console.error(String(error).replaceAll('\n', ' '));
  process.exit(1);
}
