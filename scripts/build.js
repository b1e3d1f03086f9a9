// Compiles src into dist, then bundles the workflows so that a worker starts without webpack.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: ['ignore', 2, 2] });
chmodSync('dist/cli/main.js', 0o755);

const { code } = await bundleWorkflowCode({
  workflowsPath: resolve('dist/workflows/index.js'),
  workflowInterceptorModules: [resolve('dist/workflows/interceptors.js')],
  logger: new DefaultLogger('ERROR'),
});
writeFileSync('dist/workflow-bundle.js', code);
