// Serves MCP on standard input and output, and hosts a worker.
import { once } from 'node:events';
import { Writable } from 'node:stream';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { DelegatedRuns } from '../../mcp-server/delegated-runs.js';
import { createMcpServer } from '../../mcp-server/index.js';
import { DoggedError } from '../../schema/errors.js';
import type { DoggedWorker } from '../../worker.js';
import { drain } from '../attend.js';
import { describeFailure } from '../failure.js';
import type { ServerFlags } from '../flags.js';
import { planWorker } from '../own-worker.js';
import { hostsOn } from '../queues.js';
import { expectedOffer, readServerTerms } from '../run-input.js';
import { connectWith, loadSettings } from '../settings.js';
import { stopSignal, whenStopped } from '../stop.js';
import { say } from '../terminal/output.js';

/** Keeps standard output for the protocol. What a config or a tool prints goes to standard error. */
function takeStandardOutput(): Writable {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return new Writable({ write: (chunk, _encoding, done) => write(chunk, done) });
}

/** Does the work once. After a failure, which is put in the command's words, the next call tries again. */
function untilItWorks<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let attempt: Promise<Result> | undefined;
  return () => {
    attempt ??= work().catch((cause) => {
      attempt = undefined;
      throw new DoggedError('unavailable', describeFailure(cause), { cause });
    });
    return attempt;
  };
}

export async function mcp(flags: ServerFlags): Promise<void> {
  const output = takeStandardOutput();
  const settings = await loadSettings(flags);
  const { taskQueue } = settings;
  const hosts = hostsOn(settings, taskQueue);
  const connect = untilItWorks(() => connectWith(settings));
  let hosted: { worker: DoggedWorker; serving: Promise<void> } | undefined;
  let fail: (error: unknown) => void;
  const workerFailure = new Promise<never>((_, reject) => {
    fail = reject;
  });
  const requireWorker = untilItWorks(async () => {
    if (!hosts) return;
    const worker = await (await planWorker(settings))(await connect(), { host: 'serve', taskQueue });
    hosted = { worker, serving: worker.run() };
    hosted.serving.catch(fail);
  });
  const offer = await expectedOffer(settings);
  const runs = new DelegatedRuns({ ...(await readServerTerms(flags)), offer, connect, requireWorker });

  // A client waits only seconds for its first answer, and shows no output. So the tools tell of what goes wrong here.
  const stop = stopSignal();
  const server = serveStdio(() => createMcpServer(runs), {
    transport: new StdioServerTransport(process.stdin, output),
    onerror: (error) => say(`warn: ${describeFailure(error)}`),
  });
  requireWorker().catch((error) => say(`warn: ${describeFailure(error)}`));
  if (process.stdin.isTTY) say('This speaks MCP on standard input and output, for another agent to start.');
  try {
    await Promise.race([once(process.stdin, 'end'), whenStopped(stop), workerFailure]);
  } finally {
    await Promise.all([server.close(), hosted && drain(hosted.worker, hosted.serving, stop)]);
  }
}
