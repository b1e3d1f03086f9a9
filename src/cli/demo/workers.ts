import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { DoggedError } from '../../schema/errors.js';
import type { ScriptedModel } from '../../testing/types.js';

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** The package's own built code, which an installed copy has too. */
const DEMO_ROOT = here('../..');

/** The demo's worker processes, of which one lives at a time. */
export class Workers {
  readonly pids: number[] = [];
  private child: ChildProcess | undefined;

  constructor(
    private readonly taskQueue: string,
    private readonly model: ScriptedModel,
    private readonly onFailure: (error: Error) => void,
  ) {}

  /** Returns how to name the new worker. */
  start(): string {
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|OTEL)_/.test(name)));
    const args = [this.taskQueue, DEMO_ROOT, this.model.url, this.model.apiKey];
    const fail = (cause: unknown) =>
      this.onFailure(new DoggedError('unavailable', `The demo's worker failed: ${cause}`));
    // Detached, so that Ctrl-C reaches only the demo.
    const child = fork(here('worker.js'), args, { env, detached: true, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
    child.on('message', fail).on('error', fail);
    child.on('exit', (code, signal) => child.killed || fail(`it ended by itself (${signal ?? code}).`));
    this.child = child;
    this.pids.push(child.pid ?? 0);
    return this.name;
  }

  get name(): string {
    return `worker ${this.pids.length} (pid ${this.pids.at(-1)})`;
  }

  async kill(): Promise<void> {
    if (this.child?.kill('SIGKILL')) await once(this.child, 'exit');
  }
}
