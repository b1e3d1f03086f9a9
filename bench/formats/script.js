// A scripted model that cites one passage of each file. It knows nothing of the files, so it first looks into each
// for some words, then searches the whole folder for them, reads the line that the search gives, and quotes it.
const QUERY_WORDS = 12;
const QUOTE_WORDS = 12;

const wordsOf = (text) => text.match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
const isContent = (line) => !/^(---|\[margin\])|\[…\]|\]\(|[<>]/.test(line);
const richest = (lines) =>
  lines.filter(({ text }) => isContent(text)).toSorted((a, b) => wordsOf(b.text).length - wordsOf(a.text).length)[0];

/** The lines of a result that start with `prefix` and a number. */
function numberedLines({ text }, prefix = '') {
  return text.split('\n').flatMap((line) => {
    const found = line.startsWith(prefix) && /^(\d+)[\t:](.*\S.*)$/.exec(line.slice(prefix.length));
    return found ? { number: Number(found[1]), text: found[2] } : [];
  });
}

/** Each takes the result of the last call for a file, and gives the next call, its citation, or nothing on failure. */
const STAGES = [
  { name: 'start', next: (path) => ({ tool: 'read_file', args: { path, limit: 60 } }) },
  {
    name: 'first reading',
    next(_path, result) {
      const query = wordsOf(richest(numberedLines(result))?.text ?? '').slice(0, QUERY_WORDS);
      return query.length > 0 && { tool: 'search_files', args: { query: query.join(' '), limit: 5 } };
    },
  },
  {
    name: 'search',
    next(path, result) {
      const hits = numberedLines(result, `${path}:`);
      const hit = richest(hits) ?? hits[0];
      return hit && { tool: 'read_file', args: { path, offset: hit.number, limit: 1 } };
    },
  },
  {
    name: 'reading the hit',
    next(_path, result) {
      const quote = numberedLines(result)[0]?.text.trim().split(' ').slice(0, QUOTE_WORDS).join(' ');
      return quote && { source: result.source, quote };
    },
  },
];

/** `outcomes` gets, by path, the `source` label that is cited or the `problem` that stopped it. */
export function citeEach(paths) {
  const outcomes = new Map();
  const replies = [];
  let open = paths;

  function reply({ depth, results }) {
    const { name, next } = STAGES[depth];
    const moves = open.flatMap((path, index) => {
      const result = results[index];
      const move = !result?.isError && next(path, result);
      const shown = result?.text.replace(/\s+/g, ' ').slice(0, 200);
      if (!move) outcomes.set(path, { problem: result.isError ? shown : `${name} gave no passage of it: ${shown}` });
      return move ? { path, move } : [];
    });
    open = moves.map(({ path }) => path);
    if (moves[0]?.move.tool) return { calls: moves.map(({ move }) => move) };
    for (const { path, move } of moves) outcomes.set(path, move);
    const items = moves.map(({ move }) => `- It has a passage.<ref src="${move.source}">${move.quote}</ref>`);
    return items.join('\n') || 'Nothing could be read.';
  }

  // A repair turn gets the same answer again.
  function script(turn) {
    replies[turn.depth] ??= typeof replies.at(-1) === 'string' ? replies.at(-1) : reply(turn);
    return replies[turn.depth];
  }
  return { script, outcomes };
}
