// Keeps a run's coverage as its results come in, and shows it to the model. Only a run that recorded its root does.

import type { Coverage } from '../../../schema/result.js';
import type { Seen } from '../../../schema/tool-output.js';
import { sourcesOf } from '../conversation/conversation.js';
import type { Call, ResultBlock } from '../conversation/messages.js';
import type { ToolOutcome } from '../run/protocol.js';
import type { RunState, ToolSpec } from '../run/state.js';
import { addSeen, countSeen, describeSeen, FAILED, marked, seenIn } from './seen.js';
import { IGNORED, NOT_READY } from './unread.js';

export function coverageSoFar({ setup: { root }, seen = {} }: RunState): Coverage {
  return { ...countSeen(seen, root?.files ?? 0), ...(root?.atLeast && { atLeast: true }) };
}

/** Empty where there is nothing to cover. */
export const coverageNote = (state: RunState) => (state.setup.root?.files ? describeSeen(coverageSoFar(state)) : '');

/** What an outcome adds to the coverage that its origin does not tell. */
export function seenBeside(
  state: RunState,
  call: Call,
  spec: ToolSpec | undefined,
  outcome: ToolOutcome,
): Seen | undefined {
  if (!state.setup.root) return undefined;
  let failed: unknown[] = [];
  if (!('error' in outcome) && spec?.usesRoot) {
    failed = (outcome.unread ?? []).flatMap(({ source, reason }) =>
      reason === IGNORED || reason === NOT_READY ? [] : source,
    );
  } else if (
    'error' in outcome &&
    spec?.reads === 'path' &&
    !('passing' in outcome) &&
    !outcome.error.startsWith('not run')
  ) {
    failed = [Reflect.get(Object(call.args), 'path')];
  }
  const paths = failed.flatMap((path) => (typeof path === 'string' ? path.replace(/^\.\//, '') : []));
  const fresh = Object.entries(marked(paths, FAILED)).filter(([key]) => state.seen?.[key] === undefined);
  const seen = { ...Object.fromEntries(fresh), ...('error' in outcome ? {} : outcome.seen) };
  return Object.keys(seen).length > 0 ? seen : undefined;
}

export function recordSeen(state: RunState, results: ResultBlock[]): void {
  if (!state.setup.root) return;
  const more = results.flatMap((block) => {
    const sources = sourcesOf({ messages: [{ role: 'user', content: [block] }] });
    const wasCut = (text: string) => text.length > (block.meta.source?.chars ?? 0);
    return [block.meta.seen ?? {}, ...sources.map(({ origin, text }) => seenIn(origin, text, wasCut(text)))];
  });
  state.seen = addSeen(state.seen ?? {}, more);
}
