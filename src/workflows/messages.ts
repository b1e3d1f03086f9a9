// The signals and the query of the `research` workflow, for any Temporal client.

import { defineQuery, defineSignal } from '@temporalio/workflow';
import type { Decision } from './rules/run/protocol.js';
import { CONVERSATION_QUERY, type ConversationSlice, SIGNALS } from './rules/run/protocol.js';

export const steerSignal = defineSignal<[string | { text: string }]>(SIGNALS.steer);
export const pauseSignal = defineSignal(SIGNALS.pause);
export const resumeSignal = defineSignal(SIGNALS.resume);
export const wrapUpSignal = defineSignal(SIGNALS.wrapUp);
export const cancelSignal = defineSignal(SIGNALS.cancel);
export const approveSignal = defineSignal<[(string | Decision)?]>(SIGNALS.approve);
export const denySignal = defineSignal<[(string | Decision)?]>(SIGNALS.deny);

/** The messages of the current context window, from one index up to another. From 0, the run's set-up too. */
export const conversationQuery = defineQuery<ConversationSlice, [from: number, to: number]>(CONVERSATION_QUERY);

export type { Decision };
