// Compiles src into dist, then bundles the console's page, and the workflows so that a worker starts without webpack.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';
import { restoreFieldComments } from './field-comments.js';

/** Every worker start parses the bundle, so it is kept small. It is shipped, so it names no path of this machine. */
const forShipping = (config) => ({
  ...config,
  // Temporal requires an inline map. Lines are enough for stack traces.
  devtool: 'inline-nosources-cheap-source-map',
  optimization: { moduleIds: 'natural' },
  output: {
    ...config.output,
    pathinfo: false,
    devtoolModuleFilenameTemplate: ({ resourcePath }) => resourcePath.replace(/^.*node_modules\/|^\.\//, ''),
  },
});

rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: ['ignore', 2, 2] });
chmodSync('dist/cli/main.js', 0o755);
restoreFieldComments('src/schema', 'dist/schema');

// The embedding model needs 15 MB of this package's 145. The package has no licence file of its own.
for (const name of ['ort.wasm.min.mjs', 'ort-wasm-simd-threaded.mjs', 'ort-wasm-simd-threaded.wasm']) {
  cpSync(`node_modules/onnxruntime-web/dist/${name}`, `dist/onnxruntime/${name}`);
}
const microsoft = 'Copyright (c) Microsoft Corporation';
writeFileSync('dist/onnxruntime/LICENSE', readFileSync('LICENSE', 'utf8').replace(/^Copyright .*/m, microsoft));

const { STYLE } = await import('../dist/report/page/style.js');
await build({
  entryPoints: {
    console: 'src/console/web/main.tsx',
    styles: 'src/console/web/styles/index.css',
    index: 'src/console/web/index.html',
    icon: 'src/console/web/icon.svg',
  },
  outdir: 'dist/console/web',
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  loader: { '.html': 'copy', '.svg': 'copy' },
  banner: {
    js: `/*! Includes Preact.\n${readFileSync('node_modules/preact/LICENSE', 'utf8')}*/`,
    css: STYLE,
  },
  logLevel: 'warning',
});

const { code } = await bundleWorkflowCode({
  workflowsPath: resolve('dist/workflows/index.js'),
  workflowInterceptorModules: [resolve('dist/workflows/interceptors.js')],
  webpackConfigHook: forShipping,
  logger: new DefaultLogger('ERROR'),
});
writeFileSync('dist/workflow-bundle.js', code);
