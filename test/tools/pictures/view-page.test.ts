import { expect, test } from '@jest/globals';
import { Root } from '../../../src/tools/files/root.js';
import { viewPageTool } from '../../../src/tools/pictures/tool.js';
import { createPolicy } from '../../../src/tools/web/policy.js';
import { drawPdf, textAt } from '../../support/pdf.js';
import { picture } from '../../support/picture.js';
import { contextWith, folderWith, toolError } from '../support.js';

const KEY = ['AKIA', 'XTRHBNMPKRWEFTHA'].join('');
const FILES = {
  'a.pdf': drawPdf([textAt(72, 300, 'Plain words'), textAt(72, 700, `The key is ${KEY}`)]),
  'screen.png': picture(KEY),
  '.env': 'A=1',
  'notes.txt': 'Text',
};

async function view(args, { reply = 'A line rises.', stopReason = 'end_turn', allowSecrets = false, sent = [] } = {}) {
  const tool = viewPageTool(new Root(folderWith(FILES), allowSecrets), createPolicy());
  const askHelper = async (request) => sent.push(request) && { text: reply, stopReason };
  return tool.call({ question: 'What is it?', ...args }, contextWith({ askHelper }));
}

test.each([
  [{ path: '../a.pdf' }, /outside the root/],
  [{ path: '.env' }, /may hold secrets/],
  [{ path: 'notes.txt' }, /"notes.txt" cannot be shown: it holds no picture/],
  [{ path: 'a.pdf', page: 3 }, /there is no page 3: it has 2 pages/],
  [{ path: 'a.pdf', part: [50, 0, 20, 100] }, /the part to show is empty/],
  [{}, /exactly one of path and url/],
  [{ path: 'a.pdf', page: 2, part: [0, 0, 10, 10] }, /shows a key, token or password/],
  [{ path: 'screen.png' }, /shows a key, token or password/],
])('%j is refused before anything is sent', async (args, why) => {
  const sent = [];
  await expect(view(args, { sent })).rejects.toMatchObject(toolError(why));
  expect(sent).toEqual([]);
});

test('a worker that allows secrets shows them', async () => {
  expect((await view({ path: 'a.pdf', page: 2 }, { allowSecrets: true })).origin).toMatchObject({ page: 2 });
});

test('a secret that only the model read is masked, and the picture is not kept', async () => {
  const output = await view({ path: 'a.pdf' }, { reply: `It says ${KEY}` });
  expect([output.text, output.picture]).toEqual(['It says [secret masked]', undefined]);
});

test('a reply that was cut short says so, and ends with a whole number', async () => {
  const { text, note } = await view({ path: 'a.pdf' }, { reply: 'It peaks at 12', stopReason: 'max_tokens' });
  expect([text, note]).toEqual(['It peaks at', expect.stringContaining('cut short')]);
});

test('a server that drops the picture gives no evidence', async () => {
  await expect(view({ path: 'a.pdf' }, { reply: 'NO PICTURE' })).rejects.toMatchObject(toolError(/cannot see/));
});
