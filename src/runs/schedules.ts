import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Client,
  NamespaceNotFoundError,
  ScheduleAlreadyRunning,
  type ScheduleDescription,
  ScheduleNotFoundError,
  ServiceError,
} from '@temporalio/client';
import pLimit from 'p-limit';
import { DoggedError } from '../schema/errors.js';
import type { RunInput } from '../schema/options.js';
import type { Budget } from '../schema/result.js';
import { ZONE_RULE } from '../schema/schedule.js';
import type { SurveyInput } from '../schema/survey.js';
import { workflowStartOptions } from '../workflows/rules/run/progress.js';
import { WORKFLOW_TYPE } from '../workflows/rules/run/protocol.js';
import { RUN_TYPES, SURVEY_TYPE } from '../workflows/rules/survey/protocol.js';
import { surveyTitle } from '../workflows/rules/survey/tally.js';
import { oneLine } from '../workflows/rules/text.js';
import { undecodable } from './history/events.js';
import { identityOf } from './launch.js';
import type { RunHandle } from './run-handle.js';
import {
  badCron,
  parseName,
  parseSchedule,
  type ScheduleOptions,
  type SurveyScheduleOptions,
  temporalExpressions,
} from './schedule-options.js';
import { requestedBudget } from './setup/first-state.js';

export interface Schedule {
  name: string;
  cron: string;
  timezone: string;
  taskQueue: string;
  question: string;
  /** What each run is started with, besides the question. */
  options: Omit<RunInput, 'question'> & Partial<Omit<SurveyInput, 'question'>>;
  /** The ceilings of each run. */
  budget: Budget;
  /** It was paused in Temporal. */
  paused: boolean;
  /** The next few times, in ISO form. */
  next: string[];
  /** The ids of its latest runs, oldest first. */
  recent: string[];
  /** The run that is open. While there is one, no other starts. */
  running: string | null;
  /** How many times have been skipped for that reason, or were missed. */
  skipped: number;
}

/** Of all the times that pass while a run is open or the server is down, at most one starts a run. */
const POLICIES = { overlap: 'SKIP', catchupWindow: '7 days' } as const;
const READS_AT_ONCE = 8;
const START_LIMIT_MS = 30_000;
const POLL_MS = 250;

function scheduleIn({ scheduleId, spec, action, state, info }: ScheduleDescription): Schedule {
  const { question = '', ...options }: Partial<RunInput> = Object(action.args?.[0]);
  const calendars = (spec.calendars ?? []).map(({ comment }) => comment || '(set in Temporal)');
  const intervals = (spec.intervals ?? []).map(({ every }) => `@every ${describeInterval(every / 1000)}`);
  return {
    name: scheduleId,
    cron: [...new Set(calendars), ...intervals].join(', '),
    timezone: spec.timezone || 'UTC',
    taskQueue: action.taskQueue,
    question: action.workflowType === SURVEY_TYPE ? surveyTitle(Object(action.args?.[0])) : question,
    options,
    budget: requestedBudget(options),
    paused: state.paused,
    next: state.paused ? [] : info.nextActionTimes.map((time) => time.toISOString()),
    recent: info.recentActions.map(({ action }) => action.workflow.workflowId),
    running: info.runningActions[0]?.workflow.workflowId ?? null,
    skipped: info.numActionsSkippedOverlap + info.numActionsMissedCatchupWindow,
  };
}

function describeInterval(seconds: number): string {
  const [unit, size] = Object.entries({ h: 3600, m: 60 }).find(([, size]) => seconds % size === 0) ?? ['s', 1];
  return `${seconds / size}${unit}`;
}

/** Questions that Temporal asks again at set times. */
export class Schedules {
  /** @internal */
  constructor(
    private readonly client: Client,
    private readonly taskQueue: string,
    private readonly handleOf: (id: string) => RunHandle,
  ) {}

  async add(options: ScheduleOptions | SurveyScheduleOptions): Promise<Schedule> {
    const { name, cron, timezone, input } = await parseSchedule(options);
    // Each run fills in its own start time.
    const start = workflowStartOptions(identityOf(input, ''));
    const { taskQueue } = this;
    const handle = await this.client.schedule
      .create({
        scheduleId: name,
        // Temporal compiles the expression, and keeps only its comment as text.
        spec: { cronExpressions: temporalExpressions(cron).map((each) => `${each} # ${cron}`), timezone },
        action: {
          ...start,
          type: 'startWorkflow',
          workflowType: 'columns' in input ? SURVEY_TYPE : WORKFLOW_TYPE,
          workflowId: name,
          taskQueue,
          args: [input],
        },
        policies: POLICIES,
      })
      .catch((error) => {
        if (error instanceof ScheduleAlreadyRunning) {
          throw new DoggedError(
            'wrong_state',
            `A schedule named "${name}" exists. Choose another name, or use \`dogged schedule remove ${name}\`.`,
          );
        }
        if (error?.name !== 'TypeError') throw error;
        if (/time zone/i.test(error.message)) throw new DoggedError('usage', `\`timezone\` ${ZONE_RULE}.`);
        throw badCron(cron, `is not valid: ${oneLine(error.message, 200)}`);
      });
    const schedule = await this.get(name);
    if (schedule.next.length > 0) return schedule;
    await handle.delete();
    throw badCron(cron, 'matches no time to come');
  }

  async get(name: string): Promise<Schedule> {
    return scheduleIn(await this.describe(name));
  }

  /** The namespace's schedules of runs, by name. Those under another codec or key are left out. */
  async list(): Promise<Schedule[]> {
    const names = await this.names();
    const limit = pLimit(READS_AT_ONCE);
    const unlessUndecodable = (error: unknown) => (error instanceof DoggedError ? undefined : Promise.reject(error));
    const found = await Promise.all(names.map((name) => limit(() => this.find(name).catch(unlessUndecodable))));
    return found.flatMap((description) => (description ? scheduleIn(description) : []));
  }

  /** Starts a run now, unless the last one is still open. */
  async run(name: string): Promise<RunHandle> {
    const before = await this.describe(name);
    // Two runs that are due in the same second would have the same id.
    const sinceLast = Date.now() - (before.info.recentActions.at(-1)?.takenAt.getTime() ?? 0);
    await sleep(Math.min(1000, Math.max(0, 1000 - sinceLast)));
    await this.client.schedule.getHandle(before.scheduleId).trigger(POLICIES.overlap);
    for (const deadline = Date.now() + START_LIMIT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
      const { info } = await this.describe(name);
      const latest = info.recentActions.at(-1)?.action.workflow.workflowId;
      if (latest && info.numActionsTaken > before.info.numActionsTaken) return this.handleOf(latest);
      if (info.numActionsSkippedOverlap > before.info.numActionsSkippedOverlap) {
        throw new DoggedError(
          'wrong_state',
          `The last run of "${name}" is still open, so no other was started. See \`dogged status ${latest}\`.`,
        );
      }
    }
    throw new DoggedError(
      'unavailable',
      `Temporal has yet to start the run of "${name}". \`dogged list\` will show it.`,
    );
  }

  /** Its runs stay, and one that is open goes on. */
  async remove(name: string): Promise<Schedule> {
    const schedule = await this.get(name);
    await this.client.schedule.getHandle(schedule.name).delete();
    return schedule;
  }

  private async names(): Promise<string[]> {
    const names: string[] = [];
    const request = { namespace: this.client.options.namespace };
    let nextPageToken: Uint8Array | undefined;
    do {
      // The SDK's own list decodes each memo, and would fail on another application's.
      const page = await this.client.workflowService.listSchedules({ ...request, nextPageToken });
      const ours = page.schedules.filter(({ info }) => RUN_TYPES.includes(info?.workflowType?.name ?? WORKFLOW_TYPE));
      names.push(...ours.map(({ scheduleId }) => scheduleId ?? ''));
      nextPageToken = page.nextPageToken;
    } while (nextPageToken.length > 0);
    return names.sort();
  }

  /** Nothing for a schedule that is gone, or that starts some other workflow. */
  private async find(name: string): Promise<ScheduleDescription | undefined> {
    try {
      const description = await this.client.schedule.getHandle(name).describe();
      return RUN_TYPES.includes(description.action.workflowType) ? description : undefined;
    } catch (error) {
      if (error instanceof ScheduleNotFoundError) return undefined;
      throw error instanceof ServiceError || error instanceof NamespaceNotFoundError ? error : undecodable(name, error);
    }
  }

  private async describe(name: string): Promise<ScheduleDescription> {
    const description = await this.find(parseName(name));
    if (description) return description;
    throw new DoggedError('not_found', `There is no schedule "${name}". \`dogged schedule list\` shows the schedules.`);
  }
}
