// The signals and the query of the `research` workflow, for any Temporal client.
import { defineQuery, defineSignal } from '@temporalio/workflow';
import { CONVERSATION_QUERY, type ConversationSlice, SIGNALS } from '../core/run/protocol.js';

/** Without `call`, it means the only call that waits. */
export interface Decision {
  call?: string;
  /** Tells the model why a call was denied. */
  reason?: string;
  /** With `approve`, in a private run: also allows that host, or searching, for the rest of the run. */
  always?: boolean;
}

export const steerSignal = defineSignal<[string | { text: string }]>(SIGNALS.steer);
export const pauseSignal = defineSignal(SIGNALS.pause);
export const resumeSignal = defineSignal(SIGNALS.resume);
export const wrapUpSignal = defineSignal(SIGNALS.wrapUp);
export const cancelSignal = defineSignal(SIGNALS.cancel);
export const approveSignal = defineSignal<[(string | Decision)?]>(SIGNALS.approve);
export const denySignal = defineSignal<[(string | Decision)?]>(SIGNALS.deny);

/** The messages of the current context window, from one index up to another. From 0, the run's set-up too. */
export const conversationQuery = defineQuery<ConversationSlice, [from: number, to: number]>(CONVERSATION_QUERY);
