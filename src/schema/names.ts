// The fixed sets of names. They are apart from the schemas, so that workflows, the page and `help` load no zod.

export const OPEN_STATUSES = ['running', 'paused', 'waiting'] as const;
const CLOSED_STATUSES = ['done', 'exhausted', 'stuck', 'stopped', 'refused', 'cancelled', 'failed'] as const;
export const STATUSES = [...OPEN_STATUSES, ...CLOSED_STATUSES] as const;
export type OpenStatus = (typeof OPEN_STATUSES)[number];
export type ClosedStatus = (typeof CLOSED_STATUSES)[number];
export type Status = OpenStatus | ClosedStatus;

export const isOpen = (status: Status): status is OpenStatus => OPEN_STATUSES.some((open) => open === status);

/** A status, or those that `open` or `closed` stands for. */
export const expandStatus = (name: string): Status[] =>
  STATUSES.filter((status) => [status, isOpen(status) ? 'open' : 'closed'].includes(name.toLowerCase()));

export const PRESETS = ['research', 'code', 'plan', 'deep'] as const;
export type Preset = (typeof PRESETS)[number];

export const REVIEWS = ['supported', 'partly', 'unsupported', 'contradicted'] as const;
export type Review = (typeof REVIEWS)[number];

export const COVERAGE_KINDS = ['whole', 'partial', 'searched', 'unopened', 'unreadable'] as const;
export type CoverageKind = (typeof COVERAGE_KINDS)[number];

export const COLUMN_TYPES = ['text', 'number', 'date', 'boolean', 'choice', 'list'] as const;
export type ColumnType = (typeof COLUMN_TYPES)[number];

export const CELL_CHECKS = ['quoted', 'seen', 'flagged', 'not_found', 'unknown'] as const;
export type CellCheck = (typeof CELL_CHECKS)[number];

export const ROW_STATUSES = ['read', 'partial', 'unreadable', 'not_reached'] as const;
export type RowStatus = (typeof ROW_STATUSES)[number];

export const STEP_KINDS = ['step', 'compaction', 'wrap_up', 'review', 'format'] as const;

export const REPORT_FORMATS = ['md', 'json', 'html', 'docx', 'csv', 'xlsx'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];
export type TextFormat = Exclude<ReportFormat, 'docx' | 'xlsx'>;
