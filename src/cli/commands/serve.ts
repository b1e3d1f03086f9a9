import { resolve } from 'node:path';
import { inspect } from 'node:util';
import { isLoopback, parsePublicUrl } from '../../console/access.js';
import type { Host } from '../../console/host.js';
import { startConsole } from '../../console/server.js';
import { loadToken } from '../../console/token.js';
import { DelegatedRuns } from '../../mcp-server/delegated-runs.js';
import { requireProviderCredentials } from '../../models/providers/index.js';
import { DoggedError } from '../../schema/errors.js';
import { parseWith, whole } from '../../schema/fields.js';
import type { RunOptions } from '../../schema/options.js';
import { drain } from '../attend.js';
import { describeFailure } from '../failure.js';
import type { ServerFlags } from '../flags.js';
import { planWorker } from '../own-worker.js';
import { hostsOn, workerCommand } from '../queues.js';
import { checkRun, expectedOffer, readServerTerms } from '../run-input.js';
import { connectWith, loadSettings, mergeOptions, type Settings } from '../settings.js';
import { stopSignal, whenStopped } from '../stop.js';
import { printResult, say } from '../terminal/output.js';

interface ServeFlags extends ServerFlags {
  port?: number;
  host?: string;
  publicUrl?: string[];
}

/** With no key there is no worker, and stored runs can still be read. */
async function chooseWorker(
  settings: Settings,
  { provider = 'anthropic' }: RunOptions,
): Promise<Pick<Host, 'worker' | 'advice'>> {
  const { taskQueue, config } = settings;
  if (!hostsOn(settings, taskQueue)) {
    const command = workerCommand(settings, taskQueue);
    return {
      worker: 'elsewhere',
      advice: `Runs wait for a worker on task queue ${taskQueue}, such as \`${command}\`.`,
    };
  }
  try {
    await requireProviderCredentials(config, provider);
    return { worker: 'hosted' };
  } catch (error) {
    if (!(error instanceof DoggedError)) throw error;
    return { worker: 'no_key', advice: `${describeFailure(error)} With a key, start this server again.` };
  }
}

export async function serve(flags: ServeFlags): Promise<void> {
  const port = parseWith(whole(0, 65_535).optional(), flags.port, '--port');
  // Node takes an empty address for every address.
  if (flags.host?.trim() === '') throw new DoggedError('usage', '--host is empty.');
  const hostname = flags.host?.replace(/^\[(.*)\]$/, '$1');
  const publicUrls = flags.publicUrl?.map(parsePublicUrl);
  const settings = await loadSettings(flags);
  const { token, file } = await loadToken();
  const { defaults, maxTotalUsd } = await readServerTerms(flags);
  const expected = await expectedOffer(settings);
  checkRun({ ...defaults, question: '?' }, expected);
  const hosting = await chooseWorker(settings, defaults);
  const makeWorker = hosting.worker === 'hosted' ? await planWorker(settings) : undefined;

  const dogged = await connectWith(settings);
  const worker = await makeWorker?.(dogged, { host: 'serve', taskQueue: settings.taskQueue });
  const root = resolve(settings.root);
  const { allowSecrets } = mergeOptions(settings);
  const host = {
    ...hosting,
    root,
    allowSecrets,
    defaults,
    offer: worker?.offer ?? expected,
    isOfferComplete: worker !== undefined,
  };
  const onError = (error: unknown) => say(`error: ${Object(error).stack ?? inspect(error)}`);
  const delegated = new DelegatedRuns({
    defaults,
    maxTotalUsd,
    offer: expected,
    connect: async () => dogged,
    async requireWorker() {
      if (hosting.worker === 'no_key') throw new DoggedError('unavailable', hosting.advice ?? '');
    },
  });
  const mcp = async (request: Request) => (await import('../../mcp-server/index.js')).answerHttp(delegated, request);
  const server = await startConsole({ dogged, token, host, mcp, hostname, port, publicUrls, onError });

  const stop = stopSignal();
  const serving = worker?.run();
  // A token that the user chose is theirs to hand out, and stays out of logs.
  const link = file ? server.link : new URL('/', server.link).href;
  printResult(flags, { url: server.url, link, ...(file && { token }), worker: hosting.worker }, link);
  say(file ? 'Open that link. Whoever has it can use this server.' : 'Open that link, and sign in with DOGGED_TOKEN.');
  say(hosting.advice ?? `A worker is serving ${root}. Ctrl-C stops it, and its runs go on when it is back.`);
  if (hostname && !isLoopback(hostname)) {
    say('Other machines can reach this server, and it has no TLS. Put a proxy with TLS in front of it.');
  }
  try {
    await Promise.race([whenStopped(stop), ...(serving ? [serving] : [])]);
  } finally {
    await Promise.all([server.close(), worker && serving && drain(worker, serving, stop)]);
  }
}
