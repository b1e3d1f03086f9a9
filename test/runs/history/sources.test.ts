import { expect, test } from '@jest/globals';
import { SourceTally } from '../../../src/runs/history/account/sources.js';
import { unreadSources } from '../../../src/tools/files/skipped.js';

const matches = (text, unread) => ({ text, origin: { kind: 'matches' }, unread });

test('a file that an early search went without is no longer listed once the whole folder has been searched', () => {
  const tally = new SourceTally();
  const damaged = { path: 'bad.pdf', kind: 'failed', reason: 'it is damaged' };
  const pending = Array.from({ length: 30 }, (_, n) => ({ path: `${n}.pdf`, kind: 'pending', reason: 'search again' }));
  const search = (args, skipped) =>
    tally.addOutput({ tool: 'search_files', args }, matches('', unreadSources(skipped, '.', 'tax')));
  search({}, [damaged, ...pending]);
  search({ path: 'notes' }, []);
  expect(tally.list().unread).toContainEqual({ source: '0.pdf', reason: expect.stringMatching(/^not yet converted/) });
  search({ path: '.' }, [damaged]);
  expect(tally.list().unread).toEqual([{ source: 'bad.pdf', reason: 'it is damaged' }]);
});

test('a file that was blamed counts as read', () => {
  const tally = new SourceTally();
  const text = 'commit 0123456789:1:Add a\nfiles of 0123456789:1:added a.ts\na.ts:1:let a;';
  const regions = [{ path: 'a.ts', line: 1, commit: '0123456789'.repeat(4) }];
  tally.addOutput({ tool: 'git_blame', args: { path: 'a.ts' } }, { text, origin: { kind: 'matches', regions } });
  expect(tally.list().sources.map(({ kind, source }) => `${kind} ${source}`)).toEqual(['file a.ts', 'tool git_blame']);
});
