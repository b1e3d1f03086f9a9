import { Client } from '@temporalio/client';
import type { DataConverter } from '@temporalio/common';
import pLimit from 'p-limit';
import type { z } from 'zod';
import { privateTaskQueue } from '../platform/home.js';
import { connectTarget, resolveTarget, watchTarget } from '../platform/temporal/target.js';
import { DoggedError } from '../schema/errors.js';
import { parseWith } from '../schema/fields.js';
import { type ListOptions, memoryNameSchema, type RunInput } from '../schema/options.js';
import type { RunSummary } from '../schema/result.js';
import type { SurveyEstimate } from '../schema/survey.js';
import { fingerprint } from '../workflows/rules/fingerprint.js';
import type { Note } from '../workflows/rules/run/memory.js';
import { surveyTitle } from '../workflows/rules/survey/tally.js';
import { KeptRuns } from './history/kept-runs.js';
import { listPage, type RunPage } from './history/list.js';
import { readStatus } from './history/status.js';
import { idFor, launch } from './launch.js';
import { readMemory, signalMemory } from './memory.js';
import { RunHandle } from './run-handle.js';
import { Schedules } from './schedules.js';
import { parseStart, parseSurvey, type StartOptions, type SurveyOptions } from './start-options.js';
import { isZod } from './zod-output.js';

export type { StartOptions, SurveyOptions };

export interface ConnectOptions {
  /** Your own Temporal client. Without one, TEMPORAL_ADDRESS is used, or else the embedded server. */
  client?: Client;
  /** For the client that is made when you give none. */
  dataConverter?: DataConverter;
  /** Default: the queue that is private to `root`. */
  taskQueue?: string;
  /** Default: the current folder. */
  root?: string;
  /** The Temporal UI's address, for links. */
  uiUrl?: string;
  /** Told of slow set-up, such as installing Temporal. */
  onNotice?: (notice: string) => void;
}

const STARTS_AT_ONCE = 8;

/** Starts and finds runs. */
export class Dogged {
  readonly schedules: Schedules;

  /** @internal */
  constructor(
    /** The Temporal client underneath. */
    readonly temporal: Client,
    readonly taskQueue: string,
    private readonly uiUrl: string | undefined,
    private readonly disconnect?: () => Promise<unknown>,
    private readonly root = '.',
  ) {
    this.schedules = new Schedules(temporal, taskQueue, (id) => this.get(id));
  }

  /** Starts a run. If the id is taken by a run of the same question, that run is returned. */
  async start<Output = unknown>(options: StartOptions<Output> | string): Promise<RunHandle<Output>> {
    const given = typeof options === 'string' ? { question: options } : options;
    const { input, id = idFor(this.temporal, input.question) } = await parseStart(given);
    await this.startOnce(id, input);
    return this.get(id, isZod<Output>(given.schema) ? given.schema : undefined);
  }

  /**
   * Checks every entry, then starts those that are missing. An entry with no id gets one from its question, its
   * options and the task queue, so giving the same list again starts nothing twice.
   */
  async startMany(entries: StartOptions[]): Promise<{ run: RunHandle; started: boolean }[]> {
    const named = (await Promise.all(entries.map(parseStart))).map(({ id, input }) => ({
      id: id ?? idFor(this.temporal, input.question, fingerprint([this.taskQueue, input], 10)),
      input,
    }));
    const limit = pLimit(STARTS_AT_ONCE);
    return Promise.all(named.map(({ id, input }) => limit(() => this.startOnce(id, input))));
  }

  /** Starts a survey. If the id is taken by a survey of these items that has these columns, that one is returned. */
  async survey(options: SurveyOptions): Promise<RunHandle> {
    const { input, id = idFor(this.temporal, surveyTitle(input)) } = parseSurvey(options);
    if (await launch(this.temporal, { id, taskQueue: this.taskQueue, input })) return this.get(id);
    const { survey } = await readStatus(this.temporal, id);
    const asked = new Set(survey?.columns.map((column) => fingerprint(column)));
    const isSame = survey && survey.source.files === input.files && survey.source.rows === input.rows;
    if (isSame && input.columns.every((column) => asked.has(fingerprint(column)))) return this.get(id);
    throw new DoggedError(
      'wrong_state',
      `Run "${id}" exists with other items or columns. Choose another id, or use \`dogged extend ${id}\`.`,
    );
  }

  /** What a survey would take. It opens the files under `root` in this process, and calls no model. */
  async estimate(options: SurveyOptions): Promise<SurveyEstimate> {
    const { estimateSurvey } = await import('./surveys/estimate.js');
    return estimateSurvey(parseSurvey(options).input, { root: this.root });
  }

  /** A handle on a run that exists. An unknown id fails when the handle is used. `schema` types and parses `output`. */
  get<Output = unknown>(id: string, schema?: z.ZodType<Output>): RunHandle<Output> {
    return new RunHandle(this.temporal, id, this.uiUrl, schema);
  }

  async list(options?: ListOptions): Promise<RunSummary[]> {
    return (await listPage(this.temporal, options)).runs;
  }

  /** @internal With a queue, only its runs. */
  listPage(options: ListOptions, queue?: string, kept?: KeptRuns): Promise<RunPage> {
    return listPage(this.temporal, options, queue, kept);
  }

  /** @internal For a process that lists again and again. */
  keepRuns(): KeptRuns {
    return new KeptRuns(this.temporal);
  }

  /** @internal Throws unless Temporal answers within this time. */
  reach(ms: number): Promise<unknown> {
    return this.temporal.withDeadline(Date.now() + ms, () => this.temporal.workflowService.getSystemInfo({}));
  }

  /** A scratchpad's notes, oldest first. */
  async readMemory(name: string): Promise<Note[]> {
    return readMemory(this.temporal, parseWith(memoryNameSchema, name, 'the name'));
  }

  async clearMemory(name: string): Promise<void> {
    const checked = parseWith(memoryNameSchema, name, 'the name');
    if ((await readMemory(this.temporal, checked)).length === 0) return;
    await signalMemory(this.temporal, { name: checked, taskQueue: this.taskQueue }, 'clear');
  }

  /** Closes the connection, unless it is your own client's. Runs go on. */
  async close(): Promise<void> {
    await this.disconnect?.();
  }

  private async startOnce(id: string, input: RunInput) {
    const started = await launch(this.temporal, { id, taskQueue: this.taskQueue, input });
    if (!started && (await readStatus(this.temporal, id)).question !== input.question) {
      throw new DoggedError(
        'wrong_state',
        `Run "${id}" exists with another question. Choose another id, or use \`dogged extend ${id}\`.`,
      );
    }
    return { run: this.get(id), started };
  }
}

export async function connect(options: ConnectOptions = {}): Promise<Dogged> {
  const { client, dataConverter, uiUrl, onNotice, root = '.', taskQueue = privateTaskQueue(root) } = options;
  if (client) return new Dogged(client, taskQueue, uiUrl, undefined, root);
  const target = await resolveTarget({ onNotice });
  const connection = await connectTarget(target);
  const temporal = new Client({ connection, namespace: target.namespace, dataConverter });
  const stopWatching = watchTarget(target, { onNotice });
  return new Dogged(
    temporal,
    taskQueue,
    uiUrl ?? target.uiUrl,
    () => Promise.all([stopWatching(), connection.close()]),
    root,
  );
}
