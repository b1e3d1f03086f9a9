import { DEFAULT_MODELS, describeModel } from '../../models/catalog.js';
import { firstProvider, lookUp, providerSecrets, requireProviderCredentials } from '../../models/providers/index.js';
import { redact } from '../../models/redact.js';
import { commandLine } from '../../platform/invocation.js';
import { checkNode, checkPlatform } from '../../platform/machine.js';
import { locateTemporalCli } from '../../platform/temporal/embedded/binary.js';
import { readRecord, serverFolder } from '../../platform/temporal/embedded/folder.js';
import { checkProtection } from '../../platform/temporal/embedded/protection.js';
import { identify, readVersion } from '../../platform/temporal/embedded/versions.js';
import { checkStatusAttribute } from '../../platform/temporal/status-attribute.js';
import { configuredTarget, unusedProfileNotice } from '../../platform/temporal/target.js';
import type { Dogged } from '../../runs/dogged.js';
import { parseWith } from '../../schema/fields.js';
import type { ProviderName } from '../../schema/model.js';
import { modelChoiceSchema } from '../../schema/options.js';
import { findBrowser, NO_BROWSER } from '../../tools/web/browser/render.js';
import { oneLine, plural, shellQuote } from '../../workflows/rules/text.js';
import { describeFailure, EXIT } from '../failure.js';
import type { ClientFlags } from '../flags.js';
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
const LISTED_CHARS = 300;
const SHORT_RETENTION_DAYS = 30;

async function checkBinary(): Promise<Finding> {
  const target = await configuredTarget();
  if (target)
    return skip(`Not needed, as ${target.profile ? `${target.profile} is used` : 'TEMPORAL_ADDRESS is set'}.`);
  const cli = locateTemporalCli();
  const serving = readVersion(serverFolder(process.env));
  if (cli) {
    const { version } = await identify(cli.path, process.env);
    const found = `${cli.path} (from ${cli.source}), server ${version}`;
    if (!serving || serving === version) return ok(found);
    return ok(`${found}. Your runs stay on ${serving} until \`${commandLine('up', '--switch')}\`.`);
  }
  if (serving) return ok(`None is installed, so your runs depend on dogged's copy of server ${serving}.`);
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

function checkBrowser({ config }: Settings): Finding {
  if (config.browser === 'off') return skip('The config turns it off.');
  const program = findBrowser(config.browser);
  return program ? ok(program) : warn(`None was found. To read pages that need JavaScript, install ${NO_BROWSER}.`);
}

async function checkKey(provider: ProviderName, { config }: Settings): Promise<Finding> {
  if (provider === 'anthropic' && config.anthropic) return skip('The config has its own client.');
  await requireProviderCredentials(config, provider);
  return ok(provider === 'anthropic' ? 'Found.' : `Found the settings for --provider ${provider}.`);
}

/** Gemini lists `models/NAME`, and Ollama `NAME:latest`. */
const shortId = (id: string) => id.replace(/^models\/|:latest$/g, '');

async function checkModel(provider: ProviderName, named: string | undefined, { config }: Settings): Promise<Finding> {
  const model = named ?? DEFAULT_MODELS[provider]?.main;
  const { host, status, cause, ids } = await lookUp(config, provider, model ?? '');
  const prefix = provider === 'anthropic' ? 'ANTHROPIC' : 'OPENAI';
  const said = redact(cause ?? '', providerSecrets(config));
  if (status === undefined) return fail(`Cannot reach ${host}. Check the network and ${prefix}_BASE_URL. (${said})`);
  if (status === 401 || status === 403) return fail(`${host} refused the key (${status}). Check ${prefix}_API_KEY.`);
  if (status === 404 && provider !== 'anthropic') {
    return fail(`${host} lists no models there. Check OPENAI_BASE_URL, which usually ends in /v1.`);
  }
  if (status !== 200 && status !== 404) return warn(`${host} answered ${status}. Try again later.`);
  const listed = ids ? ` It has ${oneLine(ids.join(', '), LISTED_CHARS) || 'none'}.` : '';
  if (model === undefined) return ok(`${host} answers.${listed} Give runs --model and --context-window.`);
  if (status === 404 || ids?.every((id) => shortId(id) !== shortId(model))) {
    return fail(`${host} does not list ${model}. Choose another with --model.${listed}`);
  }
  const priced = describeModel(model, config.prices, provider).prices !== null;
  const accepted = `${host} accepts the key and has ${model}`;
  return priced ? ok(`${accepted}.`) : warn(`${accepted}, but its price is not known. Give runs --prices.`);
}

export async function doctor(flags: ClientFlags & { provider?: ProviderName; model?: string }): Promise<void> {
  const settings = await loadSettings(flags);
  const choice = parseWith(modelChoiceSchema, { provider: flags.provider, model: flags.model }, 'the options');
  const { provider = await firstProvider(settings.config), model } = choice;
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
  await check('Platform', () => checkPlatform());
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
  await check('Protection', async () => {
    if (await configuredTarget()) return skip('Your own server decides who may use it.');
    return dogged ? checkProtection(readRecord(serverFolder(process.env))?.isolated === true) : unconnected;
  });
  await check('Retention', () => (dogged ? checkRetention(dogged) : unconnected));
  await check('Status filter', () => (dogged ? checkStatusAttribute(dogged.temporal) : unconnected));
  await check('Worker', () => (dogged ? checkWorker(dogged, settings) : unconnected));
  await check('Browser', () => checkBrowser(settings));
  const key = await check('API key', () => checkKey(provider, settings));
  await check('Model', () => (key === 'ok' ? checkModel(provider, model, settings) : skip('There is no key to try.')));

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
