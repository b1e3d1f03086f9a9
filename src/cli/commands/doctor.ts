import { lookUpModel, requireCredentials } from '../../activities/model/providers/anthropic/index.js';
import { DEFAULT_MODEL, describeModel } from '../../core/budget/models.js';
import { plural, shellQuote } from '../../core/text.js';
import type { Dogged } from '../../runs/dogged.js';
import { locateTemporalCli } from '../../temporal/embedded/binary.js';
import { configuredTarget, unusedProfileNotice } from '../../temporal/target.js';
import { describeFailure, EXIT } from '../failure.js';
import type { ClientFlags } from '../flags.js';
import { commandLine } from '../invocation.js';
import { workerCommand, workersOn } from '../queues.js';
import { connectWith, loadSettings, type Settings } from '../settings.js';
import { flatten, hang } from '../terminal/layout.js';
import { type Line, printResult, widthOf } from '../terminal/output.js';

interface Finding {
  status: 'ok' | 'warn' | 'fail' | 'skip';
  detail: string;
}

const ok = (detail: string): Finding => ({ status: 'ok', detail });
const warn = (detail: string): Finding => ({ status: 'warn', detail });
const fail = (detail: string): Finding => ({ status: 'fail', detail });
const skip = (detail: string): Finding => ({ status: 'skip', detail });

const STYLES = { ok: undefined, warn: 'yellow', fail: 'red', skip: 'dim' } as const;
const OLDEST_NODE = '20.20';
const SHORT_RETENTION_DAYS = 30;

export function checkNode(version: string): Finding {
  const isOld = version.localeCompare(OLDEST_NODE, 'en', { numeric: true }) < 0;
  return isOld ? fail(`${version} is too old. Install Node ${OLDEST_NODE} or later.`) : ok(version);
}

async function checkBinary(): Promise<Finding> {
  const target = await configuredTarget();
  if (target)
    return skip(`Not needed, as ${target.profile ? `${target.profile} is used` : 'TEMPORAL_ADDRESS is set'}.`);
  const cli = locateTemporalCli();
  if (cli) return ok(`${cli.path} (from ${cli.source})`);
  return warn(`Not installed. \`${commandLine('up')}\` installs it, or set DOGGED_TEMPORAL_CLI to a copy.`);
}

async function checkRetention({ temporal }: Dogged): Promise<Finding> {
  const { namespace } = temporal.options;
  const { config } = await temporal.workflowService.describeNamespace({ namespace });
  const days = Math.floor(Number(config?.workflowExecutionRetentionTtl?.seconds) / 86_400);
  const kept = `Closed runs are kept for ${plural(days, 'day')}`;
  if (days >= SHORT_RETENTION_DAYS) return ok(`${kept}.`);
  const fix = `temporal operator namespace update --namespace ${shellQuote(namespace)} --retention 90d`;
  return warn(`${kept}. After that they cannot be read, extended or forked. Raise it with \`${fix}\`.`);
}

async function checkWorker({ temporal, taskQueue }: Dogged, settings: Settings): Promise<Finding> {
  const workers = await workersOn(temporal, taskQueue);
  if (workers.length > 0) return ok(`Polled ${taskQueue} in the last minute: ${workers.join(', ')}`);
  const hosted = taskQueue === settings.ownQueue ? ' `run` and `resume` host their own.' : '';
  return warn(`None polls ${taskQueue}. Start one with \`${workerCommand(settings, taskQueue)}\`.${hosted}`);
}

/** Looking a model up is free, and tries the key as well. */
async function checkModel(model: string, { config }: Settings): Promise<Finding> {
  const { host, status } = await lookUpModel(model);
  if (status === undefined) return fail(`Cannot reach ${host}. Check the network and ANTHROPIC_BASE_URL.`);
  if (status === 401 || status === 403) return fail(`${host} refused the key (${status}). Check ANTHROPIC_API_KEY.`);
  if (status === 404) return fail(`${host} does not list ${model}. Choose another with --model.`);
  if (status !== 200) return warn(`${host} answered ${status}. Try again later.`);
  const priced = describeModel(model, config.prices).prices !== null;
  const accepted = `${host} accepts the key and has ${model}`;
  return priced ? ok(`${accepted}.`) : warn(`${accepted}, but its price is not known. Give runs --prices.`);
}

export async function doctor(flags: ClientFlags & { model?: string }): Promise<void> {
  const settings = await loadSettings(flags);
  const checks: (Finding & { check: string })[] = [];
  async function check(name: string, look: () => Finding | Promise<Finding>): Promise<Finding['status']> {
    const finding = await Promise.resolve()
      .then(look)
      .catch((error) => fail(describeFailure(error)));
    checks.push({ check: name, ...finding });
    return finding.status;
  }

  let dogged: Dogged | undefined;
  await check('Node', () => checkNode(process.versions.node));
  const binary = await check('Temporal binary', checkBinary);
  await check('Connection', async () => {
    if (binary === 'warn' || binary === 'fail') return skip('Fix the check above first.');
    dogged = await connectWith(settings);
    const target = await configuredTarget();
    const place = `${target?.connection.address ?? 'The embedded server'}, namespace ${dogged.temporal.options.namespace}`;
    const unused = !target && (await unusedProfileNotice());
    return unused ? warn(`${place}. ${unused}`) : ok(place);
  });
  const unconnected = skip('There is no connection.');
  await check('Retention', () => (dogged ? checkRetention(dogged) : unconnected));
  await check('Worker', () => (dogged ? checkWorker(dogged, settings) : unconnected));
  const key = await check('API key', () =>
    settings.config.anthropic ? skip('The config has its own client.') : requireCredentials().then(() => ok('Found.')),
  );
  await check('Model', () =>
    key === 'ok' ? checkModel(flags.model ?? DEFAULT_MODEL, settings) : skip('There is no key to try.'),
  );

  const lines = checks.map(
    ({ check: name, status, detail }): Line => ({
      text: hang(`${status.padEnd(6)}${name.padEnd(17)}`, flatten(detail), widthOf(process.stdout)),
      style: STYLES[status],
    }),
  );
  const healthy = checks.every(({ status }) => status !== 'fail');
  printResult(flags, { ok: healthy, checks }, lines);
  if (!healthy) process.exitCode = EXIT.failed;
}
