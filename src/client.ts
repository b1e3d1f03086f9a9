// `dogged/client`: start, watch and steer runs. It loads no worker code.

export { renderDocx, renderReport } from './report/index.js';
export { type ConnectOptions, connect, type Dogged, type StartOptions } from './runs/dogged.js';
export type { FollowOptions } from './runs/history/follow.js';
export type { ListOptions } from './runs/history/list.js';
export type { ExtendOptions, ForkOptions, RunHandle } from './runs/run-handle.js';
export type { ScheduleOptions } from './runs/schedule-options.js';
export type { Schedule, Schedules } from './runs/schedules.js';
export { DoggedError } from './schema/errors.js';
export type { Effort, PriceTable, ProviderName } from './schema/model.js';
export type { Duration, RunInput, RunOptions } from './schema/options.js';
export type { SourcePassage } from './schema/passage.js';
export type {
  Report,
  RunEvent,
  SourceRead,
  Spending,
  Step,
  StepCall,
  SubAgentReport,
  ToldMessage,
} from './schema/report.js';
export type {
  Budget,
  Citation,
  Coverage,
  PendingApproval,
  Review,
  RunResult,
  RunStatus,
  RunSummary,
  Statement,
  Status,
  Withheld,
} from './schema/result.js';
export type { Tags } from './schema/tags.js';
export type { Note } from './workflows/rules/run/memory.js';
export type { Notification } from './workflows/rules/run/notification.js';
