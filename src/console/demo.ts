import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Dogged } from '../runs/dogged.js';
import { DoggedError } from '../schema/errors.js';

const COMMAND = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const POLL_MS = 200;
const KEPT_OUTPUT_CHARS = 1000;

/** Runs `dogged demo` in a process of its own, one at a time. */
export class Demo {
  private current: { child: ChildProcess; id: Promise<string> } | undefined;

  constructor(private readonly dogged: Dogged) {}

  /** The id of the demo's run, once it exists. */
  start(): Promise<string> {
    if (this.current) return this.current.id;
    const id = `demo-${randomBytes(3).toString('hex')}`;
    const child = spawn(process.execPath, [COMMAND, 'demo', '--id', id], { stdio: ['ignore', 'ignore', 'pipe'] });
    this.current = { child, id: this.untilStarted(child, id) };
    return this.current.id;
  }

  /** The demo closes its run when it is told to stop. */
  async stop(): Promise<void> {
    const child = this.current?.child;
    if (child?.kill()) await once(child, 'close');
  }

  private async untilStarted(child: ChildProcess, id: string): Promise<string> {
    let output = '';
    let ended = false;
    const keep = (text: unknown) => {
      output = (output + text).slice(-KEPT_OUTPUT_CHARS);
    };
    child.stderr?.setEncoding('utf8').on('data', keep);
    child.on('error', keep).on('close', () => {
      ended = true;
      this.current = undefined;
    });
    const unlessMissing = (error: DoggedError) => (error.code === 'not_found' ? undefined : Promise.reject(error));
    while (!(await this.dogged.get(id).describe().catch(unlessMissing))) {
      if (ended) throw new DoggedError('unavailable', `The demo did not start: ${output.trim().split('\n').at(-1)}`);
      await sleep(POLL_MS);
    }
    return id;
  }
}
