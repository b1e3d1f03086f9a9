// Which reply a request gets. Runs are reviewed by default, and a script about something else should not have to know.

import type { Reply, Script, Turn } from './types.js';

export type Player = () => Reply | undefined | Promise<Reply>;

const VERDICT = /^\W*\d+\W+(?:supported|partly|unsupported|contradicted)\b/i;
/** As in `kind === 'review'`, `{ review: ... }[kind]` or `startsWith('REVIEW:')`. */
const NAMES_REVIEW = /(['"`])review\1|[{,]\s*review\s*:|REVIEW:/;

const isVerdict = (reply: Reply) =>
  VERDICT.test(typeof reply === 'string' ? reply : ('text' in reply && reply.text) || '');
const isFailure = (reply?: Reply) =>
  typeof reply === 'object' && ['status', 'fault', 'stopReason'].some((key) => key in reply);

export const supportAll = ({ userText }: Turn) =>
  [...userText.matchAll(/^\{"n":(\d+)/gm)].map(([, n]) => `${n}: supported`).join('\n');

/** Gives what plays a turn's reply, or nothing for a review that is not the script's. No script is tried out: it may count its calls. */
export function scriptReader(script: Script, scriptReviews?: boolean): (turn: Turn) => Player | undefined {
  const used = new Set<number>();
  let next = 0;
  return (turn) => {
    const isReview = turn.kind === 'review' && !scriptReviews;
    if (isReview && scriptReviews === false) return undefined;
    const wasAsked = !turn.userText.startsWith('REVIEW: This is a routine check.');
    if (!Array.isArray(script)) {
      if (!isReview) return () => script(turn);
      if (!wasAsked && !NAMES_REVIEW.test(String(script))) return undefined;
      // A script that calls a tool where there is none took the review for a step.
      return async () => {
        const reply = await script(turn);
        return typeof reply === 'object' && 'calls' in reply ? supportAll(turn) : reply;
      };
    }
    while (used.has(next)) next++;
    // A verdict may stand after the repair and the output, which the review now comes before.
    const takesNext = !isReview || (wasAsked && isFailure(script[next]));
    const at = takesNext ? next : script.findIndex((reply, index) => !used.has(index) && isVerdict(reply));
    if (at < 0) return undefined;
    used.add(at);
    return () => script[at];
  };
}
