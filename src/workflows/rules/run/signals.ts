// Signals can be typed by hand in Temporal's CLI and UI, so no payload is trusted to have its shape.

import { MAX_STEERING_BYTES } from '../../../schema/limits.js';
import { MAX_INBOX_BYTES } from '../conversation/context.js';
import { fingerprint } from '../fingerprint.js';
import { head, headBytes, jsonBytes } from '../text.js';
import type { Consent } from './privacy.js';
import { addNotice, type RunState } from './state.js';

const MAX_REASON_CHARS = 2000;
const MAX_DESTINATION_CHARS = 300;
const KEPT_KEYS = 100;

const isObject = (payload: unknown): payload is object => typeof payload === 'object' && payload !== null;

/** A field of a payload, or the payload itself if it is bare. */
export function textField(payload: unknown, name: string): string | undefined {
  const value = isObject(payload) ? Reflect.get(payload, name) : payload;
  return typeof value === 'string' || typeof value === 'number' ? String(value).toWellFormed().trim() : undefined;
}

/** What an `approve` or `deny` signal says. One that names no call means the only call that waits. */
export function decisionIn(payload: unknown, waiting: string[] = []) {
  const namesNoCall = isObject(payload)
    ? Object.keys(payload).every((key) => key === 'reason' || key === 'always')
    : (payload ?? null) === null;
  return {
    call: namesNoCall && waiting.length === 1 ? waiting[0] : textField(payload, 'call'),
    reason: isObject(payload) ? head(textField(payload, 'reason') ?? '', MAX_REASON_CHARS) : '',
    always: Object(payload).always === true,
  };
}

export function consentIn(payload: unknown): Consent {
  const { allow, unattended } = Object(payload);
  const isDestination = typeof allow === 'string' && allow.length <= MAX_DESTINATION_CHARS;
  return { allowed: isDestination ? [allow] : [], unattended: unattended === true };
}

export const inboxHasRoom = ({ controls }: RunState, text: string) =>
  jsonBytes([controls.inbox, text]) <= MAX_INBOX_BYTES;

/** Notes an order's key, and says whether the order is new. One without a key always is. */
export function takeKey(state: Pick<RunState, 'orderKeys'>, key: unknown): boolean {
  if (typeof key !== 'string') return true;
  if (hasKey(state, key)) return false;
  state.orderKeys = [...(state.orderKeys ?? []), fingerprint(key)].slice(-KEPT_KEYS);
  return true;
}

export const hasKey = (state: Pick<RunState, 'orderKeys'> | undefined, key: string | undefined) =>
  key !== undefined && (state?.orderKeys ?? []).includes(fingerprint(key));

export function receiveSteering(state: RunState, payload: unknown): void {
  if (!takeKey(state, Object(payload).orderKey)) return;
  const text = textField(payload, 'text');
  if (!text) {
    addNotice(state, 'A steer signal with no text was ignored.');
  } else if (!inboxHasRoom(state, text)) {
    addNotice(state, `Steering was refused, because over ${MAX_INBOX_BYTES} bytes of it would have been waiting.`);
  } else {
    const kept = headBytes(text, MAX_STEERING_BYTES);
    if (kept !== text) addNotice(state, `Steering was cut to its first ${MAX_STEERING_BYTES} bytes.`);
    state.controls.inbox.push(kept);
  }
}

/** Stores steering that a reset dropped, unless the run has it already. */
export function restoreSteering(state: RunState, texts: string[]): void {
  const held = new Set([...state.steering, ...state.controls.inbox]);
  for (const text of new Set(texts)) if (!held.has(text)) receiveSteering(state, text);
}
