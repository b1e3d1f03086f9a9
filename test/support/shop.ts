// The small project that most tests ask about, and the replies that read it.
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export const FILES = {
  'README.md': '# Shop\n\nThe shop takes payments through a single gateway.\n',
  'src/pay.ts':
    'export const MAX_RETRIES = 5;\n\nexport function handlePayment(order) {\n  return charge(order.total);\n}\n',
  'long.txt': Array.from({ length: 4000 }, (_, line) => `Line ${line + 1} of the long file says something.`).join('\n'),
};

export function makeFolder(files) {
  const root = mkdtempSync(join(tmpdir(), 'dogged-root-'));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

export const call = (tool, args) => ({ calls: [{ tool, args }] });

/** Reads a different part of the long file at each step, so that the loop detector has nothing to say. */
export const readOn = (turn, limit = 3) =>
  call('read_file', { path: 'long.txt', offset: 1 + turn.index * limit, limit });
