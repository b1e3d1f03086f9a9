import { createHash } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { folderWith, toolError, toolsAt } from '../support.js';

const bytes = Buffer.alloc(700_000, '\ufeff\r\n\0é');
const { hash } = toolsAt(folderWith({ bytes }));

test('hashes a text as UTF-8', async () => {
  expect((await hash({ text: 'abc' })).text).toBe(
    'sha256 ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad (3 bytes)',
  );
  expect((await hash({ text: '', algorithm: 'md5' })).text).toBe('md5 d41d8cd98f00b204e9800998ecf8427e (0 bytes)');
  expect((await hash({ text: 'é😀' })).text).toContain('(6 bytes)');
});

test("hashes a file's bytes as they are", async () => {
  const expected = `sha512 ${createHash('sha512').update(bytes).digest('hex')} (700,000 bytes)`;
  expect((await hash({ path: 'bytes', algorithm: 'sha512' }, { maxChars: 200 })).text).toBe(expected);
});

test.each([{}, { path: 'bytes', text: 'abc' }])('refuses %j', async (args) => {
  await expect(hash(args)).rejects.toMatchObject(toolError(/exactly one of path and text/));
});
