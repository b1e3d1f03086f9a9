import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { node, scratch } from '../library/support.js';
import { RELEASES, readRecording } from './recordings.js';
import { promised, retiredNames } from './surface/documented.js';
import { findBreaks, Surface } from './surface/surface.js';

test('every export, option, flag, JSON field and signal that a release documented is still there, or retired', async () => {
  const file = join(scratch(), 'surface.json.gz');
  // It starts an embedded server of its own, for `up` and `down`.
  await node(['test/compat/surface/main.js', '.', file], { env: { TEMPORAL_ADDRESS: '' } }).ended;
  const current = JSON.parse(gunzipSync(readFileSync(file)));
  const retired = retiredNames(readFileSync('CHANGELOG.md', 'utf8'));
  for (const release of RELEASES) {
    const [surface, words] = ['surface', 'documented'].map((name) =>
      JSON.parse(readRecording(release, `${name}.json.gz`)),
    );
    const breaks = findBreaks(promised(surface, words, retired), current);
    expect({ release, breaks }).toEqual({ release, breaks: [] });
  }
}, 400_000);

test('a name is promised if the docs show it and the changelog does not retire it', () => {
  const kept = ['command run --older', 'json run.usd', 'type client RunHandle.status()<>.usd', 'export client connect'];
  const gone = ['command run --old', 'json run.inner.usd', 'export client helper', 'type client Options.limits.usd'];
  const changelog =
    '### Added\n\n- `connect`\n\n### Retired\n\n- `dogged run --old` and `Options.limits`: use `usd`.\n';
  const surface = Object.fromEntries([...kept, ...gone].map((name) => [name, []]));
  const words = ['usd', 'status', 'connect', 'Options', 'limits'];
  expect(Object.keys(promised(surface, words, retiredNames(changelog)))).toEqual(kept);
});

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
