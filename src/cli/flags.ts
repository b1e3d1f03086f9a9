// The options that several commands share. Their values are checked by the library's own schemas.
import { InvalidArgumentError, Option } from 'commander';
import { DEFAULT_MODEL } from '../models/catalog.js';
import { EFFORTS, PROVIDERS } from '../schema/model.js';
import type { RunOptions } from '../schema/options.js';
import type { SurveyInput } from '../schema/survey.js';
import type { Tags } from '../schema/tags.js';
import type { WorkerSettings } from '../schema/worker-options.js';

export interface ClientFlags extends Pick<WorkerSettings, 'root' | 'taskQueue'> {
  json?: boolean;
  config?: string;
}

/** `mcp` and `prices` are paths. */
export interface WorkerFlags extends ClientFlags, Omit<WorkerSettings, 'prices'>, Pick<RunOptions, 'provider'> {
  worker?: boolean;
  /** Where the report is written when the run ends. */
  out?: string;
  mcp?: string;
  prices?: string;
}

/** `system`, `prices` and `schema` are paths. */
export interface RunFlags extends Omit<RunOptions, 'prices' | 'domains' | 'schema'> {
  id?: string;
  prices?: string;
  schema?: string;
}

/** Of a command through which others start runs. */
export interface ServerFlags extends WorkerFlags, RunFlags {
  maxTotalUsd?: number;
}

/** `columns` is a path. */
export interface SurveyFlags extends Pick<SurveyInput, 'files' | 'rows' | 'sample' | 'concurrency' | 'batch'> {
  column?: string[];
  columns?: string;
}

const SCALES: Record<string, number> = { '': 1, k: 1e3, m: 1e6 };

/** Reads `150000`, `150,000` or `150k`. Anything else is NaN, which every schema refuses. */
export function toCount(text: string): number {
  const [, digits = 'NaN', scale = ''] = /^(\d{1,3}(?:[,_]\d{3})+|\d+|\d+\.\d+(?=\D))([km]?)$/i.exec(text.trim()) ?? [];
  return Number((Number(digits.replace(/[,_]/g, '')) * (SCALES[scale.toLowerCase()] ?? 1)).toFixed(6));
}

export const toDollars = (text: string) => Number(/^\$?(-?\d*\.?\d+)$/.exec(text.trim())?.[1]);

/** A list can be given with commas, by repeating its flag, or both. */
export const toList = (text: string, earlier: string[] = []) => [
  ...earlier,
  ...text.split(',').flatMap((item) => item.trim() || []),
];

function toTags(text: string, earlier: Tags = {}): Tags {
  const [, key = '', value = ''] = /^([^=]+)=(.*)$/s.exec(text)?.map((part) => part.trim()) ?? [];
  if (key === '') throw new InvalidArgumentError('Write it as KEY=VALUE.');
  if (Object.hasOwn(earlier, key)) throw new InvalidArgumentError('That key is given twice.');
  return { ...earlier, [key]: value };
}

/** For a flag that names one of many, as `--tag` does. Its values are kept under the library's name, `tags`. */
function repeated(option: Option): Option {
  const name = `${option.attributeName()}s`;
  return Object.assign(option, { attributeName: () => name });
}

export const tagOption = (help: string) => repeated(new Option('--tag <key=value>', help).argParser(toTags));
export const count = (flags: string, help: string) => new Option(flags, help).argParser(toCount);
export const list = (flags: string, help: string) => new Option(flags, help).argParser(toList);

const grouped = (heading: string, options: Option[]) => options.map((option) => option.helpGroup(heading));

export const jsonOption = () => new Option('--json', 'print one JSON value');
export const configOption = () =>
  new Option('--config <file>', 'a module with your tools or worker options').env('DOGGED_CONFIG');
export const idOption = () => new Option('--id <id>', "the new run's id (default: made from the question)");
export const providerOption = (usual = 'anthropic') =>
  new Option('--provider <name>', `${PROVIDERS.join(', ')} (default: ${usual})`);
export const pricesOption = () => new Option('--prices <file>', 'JSON: dollars for a million tokens, by model');
export const domainOption = () => repeated(list('--allow-domain <domain>', 'fetch and search only these domains'));
export const hostOption = () =>
  new Option('--worker', 'host a worker even on a named task queue').helpGroup('Worker options:');

export function budgetOptions(heading: string, defaults = { steps: '', usd: '' }): Option[] {
  return grouped(heading, [
    count('--max-steps <n>', `turns of the loop${defaults.steps}`),
    new Option('--max-usd <dollars>', `cost${defaults.usd}`).argParser(toDollars),
    count('--max-tokens <n>', 'all input, cached or not, plus output'),
    new Option('--max-time <duration>', 'working time, such as 30m'),
  ]);
}

export function modelOptions(usual?: string): Option[] {
  return grouped('Model:', [
    providerOption(usual),
    new Option('--model <id>', `(default: ${usual ?? DEFAULT_MODEL})`),
    count('--context-window <n>', 'the tokens that a compatible server gives the model'),
    new Option('--effort <level>', EFFORTS.join(', ')),
    pricesOption(),
  ]);
}

export function runOptions(): Option[] {
  return [
    idOption(),
    ...budgetOptions('Budgets:', { steps: ' (default: 50; deep: 300)', usd: ' (default: 2.00; deep: 10.00)' }),
    ...modelOptions(),
    ...grouped('Run options:', [
      new Option('--preset <name>', 'research, code, plan or deep (default: research)'),
      new Option('--system <file>', "replace the preset's system prompt"),
      new Option('--review', 'have the helper model judge each quoted statement (the default)'),
      new Option('--no-review', 'leave that review out'),
      new Option('--schema <file>', 'a JSON Schema: the result gains an `output` that fits it'),
      list('--tools <a,b>', "the tools that the run may use (default: the preset's)"),
      list('--approve <a,b>', 'tools whose calls wait for approval'),
      new Option('--approval-timeout <duration>', "deny a call that waits this long (a private run's web call: 10m)"),
      new Option('--memory <name>', 'a scratchpad shared with other runs'),
      tagOption('label the run; repeat it for more'),
      count('--context-tokens <n>', 'compact at this size (default: 150000)'),
      count('--result-chars <n>', 'the length of a tool result (default: 8000)'),
      count('--parallel-calls <n>', 'calls of one turn that run at once (default: 8)'),
      count('--repeat-limit <n>', 'refuse a call after this many repeats (default: 3)'),
      count('--repeat-window <n>', 'among this many calls (default: 10)'),
    ]),
  ];
}

/** The terms of the runs that others start through a command. */
export const serverOptions = () => [
  ...runOptions().filter(({ long }) => long !== '--id' && long !== '--schema'),
  new Option('--max-total-usd <dollars>', 'cost of all runs started through MCP (default: 5 times --max-usd)')
    .argParser(toDollars)
    .helpGroup('Budgets:'),
];

function givenOnce(text: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError('It can be given only once.');
  return text;
}

export function surveyOptions(heading = 'Survey:'): Option[] {
  return grouped(heading, [
    new Option(
      '--column <name: question>',
      'ask this of each item; repeat it. A type is given as in "Signed (date): When?"',
    ).argParser((text, earlier: string[] = []) => [...earlier, text]),
    new Option('--columns <file>', 'JSON, CSV or a workbook of name, question, type and choices').argParser(givenOnce),
    new Option('--files <glob>', 'the items, such as "*.{pdf,docx}" (default: all under the root)').argParser(
      givenOnce,
    ),
    new Option('--rows <file>', "the items are this table's rows").argParser(givenOnce).conflicts('files'),
    count('--sample <n>', 'only this many items, drawn evenly; `extend` does the rest'),
    count('--concurrency <n>', 'items that are read at once (default: 32)'),
    new Option('--batch', "use Anthropic's Message Batches: half the price, and up to a day"),
  ]);
}

export const outOption = () => new Option('--out <file>', 'also write the report here, such as grid.xlsx');

export function queueOptions(): Option[] {
  return grouped('Worker options:', [
    new Option('--root <dir>', 'the folder under research (default: the current one)'),
    new Option('--task-queue <name>', '(default: one that is private to the root)'),
  ]);
}

/** What only a worker can act on. */
export function metricsOptions(): Option[] {
  return grouped('Monitoring:', [
    count('--metrics-port <n>', 'serve /healthz, and /metrics for Prometheus'),
    new Option('--metrics-host <address>', '(default: 127.0.0.1)'),
  ]);
}

export const ocrOption = () =>
  new Option('--ocr-languages <codes>', 'read scans in these, as in deu,eng (env: DOGGED_OCR_LANGUAGES)');

export const embeddingOptions = () => [
  new Option('--embeddings <local|off|url>', 'what searches files by meaning (default: local; env: DOGGED_EMBEDDINGS)'),
  new Option('--embeddings-model <id>', "that server's model"),
];

export function servingOptions(): Option[] {
  return grouped('Worker options:', [
    domainOption(),
    repeated(list('--allow-host <host[:port]>', 'fetch this host though its address is private')),
    new Option('--allow-secrets', 'let tools read .env files, keys and the like'),
    new Option('--open-web', 'let a run that has read private material use the web without approval'),
    new Option('--mcp <file>', 'JSON with "mcpServers"'),
    new Option('--searxng-url <url>', 'search with this SearXNG (env: DOGGED_SEARXNG_URL)'),
    ...embeddingOptions(),
    ocrOption(),
    new Option('--browser <path|off>', 'for pages that need JavaScript (default: an installed one)'),
    new Option('--helper-model <id>', "for searches, focus and review (default: the provider's)"),
    count('--max-model-calls <n>', 'model calls at once (default: 32)'),
    new Option('--stall-timeout <duration>', 'retry a stream that is silent this long (default: 2m)'),
    new Option('--heartbeat-timeout <duration>', 'longer: fewer heartbeats, slower recovery (default: 5s)'),
    new Option('--notify <url>', 'post a webhook when a run waits or ends (env: DOGGED_WEBHOOK_SECRET)'),
  ]);
}

/** The values of these options that were given, by the library's names. */
export function givenValues(flags: object, options: Option[]): Record<string, unknown> {
  const names = options.map((option) => option.attributeName());
  return Object.fromEntries(Object.entries(flags).filter(([name]) => names.includes(name)));
}

/** The words that would give these options again. */
export function toFlagWords(flags: object, options: Option[]): string[] {
  return options.flatMap((option) => {
    const value: unknown = Reflect.get(flags, option.attributeName());
    if (value === undefined) return [];
    return value === true ? [`--${option.name()}`] : [`--${option.name()}`, String(value)];
  });
}

/** The library names an option in backticks, or at the start of a clause, as in "maxSteps must be…; effort must be…". */
export function withFlagNames(text: string): string {
  const names = new Map([
    ...[...runOptions(), ...surveyOptions(), ...queueOptions(), ...servingOptions(), ...metricsOptions()].map(
      (option) => [option.attributeName(), `--${option.name()}`] as const,
    ),
    ...Object.entries({
      at: '--at',
      cron: '--cron',
      timezone: '--timezone',
      review: '--review',
      dataConverter: '--config',
      domains: '--allow-domain',
      question: 'the question',
      text: 'the text',
      columns: 'the columns',
    }),
  ]);
  const message = text.replace(/`(\w+)`/g, (whole, name: string) => names.get(name) ?? whole);
  const field = /^(\w+)(?:\.\d+)?(?=:| must | is )/;
  if (!names.has(field.exec(message)?.[1] ?? '')) return message;
  const rename = (clause: string) => clause.replace(field, (whole, name: string) => names.get(name) ?? whole);
  return message.split('; ').map(rename).join('; ');
}
