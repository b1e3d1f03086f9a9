// The package as a new user gets it: packed, and installed with no lock file into an empty project.
import { execFile } from 'node:child_process';
import { cpSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const checkout = fileURLToPath(new URL('../..', import.meta.url));
const npm = (cwd, ...args) => promisify(execFile)('npm', args, { cwd });

function bytesUnder(folder) {
  const sizes = readdirSync(folder, { withFileTypes: true }).map((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? bytesUnder(path) : lstatSync(path).size;
  });
  return sizes.reduce((sum, size) => sum + size, 0);
}

function largestPackages(modules, count) {
  return readdirSync(modules)
    .filter((name) => !name.startsWith('.'))
    .map((name) => ({ name, bytes: bytesUnder(join(modules, name)) }))
    .sort((one, other) => other.bytes - one.bytes)
    .slice(0, count);
}

export async function installPackage(scratch) {
  const [copy, project] = [join(scratch, 'copy'), join(scratch, 'project')];
  // npm 10 runs `prepare` in spite of --ignore-scripts, so a copy without scripts is packed.
  const { scripts: _scripts, ...manifest } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
  for (const name of [...manifest.files, 'README.md', 'LICENSE']) {
    cpSync(join(checkout, name), join(copy, name), { recursive: true });
  }
  writeFileSync(join(copy, 'package.json'), JSON.stringify(manifest));
  const tarball = join(copy, (await npm(copy, 'pack', '--silent')).stdout.trim());
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  await npm(project, 'install', '--no-audit', '--no-fund', tarball);
  const modules = join(project, 'node_modules');
  return {
    project,
    bin: join(modules, '.bin/dogged'),
    size: { tarball: lstatSync(tarball).size, installed: bytesUnder(modules), largest: largestPackages(modules, 6) },
  };
}
