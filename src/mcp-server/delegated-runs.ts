// What a calling agent can do with runs: less than a person, and only in this folder.
import { belongsTo } from '../platform/home.js';
import type { Dogged } from '../runs/dogged.js';
import { idFor } from '../runs/launch.js';
import type { RunHandle } from '../runs/run-handle.js';
import { checkRun } from '../runs/setup/check-run.js';
import type { Offer } from '../runs/setup/first-state.js';
import { DoggedError } from '../schema/errors.js';
import { isOpen } from '../schema/names.js';
import { parseId, type RunOptions } from '../schema/options.js';
import type { RunStatus } from '../schema/result.js';
import { parseSurveyInput, type SurveyInput, surveyInputSchema } from '../schema/survey.js';
import { hasTags } from '../schema/tags.js';
import { fingerprint } from '../workflows/rules/fingerprint.js';
import { formatUsd } from '../workflows/rules/format.js';
import { surveyTitle } from '../workflows/rules/survey/tally.js';
import { startWithin } from './allowance.js';

const RUNS_IN_TOTAL = 5;
const DELEGATED = { via: 'mcp' };

/** What the command sets. */
export interface Terms {
  /** The options of every run. */
  defaults: RunOptions;
  offer: Offer;
  maxTotalUsd?: number;
  connect(): Promise<Dogged>;
  /** Throws if nothing could serve a new run. */
  requireWorker(): Promise<void>;
}

interface Start {
  id?: string;
  maxUsd?: number;
}

const unlessMissing = (error: unknown) =>
  error instanceof DoggedError && error.code === 'not_found' ? undefined : Promise.reject(error);

export class DelegatedRuns {
  /** Null if the model has no known price. */
  readonly maxUsd: number | null;
  readonly totalUsd: number;

  constructor(private readonly terms: Terms) {
    const { defaults, offer, maxTotalUsd } = terms;
    // A total needs prices just as a cap does, so it is refused in the same way without them.
    const { usd } = checkRun({ ...defaults, question: '?' }, offer).budget;
    if (usd === null && maxTotalUsd !== undefined) checkRun({ ...defaults, question: '?', maxUsd: maxTotalUsd }, offer);
    this.totalUsd = maxTotalUsd ?? (usd ?? Number.POSITIVE_INFINITY) * RUNS_IN_TOTAL;
    this.maxUsd = usd && Math.min(usd, this.totalUsd);
  }

  research(question: string, start: Start) {
    return this.start(question, question, start, (dogged, options) => {
      checkRun({ ...options, question }, this.terms.offer);
      return dogged.start({ ...options, question });
    });
  }

  survey(input: Pick<SurveyInput, 'columns' | 'files' | 'rows' | 'sample'>, start: Start) {
    return this.start(surveyTitle(parseSurveyInput(input)), input, start, (dogged, { id, ...options }) => {
      const shared = Object.entries(options).filter(([name]) => name in surveyInputSchema.shape);
      return dogged.survey({ ...Object.fromEntries(shared), ...input, id });
    });
  }

  /** The run and where it stands. Another folder's is not found. */
  async open(id: string): Promise<{ run: RunHandle; status: RunStatus }> {
    const dogged = await this.terms.connect();
    const run = dogged.get(parseId(id));
    const status = await run.status().catch(unlessMissing);
    if (status && belongsTo(dogged.taskQueue, status.taskQueue)) return { run, status };
    throw new DoggedError('not_found', `This folder has no run "${id}". list_runs shows those that it has.`);
  }

  /** A run that the caller may give orders to. */
  async openOwn(id: string): Promise<RunHandle> {
    const { run, status } = await this.open(id);
    if (!hasTags(status.tags, DELEGATED)) {
      throw new DoggedError('usage', `Run "${id}" was started by the user, so only they can steer or cancel it.`);
    }
    if (!isOpen(status.status)) throw new DoggedError('wrong_state', `Run "${id}" has ended. get_run has its report.`);
    return run;
  }

  async list(options: { limit: number; cursor?: string }) {
    const dogged = await this.terms.connect();
    return dogged.listPage(options, dogged.taskQueue);
  }

  private async start(
    title: string,
    request: unknown,
    { id: chosenId, maxUsd = this.maxUsd ?? undefined }: Start,
    begin: (dogged: Dogged, options: RunOptions & { id: string }) => Promise<unknown>,
  ): Promise<{ id: string; started: boolean }> {
    const { defaults, connect, requireWorker } = this.terms;
    if (maxUsd && this.maxUsd && maxUsd > this.maxUsd) {
      const limit = `max_usd can be at most ${formatUsd(this.maxUsd)}, which the user has set for one run`;
      throw new DoggedError('usage', `Nothing was started: ${limit}.`);
    }
    const dogged = await connect();
    await requireWorker();
    const id = chosenId === undefined ? idFor(dogged.temporal, title) : parseId(chosenId);
    const launch = () => begin(dogged, { ...defaults, id, maxUsd, tags: { ...defaults.tags, ...DELEGATED } });
    // The client tells a repeat from another use of the id. Neither starts anything.
    if (chosenId && (await dogged.get(id).describe().catch(unlessMissing))) {
      await this.open(id).catch(() => Promise.reject(new DoggedError('usage', `The id "${id}" is taken.`)));
      await launch();
      return { id, started: false };
    }
    const order = { id, request: fingerprint([chosenId, request, maxUsd]), usd: maxUsd ?? 0, at: Date.now() };
    return startWithin(dogged, this.totalUsd, order, launch);
  }
}
