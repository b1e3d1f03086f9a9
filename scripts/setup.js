// Brings a checkout up to date, so that `npm start` and `npm test` work on a fresh clone.
// It uses only Node's own modules and prints only to standard error.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(label, command) {
  console.error(`${label}...`);
  try {
    execSync(command, { stdio: ['ignore', 2, 2] });
  } catch {
    console.error(`Set-up stopped: \`${command}\` failed.`);
    process.exit(1);
  }
}

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  run('Installing dependencies', 'npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error');
}

const sources = readdirSync('src', { recursive: true }).map((name) => join('src', name));
const inputs = [...sources, 'src', 'scripts/build.js', 'tsconfig.json', 'node_modules/.package-lock.json'];
if (changedAt('dist/workflow-bundle.js') < Math.max(...inputs.map(changedAt))) {
  run('Building', 'node scripts/build.js');
}
