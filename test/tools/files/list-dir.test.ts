import { expect, test } from '@jest/globals';
import { folderWith, toolError, toolsAt } from '../support.js';

test('shows what each entry is, one to a line', async () => {
  const { list_dir } = toolsAt(folderWith({ 'src/a': '', 'b.bin': '\0', '.env': 'KEY=1', 'two\nlines': 'ab' }));
  expect((await list_dir({})).text).toBe('.env (not readable)\nb.bin (binary, 1 byte)\nsrc/\n"two\\nlines" (2 bytes)');
  expect((await list_dir({ path: 'src/' })).text).toBe('a (0 bytes)');
  await expect(list_dir({ path: 'src/a' })).rejects.toMatchObject(toolError(/is a file/));
  expect(await toolsAt(folderWith({})).list_dir({ path: '' })).toMatchObject({ text: '', empty: true });
});

test('pages through a large folder', async () => {
  const names = Array.from({ length: 60 }, (_, index) => `file-${100 + index}`);
  const { list_dir } = toolsAt(folderWith(Object.fromEntries(names.map((name) => [name, '']))));
  const seen = [];
  for (let offset = 1; offset; ) {
    const { text, note } = await list_dir({ offset }, { maxChars: 200 });
    seen.push(...text.match(/^\S+/gm));
    offset = Number(/of 60\. Continue with offset=(\d+)/.exec(note ?? '')?.[1]);
  }
  expect(seen).toEqual(names);
  await expect(list_dir({ offset: 61 })).rejects.toMatchObject(toolError(/past the last entry, 60/));
});

test('a glob gives every match below the path, and names the folders that it did not enter', async () => {
  const files = {
    'a.pdf': '',
    'x/b.PDF': '',
    'x/y/c.pdf': '',
    'x/y/d.txt': '',
    'x/made/e.pdf': '',
    '.gitignore': 'made',
  };
  const { list_dir } = toolsAt(folderWith(files));
  expect(await list_dir({ path: 'x', glob: '**/*.pdf' })).toMatchObject({
    text: 'x/b.PDF (0 bytes)\nx/y/c.pdf (0 bytes)',
    note: expect.stringMatching(/^Not listed: x\/made\/ \(in .gitignore/),
  });
  expect((await list_dir({ path: 'x/made', glob: '*.pdf' })).text).toBe('x/made/e.pdf (0 bytes)');
  expect((await list_dir({ glob: 'y' })).text).toBe('x/y/');
  expect(await list_dir({ glob: '*.doc' })).toMatchObject({ text: '', empty: true });
});
