// `dogged/client`: start, watch and steer runs. It loads no worker code.
export { type ConnectOptions, connect, type Dogged, type StartOptions } from './client/dogged.js';
export type { ExtendOptions, ForkOptions, RunHandle } from './client/run-handle.js';
export { DoggedError } from './core/errors.js';
export type { Note } from './core/memory.js';
export type { Effort, PriceTable } from './core/models.js';
export type { Duration, RunInput, RunOptions } from './core/options.js';
export type {
  Budget,
  Citation,
  PendingApproval,
  Report,
  RunEvent,
  RunResult,
  RunStatus,
  RunSummary,
  Status,
  Step,
  StepCall,
} from './core/result.js';
export type { FollowOptions } from './history/follow.js';
export type { ListOptions } from './history/list.js';
export { renderReport } from './report/index.js';
