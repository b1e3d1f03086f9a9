// The one way from a page, or a picture file, to a picture of bounded size.
import pLimit from 'p-limit';
import { untilAborted } from '../../platform/abort.js';
import { builtFile, Child, Ended, keepingAlive, Pool } from '../../platform/children.js';
import { ToolError } from '../../schema/errors.js';
import type { Job, Problem, Rendered, View } from '../job.js';

const PROGRAM = builtFile('documents/pictures/process.js');
/** Long enough to zoom in, or to turn the page. */
const IDLE_MS = 30_000;

const inTurn = pLimit(2);
const pool = new Pool<undefined>(IDLE_MS, 1);

/** Pictures are decoded by native code, which a damaged one can crash, so it gets a process of its own. */
const start = (): [Child, undefined] => [
  Child.process(PROGRAM, [], { execArgv: [], env: { SystemRoot: process.env.SystemRoot }, serialization: 'advanced' }),
  undefined,
];

/** Throws `ToolError` with the reason, which does not name the file. The caller has checked the path. */
export async function renderPage(source: Job['source'], view: View, signal: AbortSignal): Promise<Rendered> {
  const job: Job = { want: 'picture', source, view };
  const work = inTurn(() =>
    pool.use('', start, async (child) => {
      const reply = await child.ask<Rendered | Problem>(job, { signal });
      // Native code may still be at work on what went over a limit.
      if ('problem' in reply && reply.transient) child.stop();
      return reply;
    }),
  );
  const reply = await keepingAlive(untilAborted(signal, work)).catch((error) => {
    throw error instanceof Ended ? new ToolError('the picture is damaged: it crashed the decoder') : error;
  });
  if ('problem' in reply) throw new ToolError(reply.problem);
  return reply;
}
