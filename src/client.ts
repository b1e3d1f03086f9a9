// `dogged/client`: start, watch and steer runs. It loads no worker code.

export type { Effort, PriceTable, ProviderName } from './core/budget/models.js';
export { DoggedError } from './core/errors.js';
export type { Note } from './core/run/memory.js';
export type { Notification } from './core/run/notification.js';
export type { Duration, RunInput, RunOptions } from './core/run/options.js';
export type { SourcePassage } from './core/run/passage.js';
export type {
  Report,
  RunEvent,
  SourceRead,
  Spending,
  Step,
  StepCall,
  SubAgentReport,
  ToldMessage,
} from './core/run/report.js';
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
} from './core/run/result.js';
export type { Tags } from './core/run/tags.js';
export type { FollowOptions } from './history/follow.js';
export type { ListOptions } from './history/list.js';
export { renderDocx, renderReport } from './report/index.js';
export { type ConnectOptions, connect, type Dogged, type StartOptions } from './runs/dogged.js';
export type { ExtendOptions, ForkOptions, RunHandle } from './runs/run-handle.js';
export type { ScheduleOptions } from './runs/schedule-options.js';
export type { Schedule, Schedules } from './runs/schedules.js';
