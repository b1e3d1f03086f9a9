import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import type { z } from 'zod';
import type { SourcePassage } from '../schema/citation.js';
import { DoggedError } from '../schema/errors.js';
import { parseWith, whole } from '../schema/fields.js';
import { type ClosedStatus, isOpen } from '../schema/names.js';
import {
  type ExtendOptions,
  extendOptionsSchema,
  type ForkOptions,
  forkOptionsSchema,
  steeringSchema,
} from '../schema/options.js';
import type { Report, RunEvent, Step } from '../schema/report.js';
import type { PendingApproval, RunResult, RunStatus } from '../schema/result.js';
import type { SurveyExtension, SurveyRow } from '../schema/survey.js';
import { MAX_INBOX_BYTES } from '../workflows/rules/conversation/context.js';
import { fingerprint } from '../workflows/rules/fingerprint.js';
import type { Decision } from '../workflows/rules/run/protocol.js';
import { SIGNALS } from '../workflows/rules/run/protocol.js';
import { hasKey, inboxHasRoom, takeKey } from '../workflows/rules/run/signals.js';
import { SURVEY_TYPE } from '../workflows/rules/survey/protocol.js';
import { isSurvey } from '../workflows/rules/survey/tally.js';
import { plural } from '../workflows/rules/text.js';
import { describeRun, readChain } from './history/chain.js';
import { untilSignalsRecorded } from './history/events.js';
import { type FollowOptions, follow, followInDetail } from './history/follow.js';
import { withPictures } from './history/pictures.js';
import { publicResult, readExecution } from './history/reading.js';
import { stateAfter } from './history/rebuild.js';
import { inheritanceAfter, readReport, stepsOf } from './history/report.js';
import { readStatus } from './history/status.js';
import { idFor, launch } from './launch.js';
import { settle } from './settle.js';
import { extended, forked } from './setup/extend-fork.js';
import { type Range, readGrid } from './surveys/grid.js';
import { extendedSurvey, parseExtension } from './surveys/setup.js';
import { withTypedOutput } from './zod-output.js';

/** An order that is given again with the same `key` is carried out once. */
export interface Once {
  key?: string;
}

/** One run. Watching it needs no worker, and orders given to it wait for one. */
export class RunHandle<Output = unknown> {
  /** @internal */
  constructor(
    private readonly client: Client,
    readonly id: string,
    private readonly uiUrl: string | undefined,
    private readonly schema?: z.ZodType<Output>,
  ) {}

  /** The run's page in the Temporal UI, if the UI's address is known. */
  get url(): string | undefined {
    const path = [this.client.options.namespace, 'workflows', this.id].map(encodeURIComponent).join('/');
    return this.uiUrl && `${this.uiUrl}/namespaces/${path}`;
  }

  status(): Promise<RunStatus> {
    return readStatus(this.client, this.id, { probe: true });
  }

  /** What has happened and what happens next, ending with the result. It outlasts server restarts. */
  events(options?: FollowOptions): AsyncGenerator<RunEvent> {
    return follow(this.client, this.id, options);
  }

  /** @internal As `events`, for a reader that keeps them for others. */
  eventsInDetail(options: FollowOptions) {
    return followInDetail(this.client, this.id, options);
  }

  /** @internal What Temporal says of the run, without reading its history. */
  describe() {
    return describeRun(this.client, this.id);
  }

  [Symbol.asyncIterator](): AsyncGenerator<RunEvent> {
    return this.events();
  }

  /** Waits for the run to close. Every ending is a result: look at its `status`. A survey's has its rows. */
  async result(): Promise<RunResult<Output>> {
    const result = await this.untilClosed();
    if (result.survey) result.survey.rows = (await this.rows()).rows;
    return withTypedOutput(result, this.schema);
  }

  /** A survey's rows so far, or some of them, and how many there are in all. */
  async rows({ offset, limit }: Range = {}): Promise<{ rows: SurveyRow[]; total: number }> {
    const range = {
      offset: parseWith(whole(0).optional(), offset, 'offset'),
      limit: parseWith(whole(1).optional(), limit, 'limit'),
    };
    const { runId, type } = await describeRun(this.client, this.id);
    if (type !== SURVEY_TYPE) throw new DoggedError('usage', `Run "${this.id}" is not a survey, so it has no rows.`);
    const { state } = await readExecution(this.client, { workflowId: this.id, runId });
    const { rows, total } = isSurvey(state) ? await readGrid(this.client, state.survey, range) : { rows: [], total: 0 };
    return { rows, total };
  }

  /** The result with its steps. Each `extend` begins a new round; the default is the latest. */
  async report({ round }: { round?: number } = {}): Promise<Report> {
    const report = await readReport(this.client, this.id, round);
    return { ...report, citations: await withPictures(this.client, report) };
  }

  /** What the run was shown around the quote of a footnote, counted from 1. It is read from history, never the root. */
  async passage(footnote: number, options: { round?: number } = {}): Promise<SourcePassage> {
    const number = parseWith(whole(1), footnote, 'the footnote');
    return this.passageIn(await this.report(options), number);
  }

  /** @internal For a report that has been read already. */
  async passageIn(report: Report, footnote: number): Promise<SourcePassage> {
    if (report.survey)
      throw new DoggedError('usage', `Run "${this.id}" is a survey. Its report has each quote in its context.`);
    const { readPassage } = await import('./history/passage.js');
    return readPassage(this.client, report, footnote);
  }

  /** Each model call, without its results. `onNotice` is told of fallbacks, and if retention has removed early calls. */
  trace({ onNotice }: { onNotice?: (notice: string) => void } = {}): AsyncGenerator<Step> {
    return stepsOf(this.client, this.id, onNotice);
  }

  /** Resolves once Temporal has stored the text. The model gets it before its next turn. */
  async steer(text: string, { key }: Once = {}): Promise<void> {
    const checked = parseWith(steeringSchema, text, 'the text');
    const { runId } = await this.describeUnlessSurvey('takes no steering');
    const execution = { workflowId: this.id, runId };
    await untilSignalsRecorded(this.client, execution);
    const { state, result } = await readExecution(this.client, execution);
    if (hasKey(state, key)) return;
    if (state && isOpen(result.status) && !inboxHasRoom(state, checked)) {
      const full = `Run "${this.id}" can hold ${plural(MAX_INBOX_BYTES, 'byte')} of steering that its model has not had`;
      throw new DoggedError('wrong_state', `${full}, so this was not stored. Send it after the next step.`);
    }
    await this.signal(SIGNALS.steer, key === undefined ? checked : { text: checked, orderKey: key });
  }

  /** Lets calls in flight finish, and starts no more. */
  pause(): Promise<void> {
    return this.signal(SIGNALS.pause);
  }

  /** Ends a pause, and makes a parked run try again at once. */
  resume(): Promise<void> {
    return this.signal(SIGNALS.resume);
  }

  /** Has the model report what it knows so far. */
  wrapUp(): Promise<void> {
    return this.signal(SIGNALS.wrapUp);
  }

  /** Stops at once, with a report built without the model. */
  cancel(): Promise<void> {
    return this.signal(SIGNALS.cancel);
  }

  /**
   * `call` can be left out when only one is waiting. In a private run, `always` also allows that host, or searching,
   * for the rest of the run and its sub-agents.
   */
  approve(call?: string, { always }: { always?: boolean } = {}): Promise<PendingApproval> {
    return this.decide(SIGNALS.approve, { call, always });
  }

  deny(call?: string, reason?: string): Promise<PendingApproval> {
    return this.decide(SIGNALS.deny, { call, reason });
  }

  /** Continues a closed run under its id. Budgets add to the run's own. A survey does what is missing. */
  async extend(options: ExtendOptions & SurveyExtension = {}, { key }: Once = {}): Promise<void> {
    // A repeat finds the run open, or its key in the state.
    await this.startRound(options, key).catch(async (error) => (await this.hasTaken(key)) || Promise.reject(error));
  }

  private async startRound(options: ExtendOptions, key: string | undefined): Promise<void> {
    const { client, id } = this;
    const stillOpen = () =>
      new DoggedError(
        'wrong_state',
        `Run "${id}" is open. Use \`dogged steer\` to guide it, or \`dogged follow\` to watch it.`,
      );
    const { runId, taskQueue, status: workflowStatus, raw, type } = await describeRun(client, id);
    const given = Object.fromEntries(Object.entries(Object(options)).filter(([, value]) => value !== undefined));
    if (given.text !== undefined) await this.describeUnlessSurvey('takes no follow-up question');
    const checked = type === SURVEY_TYPE ? parseExtension(given) : parseWith(extendOptionsSchema, given, 'the options');
    if (workflowStatus.name === 'RUNNING') throw stillOpen();
    const { state, result } = await settle(client, { workflowId: id, runId });
    const status = result.status as ClosedStatus;
    if (!state)
      throw new DoggedError('wrong_state', `Run "${id}" ended before it began. Start a new one with \`dogged run\`.`);
    if (!takeKey(state, key)) return;
    if (
      !state.survey &&
      status === 'done' &&
      Object.values({ ...checked, followUp: undefined }).every((value) => value === undefined)
    ) {
      throw new DoggedError(
        'usage',
        `Run "${id}" is done. Give \`dogged extend\` a follow-up question or more budget.`,
      );
    }
    const firstRunId = raw.workflowExecutionInfo?.firstRunId || undefined;
    const closed = { runId, firstRunId, status };
    const input = {
      state: isSurvey(state) ? extendedSurvey(state, closed, checked) : extended(state, closed, checked),
    };
    // Temporal refuses the start while another extension runs. This catches one that has already finished.
    const overtaken = (await describeRun(client, id)).runId !== runId;
    if (overtaken || !(await launch(client, { id, taskQueue, input, extending: true }))) {
      throw new DoggedError(
        'wrong_state',
        `Run "${id}" has just been extended by someone else. Use \`dogged follow\` to watch it.`,
      );
    }
  }

  /** Starts a new run from the state after a step. Budgets replace the run's own, and count what is inherited. */
  async fork(options: ForkOptions, { key }: Once = {}): Promise<RunHandle<Output>> {
    const { client } = this;
    const { at: step, id: chosenId, taskQueue, ...checked } = parseWith(forkOptionsSchema, options, 'the options');
    await this.describeUnlessSurvey('cannot be forked');
    const state = { ...(await stateAfter(client, this.id, step)), forkedFrom: { id: this.id, step } };
    const inheritance = await inheritanceAfter(client, this.id, step);
    const id = chosenId ?? idFor(client, state.question, key && fingerprint([this.id, key]));
    const queue = taskQueue ?? (await describeRun(client, this.id)).taskQueue;
    takeKey(state, key);
    const started = await launch(client, {
      id,
      taskQueue: queue,
      input: { state: forked(state, id, checked), inheritance },
    });
    if (!started && !(await new RunHandle(client, id, this.uiUrl).hasTaken(key))) {
      throw new DoggedError(
        'wrong_state',
        `A run with the id "${id}" exists. Choose another, or use \`dogged resume ${id}\`.`,
      );
    }
    return new RunHandle(client, id, this.uiUrl, this.schema);
  }

  private async hasTaken(key: string | undefined): Promise<boolean> {
    if (key === undefined) return false;
    const { runId } = await describeRun(this.client, this.id);
    return hasKey((await readExecution(this.client, { workflowId: this.id, runId })).state, key);
  }

  private async describeUnlessSurvey(problem: string) {
    const description = await describeRun(this.client, this.id);
    if (description.type !== SURVEY_TYPE) return description;
    throw new DoggedError(
      'usage',
      `Run "${this.id}" is a survey, which ${problem}. Once it has ended, \`dogged extend\` adds or changes columns.`,
    );
  }

  private async untilClosed(): Promise<RunResult> {
    await describeRun(this.client, this.id);
    const own = await this.ownResult().catch(() => undefined);
    if (own) return own;
    // The run has no whole result of its own, or the server is away. Following it copes with both.
    for await (const event of this.events({ fromStep: Number.POSITIVE_INFINITY })) {
      if (event.type === 'end') return event.result;
    }
    throw new DoggedError('unavailable', `The history of run "${this.id}" ended with no result.`);
  }

  /** Nothing for a run that was reset, which can end before it has booked what that abandoned. */
  private async ownResult(): Promise<RunResult | undefined> {
    const result = await this.client.workflow.getHandle(this.id).result();
    const [link] = await readChain(this.client, this.id, Number.POSITIVE_INFINITY);
    return link?.wasReset ? undefined : publicResult(result);
  }

  private ended(): DoggedError {
    return new DoggedError(
      'wrong_state',
      `Run "${this.id}" has ended. Use \`dogged report\` to read it, or \`dogged extend\` to go on.`,
    );
  }

  private async signal(name: string, ...payload: unknown[]): Promise<void> {
    await describeRun(this.client, this.id);
    await this.client.workflow
      .getHandle(this.id)
      .signal(name, ...payload)
      .catch((error) => Promise.reject(error instanceof WorkflowNotFoundError ? this.ended() : error));
  }

  private async decide(signal: string, { call, ...decision }: Decision): Promise<PendingApproval> {
    const { status, reason, approvals } = await readStatus(this.client, this.id);
    if (!isOpen(status)) throw this.ended();
    if (reason === 'cancel' || reason === 'wrap-up') {
      const ending = reason === 'cancel' ? 'being cancelled' : 'wrapping up';
      throw new DoggedError('wrong_state', `Run "${this.id}" is ${ending}, so no call of it will run.`);
    }
    const [chosen, ...others] = approvals.filter(({ id }) => call === undefined || id === call);
    if (!chosen || others.length > 0) {
      const waiting = approvals.map(({ id, tool }) => `${id} (${tool})`).join(', ');
      const problem = waiting
        ? `Name one of the calls that wait in run "${this.id}": ${waiting}.`
        : `No call waits for approval in run "${this.id}".`;
      throw new DoggedError('wrong_state', `${problem} \`dogged status\` shows where it stands.`);
    }
    if (decision.always && !chosen.always) {
      const problem = `Each call of ${chosen.tool} needs its own approval, so \`always\` does not apply`;
      throw new DoggedError('usage', `${problem}. Approve call ${chosen.id} without it.`);
    }
    await this.signal(signal, { call: chosen.id, ...decision });
    return chosen;
  }
}

export type { Position, RecordedEvent } from './history/follow.js';
