// The demo's stand-in for a model. Its moves are fixed; every fact and quote comes from what the tools return.
import type { MessageReply, ToolResult, Turn } from '../../testing/types.js';

export const QUESTION = 'How soon does dogged notice a dead worker, and how many heartbeats has it missed by then?';

/** The step during which the worker is killed. */
export const FATAL_STEP = 3;

const TIMEOUT = 'const HEARTBEAT_TIMEOUT = ';
const INTERVAL = 'maxHeartbeatThrottleInterval: ';

/** The line of a result that gives a setting in seconds. */
function settingIn(result: ToolResult | undefined, name: string) {
  const [words, seconds] = new RegExp(`${name}'(\\d+)s'`).exec(result?.text ?? '') ?? [];
  if (!result || !seconds) throw new Error(`The demo did not find "${name}" in: ${result?.text}`);
  return { seconds, cite: `<cite src="${result.source}">${words}</cite>` };
}

function readAround(match: ToolResult | undefined) {
  const [, path, line] = /(\S+):(\d+):/.exec(match?.text ?? '') ?? [];
  return { tool: 'read_file', args: { path, offset: Math.max(1, Number(line) - 1), limit: 2 } };
}

export function demoReply({ depth, allResults }: Turn): MessageReply {
  const [timeoutMatch, intervalMatch, timeoutLines, quotient] = allResults;
  if (depth === 0) {
    return {
      text: 'I will look for the heartbeat settings in the code.',
      calls: [
        { tool: 'grep', args: { pattern: `^${TIMEOUT}`, path: 'workflows' } },
        { tool: 'grep', args: { pattern: INTERVAL, path: 'worker.js' } },
      ],
    };
  }
  if (depth === 1)
    return { text: 'Both are there. I will read the first in place.', calls: [readAround(timeoutMatch)] };

  const timeout = settingIn(timeoutLines, TIMEOUT);
  const interval = settingIn(intervalMatch, INTERVAL);
  if (depth === 2) {
    return {
      text: 'Now I can divide the time-out by the time between heartbeats.',
      calls: [{ tool: 'calculate', args: { expression: `${timeout.seconds} / ${interval.seconds}` } }],
    };
  }
  const missed = quotient?.text.replace(`[${quotient.source}]`, '').trim();
  return {
    text:
      `It notices after ${timeout.seconds} s of silence: ${timeout.cite}; ` +
      `a worker sends a heartbeat every ${interval.seconds} s, ${interval.cite}, so ${missed} have been missed by then.`,
  };
}
