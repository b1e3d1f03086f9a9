/** A control word such as `\fs24`, or a control symbol such as `\*`. */
export interface Control {
  word: string;
  value?: number;
}

/** A string holds bytes, one to a character, in the code page of the font that is in force. */
export type Group = (Group | Control | string)[];

const TOKEN = /\\([a-z]+)(-?\d+)? ?|\\'([\da-f]{2})|\\([^a-z])|([{}])|([^\\{}\r\n]+)|[\r\n]+/iy;

export const isControl = (node: Group[number] | undefined): node is Control =>
  typeof node === 'object' && !Array.isArray(node);

/** The word that says what a group holds, such as `footnote`. */
export function destination(group: Group): string {
  const [first, second] = group;
  const control = isControl(first) && first.word === '*' ? second : first;
  return isControl(control) ? control.word : '';
}

export function subgroups(group: Group, name?: string): Group[] {
  return group.filter((node): node is Group => Array.isArray(node) && (!name || destination(node) === name));
}

export function controlValue(group: Group, word: string): number | undefined {
  return group.filter(isControl).find((control) => control.word === word)?.value;
}

export function parseRtf(bytes: Uint8Array): Group {
  const source = Buffer.from(bytes).toString('latin1');
  const open: Group[] = [];
  let group: Group = [];
  TOKEN.lastIndex = Math.max(0, source.indexOf('{'));
  for (let token = TOKEN.exec(source); token; token = TOKEN.exec(source)) {
    const [, word, value, hex, symbol, brace, plain] = token;
    const text = plain ?? (hex ? String.fromCharCode(Number.parseInt(hex, 16)) : symbol?.match(/[\\{}]/)?.[0]);
    const last = group.at(-1);
    if (text && typeof last === 'string') group[group.length - 1] = last + text;
    else if (text) group.push(text);
    else if (word === 'bin') TOKEN.lastIndex += Math.max(0, Number(value ?? 0));
    else if (word) group.push({ word, value: value === undefined ? undefined : Number(value) });
    else if (symbol) group.push({ word: /[\r\n]/.test(symbol) ? 'par' : symbol });
    else if (brace === '{') {
      open.push(group);
      group = [];
    } else if (brace) {
      const finished = group;
      if (open.length === 1) return finished;
      group = open.pop() ?? [];
      group.push(finished);
    }
  }
  throw new Error('it is cut short');
}
