/**
 * Where each phrase first occurs in `text`, or -1. One pass finds them all (Aho-Corasick), because a search
 * for each of 500 quotes through repetitive text would outlast a workflow task.
 */
export function findPhrases(phrases: string[][], text: string[]): number[] {
  const ids = new Map<string, number>();
  const edges = new Map<number, number>();
  const fallbacks = [0];
  const maxStates = phrases.reduce((sum, phrase) => sum + phrase.length, 1);

  function advance(from: number, id: number): number {
    for (let state = from; ; state = fallbacks[state] ?? 0) {
      const next = edges.get(id * maxStates + state);
      if (next !== undefined || state === 0) return next ?? 0;
    }
  }

  // The trie grows a level at a time, so that a state's fallback always exists before it does.
  const cursors = phrases.map((phrase) => ({ phrase, state: 0 }));
  let growing = cursors;
  for (let depth = 0; growing.length; depth++) {
    growing = growing.filter(({ phrase }) => depth < phrase.length);
    for (const cursor of growing) {
      const token = cursor.phrase[depth] ?? '';
      const id = ids.get(token) ?? ids.size;
      ids.set(token, id);
      const edge = id * maxStates + cursor.state;
      if (!edges.has(edge)) {
        fallbacks.push(depth ? advance(fallbacks[cursor.state] ?? 0, id) : 0);
        edges.set(edge, fallbacks.length - 1);
      }
      cursor.state = edges.get(edge) ?? 0;
    }
  }

  const never = text.length + 1;
  const firstEnds = fallbacks.map(() => never);
  const reach = (state: number, end: number) => {
    if (end < (firstEnds[state] ?? never)) firstEnds[state] = end;
  };
  let state = 0;
  text.forEach((token, index) => {
    const id = ids.get(token);
    state = id === undefined ? 0 : advance(state, id);
    reach(state, index + 1);
  });
  for (let longer = fallbacks.length - 1; longer > 0; longer--)
    reach(fallbacks[longer] ?? 0, firstEnds[longer] ?? never);

  return cursors.map((cursor) => {
    const end = firstEnds[cursor.state] ?? never;
    return end === never ? -1 : end - cursor.phrase.length;
  });
}
