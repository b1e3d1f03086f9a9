// What `dogged worker` writes to standard error: lines of text, or with --json one JSON object a line.
import { describeRunEntry } from '../platform/monitoring/index.js';
import type { RunLogEntry } from '../workflows/rules/run/log.js';
import { toJson } from '../workflows/rules/text.js';
import { say } from './terminal/output.js';

export interface WorkerLog {
  /** About the worker itself. */
  notice(message: string): void;
  problem(level: string, message: string): void;
  run(entry: RunLogEntry): void;
}

const now = () => new Date().toISOString();
const sayJson = (level: string, fields: object) => say(toJson({ time: now(), level, ...fields }));

export const TEXT_LOG: WorkerLog = {
  notice: say,
  problem: (level, message) => say(`${now()} ${level}: ${message}`),
  run: (entry) => say(`${now()} info: ${describeRunEntry(entry)}`),
};

export const JSON_LOG: WorkerLog = {
  notice: (message) => sayJson('info', { message }),
  problem: (level, message) => sayJson(level, { message }),
  run: (entry) => sayJson('info', entry),
};
