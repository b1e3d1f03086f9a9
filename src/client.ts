// `dogged/client`: start, watch and steer runs. It loads no worker code.

export { renderDocx, renderReport, renderXlsx } from './report/index.js';
export { type ConnectOptions, connect, type Dogged, type StartOptions, type SurveyOptions } from './runs/dogged.js';
export type { FollowOptions } from './runs/history/follow.js';
export type { RunHandle } from './runs/run-handle.js';
export type { ScheduleOptions, SurveyScheduleOptions } from './runs/schedule-options.js';
export type { Schedule, Schedules } from './runs/schedules.js';
export type { Chart } from './schema/chart.js';
export type { Citation, SourcePassage, Statement } from './schema/citation.js';
export { DoggedError } from './schema/errors.js';
export type { Duration } from './schema/fields.js';
export type { Effort, ProviderName } from './schema/model.js';
export type { Review, Status } from './schema/names.js';
export type { ExtendOptions, ForkOptions, ListOptions, PriceTable, RunInput, RunOptions } from './schema/options.js';
export type {
  QueryResult,
  Report,
  RunEvent,
  SourceRead,
  Spending,
  Step,
  StepCall,
  SubAgentReport,
  ToldMessage,
} from './schema/report.js';
export type { Budget, Coverage, PendingApproval, RunResult, RunStatus, RunSummary, Withheld } from './schema/result.js';
export type {
  ColumnInput,
  Survey,
  SurveyCell,
  SurveyColumn,
  SurveyEstimate,
  SurveyExtension,
  SurveyInput,
  SurveyProgress,
  SurveyRow,
} from './schema/survey.js';
export type { Tags } from './schema/tags.js';
export type { Note } from './workflows/rules/run/memory.js';
export type { Notification } from './workflows/rules/run/notification.js';
