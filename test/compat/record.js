// `node test/compat/record.js CHECKOUT` records a release, from its built checkout, in test/fixtures/releases/VERSION.
// It needs the `sqlite3` and `unshare` programs.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { openRelease } from './release.js';
import { documentedWords } from './surface/documented.js';

const fileAt = (path) => fileURLToPath(new URL(path, import.meta.url));
const [checkout] = process.argv.slice(2);
if (!checkout) throw new Error('Give the path of a built checkout of the release.');
const folder = fileAt(`../fixtures/releases/${openRelease(checkout).version}`);
if (existsSync(folder))
  throw new Error(`${folder} exists. It stands for what users have, so it is never recorded again.`);

const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|OPENAI|TEMPORAL|OTEL)_/.test(name)),
);
/** Temporal stores the host name of each client, and of the server's own worker for schedules. */
const RENAMED = ['--map-root-user', '--uts', 'sh', '-c', 'hostname recorder && exec "$@"', 'sh'];
const node = (script, out) =>
  execFileSync('unshare', [...RENAMED, process.execPath, fileAt(script), checkout, out, hostname()], {
    env,
    stdio: 'inherit',
  });
mkdirSync(folder, { recursive: true });
try {
  node('record-runs.js', folder);
  node('record-reports.js', folder);
  node('surface/main.js', join(folder, 'surface.json.gz'));
  writeFileSync(join(folder, 'documented.json.gz'), gzipSync(JSON.stringify(documentedWords(checkout))));
} catch (error) {
  rmSync(folder, { recursive: true });
  throw error;
}
