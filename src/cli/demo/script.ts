// The demo's stand-in for a model. Its moves are fixed; every fact and quote comes from what the tools return.
import type { MessageReply, ToolResult, Turn } from '../../testing/types.js';

export const QUESTION = 'How soon does dogged notice a dead worker, and how often does a live one send a heartbeat?';

/** The step during which the worker is killed. */
export const FATAL_STEP = 3;

const TIMEOUT = 'const HEARTBEAT_TIMEOUT_MS = ';
const BEATS = 'const BEATS_PER_TIMEOUT = ';

/** The line of a result that gives a setting. */
function settingIn(result: ToolResult | undefined, name: string) {
  const [words, value] = new RegExp(`${name}(\\d+)`).exec(result?.text ?? '') ?? [];
  if (!result || !value) throw new Error(`The demo did not find "${name}" in: ${result?.text}`);
  return { value, cite: `<cite src="${result.source}">${words}</cite>` };
}

function readAround(match: ToolResult | undefined) {
  const [, path, line] = /(\S+):(\d+):/.exec(match?.text ?? '') ?? [];
  return { tool: 'read_file', args: { path, offset: Math.max(1, Number(line) - 1), limit: 2 } };
}

export function demoReply({ depth, allResults }: Turn): MessageReply {
  const [timeoutMatch, beatsMatch, timeoutLines, quotient] = allResults;
  if (depth === 0) {
    return {
      text: 'I will look for the heartbeat settings in the code.',
      calls: [
        { tool: 'grep', args: { pattern: `^${TIMEOUT}`, path: 'workflows' } },
        { tool: 'grep', args: { pattern: `^${BEATS}`, path: 'activities/heartbeat.js' } },
      ],
    };
  }
  if (depth === 1)
    return { text: 'Both are there. I will read the first in place.', calls: [readAround(timeoutMatch)] };

  const timeout = settingIn(timeoutLines, TIMEOUT);
  const beats = settingIn(beatsMatch, BEATS);
  if (depth === 2) {
    return {
      text: 'Now I can divide the time-out by the number of heartbeats.',
      calls: [{ tool: 'calculate', args: { expression: `${timeout.value} / ${beats.value}` } }],
    };
  }
  const interval = quotient?.text.replace(`[${quotient.source}]`, '').trim();
  return {
    text:
      `It notices after ${timeout.value} ms of silence: ${timeout.cite}. ` +
      `A live worker sends ${beats.value} heartbeats in that time, ${beats.cite}, ` +
      `which is one every ${interval} ms<ref src="${quotient?.source}">${interval}</ref>.`,
  };
}
