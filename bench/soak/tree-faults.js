// The model and the tools of one tree: they go wrong now and then, and note what they see.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { API_FAULTS, GATEWAY_FAULTS, TOOL_FAULTS } from './faults.js';
import { isRoot } from './trees.js';

const REPLY_FAULT_SHARE = 0.15;
const TOOL_FAULT_SHARE = 0.15;
const LONGEST_CALL_MS = 1200;
const REPLY_FAULTS = Object.entries({ API: API_FAULTS, Gateway: GATEWAY_FAULTS }).flatMap(([kind, faults]) =>
  Object.entries(faults).map(([name, spoil]) => ({ kind, name, spoil })),
);

export function faultyHooks(dice, { count, hurry }) {
  const dawdle = () => sleep(dice.between(0, LONGEST_CALL_MS), undefined, { signal: hurry }).catch(() => {});
  // A fork's conversation holds the marks of another model's replies.
  const mark = `reply-${randomBytes(4).toString('hex')}-`;
  const seen = { steps: new Set(), lastRequest: '' };
  const faulted = new Set();

  async function onRequest(turn, good) {
    const body = JSON.stringify(turn.request.messages);
    for (const [step] of body.matchAll(new RegExp(`${mark}\\d+;`, 'g'))) seen.steps.add(step);
    if (isRoot(turn) && !turn.signal.aborted) seen.lastRequest = body;
    const reply = good.calls ? { ...good, text: `${good.text} ${mark}${turn.index};` } : good;
    await dawdle();
    // Once for each request, because a run rightly gives up on one that keeps failing.
    const last = JSON.stringify(turn.request.messages.at(-1));
    if (faulted.has(last) || hurry.aborted || turn.signal.aborted || !dice.chance(REPLY_FAULT_SHARE)) return reply;
    faulted.add(last);
    const { kind, name, spoil } = dice.pick(REPLY_FAULTS);
    count(kind, name);
    return spoil(reply);
  }

  async function onTool({ tool }) {
    await dawdle();
    if (hurry.aborted || !dice.chance(TOOL_FAULT_SHARE)) return undefined;
    // Only `probe` has a time limit short enough to wait for.
    const fault = dice.pick(Object.keys(TOOL_FAULTS).filter((name) => tool === 'probe' || name !== 'never returns'));
    count('Tool', fault);
    return { fault };
  }

  return { seen, onRequest, onTool };
}
