export interface Stretch {
  kind: 'prose' | 'span' | 'block';
  text: string;
}

const FENCE = /^[ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}(?!`)(?=[^`]*$)|~{3,})(.*)$/s;

/** Cuts Markdown into prose, code spans and fenced blocks, in linear time. The stretches join up to the input. */
export function splitCode(markdown: string): Stretch[] {
  const stretches: Stretch[] = [];
  let fence = '';
  let block = '';
  for (const line of markdown.split(/(?<=\n)/)) {
    const [, marks = '', rest = ''] = FENCE.exec(line) ?? [];
    if (!fence && !marks) {
      for (const stretch of splitSpans(line)) stretches.push(stretch);
      continue;
    }
    block += line;
    if (!fence) fence = marks;
    else if (marks.startsWith(fence) && !rest.trim()) {
      stretches.push({ kind: 'block', text: block });
      fence = block = '';
    }
  }
  if (block) stretches.push({ kind: 'block', text: block });
  return stretches;
}

/** Cuts one line into prose and code spans. */
export function splitSpans(line: string): Stretch[] {
  if (!line.includes('`')) return [{ kind: 'prose', text: line }];
  const runs = [...line.matchAll(/`+/g)];
  const closers = new Map<number, number | undefined>();
  const nextOfLength = new Map<number, number>();
  for (const run of runs.toReversed()) {
    closers.set(run.index, nextOfLength.get(run[0].length));
    nextOfLength.set(run[0].length, run.index);
  }
  const stretches: Stretch[] = [];
  let done = 0;
  for (const run of runs) {
    const closer = closers.get(run.index);
    if (run.index < done || closer === undefined || line[run.index - 1] === '\\') continue;
    stretches.push({ kind: 'prose', text: line.slice(done, run.index) });
    done = closer + run[0].length;
    stretches.push({ kind: 'span', text: line.slice(run.index, done) });
  }
  stretches.push({ kind: 'prose', text: line.slice(done) });
  return stretches;
}
