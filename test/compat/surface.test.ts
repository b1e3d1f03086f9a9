import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { node, scratch } from '../library/support.js';
import { RELEASES, readRecording } from './recordings.js';
import { findBreaks, Surface } from './surface/surface.js';

test('every export, option, flag, JSON field and signal of each release is still there', async () => {
  const file = join(scratch(), 'surface.json.gz');
  // It starts an embedded server of its own, for `up` and `down`.
  await node(['test/compat/surface/main.js', '.', file], { env: { TEMPORAL_ADDRESS: '' } }).ended;
  const current = JSON.parse(gunzipSync(readFileSync(file)));
  for (const release of RELEASES) {
    const breaks = findBreaks(JSON.parse(readRecording(release, 'surface.json.gz')), current);
    expect({ release, breaks }).toEqual({ release, breaks: [] });
  }
}, 400_000);

test.each([
  [{ usd: 2, reason: 'steps', citations: [{ quote: 'b', page: 1 }], tags: {} }, []],
  [{ usd: '$1', reason: null, citations: [{ quote: 'a' }] }, ['run.usd was number, and is now string']],
  [{ usd: 1, citations: [{ text: 'a' }] }, ['run.reason is gone', 'run.citations[].quote is gone']],
])('a result that becomes %j breaks %j', (result, breaks) => {
  const [released, current] = [new Surface(), new Surface()];
  released.addValue('run', { usd: 1, reason: null, citations: [{ quote: 'a' }] });
  current.addValue('run', result);
  expect(findBreaks(released.types, current.types)).toEqual(breaks);
});
