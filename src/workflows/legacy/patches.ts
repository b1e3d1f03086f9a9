// Every change that a stored history may predate. Where `isPatched` is false, the workflow does what it did then.
import { patched } from '@temporalio/workflow';

type Patch =
  /** Quotes are checked in an activity. Before: in the workflow, by the frozen checker in this folder. */
  | 'checks-in-activity'
  /** A model call that dies or is cancelled is booked at what is known of it. Before: at its worst case. */
  | 'known-cost-of-lost-calls'
  /** A summary or wrap-up waits out errors, and its reply is checked. Before: request-text.ts in this folder. */
  | 'patient-reports'
  /** A reply that is cut off is asked for again with more room. Before: also with an order to be brief. */
  | 'room-for-replies'
  /** A waiting run continues as new when its history is long. Before: only between steps. */
  | 'continue-while-waiting'
  /** A sub-agent that left no history is charged all its steps. Before: none. */
  | 'steps-of-lost-sub-agents'
  /** A new status is published at once, also as a search attribute, and steps seldom. Before: publish-step.ts here. */
  | 'progress-on-change'
  /** Each wait has a timer that shows it, and a run cancels its timers as it closes. Before: neither. */
  | 'waits-on-timeline';

export const isPatched = (patch: Patch) => patched(patch);
