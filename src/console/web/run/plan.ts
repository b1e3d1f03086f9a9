// A plan is part of the model's reply: a list under a short heading that says "Plan".

export interface PlanItem {
  text: string;
  done: boolean;
}

const HEADING = /^[#*_\s]*(?:\p{L}+ ){0,2}plan\b[^.]{0,40}$/iu;
const ITEM = /^ ?(?:\d+[.)]|[-*•])\s+(.*)/;
const DONE = /^\[x\]|[✓✔✅☑]\ufe0f?|[([]done[)\]]|(?:\s[-–—]|:) done\.?$/giu;
const MAX_HEADING_CHARS = 80;

function toItem(line: string): PlanItem {
  const plain = line.replace(/\*\*|`|^\[ \]/g, '').trim();
  const unmarked = plain.replace(DONE, '').replaceAll('~~', '');
  return { text: unmarked.trim(), done: unmarked !== plain };
}

/** The plan in a reply, and the reply without it. */
export function splitPlan(reply: string): { plan?: PlanItem[]; rest: string } {
  const lines = reply.split('\n');
  const nextWithText = (after: number) => lines.findIndex((line, index) => index > after && line.trim() !== '');
  const start = lines.findIndex(
    (line, index) =>
      line.length <= MAX_HEADING_CHARS && HEADING.test(line) && ITEM.test(lines[nextWithText(index)] ?? ''),
  );
  if (start < 0) return { rest: reply };
  const items: string[] = [];
  let end = start + 1;
  for (const line of lines.slice(end)) {
    const item = ITEM.exec(line)?.[1];
    if (item !== undefined) items.push(item);
    else if (/^\s+\S/.test(line)) items.push(`${items.pop()}\n${line.trim()}`);
    else if (line.trim() !== '') break;
    end++;
  }
  return { plan: items.map(toItem), rest: [...lines.slice(0, start), ...lines.slice(end)].join('\n').trim() };
}
