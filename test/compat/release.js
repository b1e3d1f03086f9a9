// A built checkout of any release, reached only through what its package.json makes public.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';

export function openRelease(checkout) {
  const manifestPath = resolve(checkout, 'package.json');
  const { version, bin, exports } = JSON.parse(readFileSync(manifestPath, 'utf8'));
  const main = resolve(checkout, bin.dogged);
  const entries = Object.entries(exports)
    .filter(([, files]) => files.types)
    .map(([name, { types, default: code }]) => ({
      name: name.slice('./'.length),
      types: resolve(checkout, types),
      code: resolve(checkout, code),
    }));

  /** Starts the command. `ended` gives its exit code and output. */
  function spawn(args, options) {
    let child;
    const ended = new Promise((done) => {
      child = execFile(process.execPath, [main, ...args], options, (error, stdout, stderr) =>
        done({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
    child.stdin.end();
    return { child, ended };
  }

  return {
    version,
    entries,
    spawn,
    load: (entry) => import(pathToFileURL(entries.find(({ name }) => name === entry).code)),
    dependency: createRequire(manifestPath),
    // The one exception: help text leaves out flags that are kept only for older scripts.
    loadProgram: async () => (await import(pathToFileURL(join(main, '../program.js')))).createProgram(),
    async json(args, options) {
      const { code, stdout, stderr } = await spawn([...args, '--json'], options).ended;
      if (!stdout) throw new Error(`dogged ${args.join(' ')} exited with ${code}: ${stderr}`);
      return { code, value: JSON.parse(stdout) };
    },
  };
}

export async function waitFor(check) {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(100)) {
    if (await check()) return;
  }
  throw new Error(`Gave up waiting for ${check}`);
}
