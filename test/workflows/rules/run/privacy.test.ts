import { describe, expect, test } from '@jest/globals';
import { forked } from '../../../../src/runs/setup/extend-fork.js';
import { PASSAGE_BREAK } from '../../../../src/schema/tool-output.js';
import { observe } from '../../../../src/workflows/rules/calls/observation.js';
import { restartFrom } from '../../../../src/workflows/rules/conversation/compaction.js';
import { append } from '../../../../src/workflows/rules/conversation/conversation.js';
import {
  inheritedPrivacy,
  isVouchedFor,
  privacyOf,
  withheldFrom,
  withhold,
} from '../../../../src/workflows/rules/run/privacy.js';
import { stateWith } from '../../../support/state.js';

const vouches = (state, address) => isVouchedFor(state, { to: 'a.test', addresses: [address] });
const isPrivate = (state) => privacyOf(state).source !== null;
const compact = (state) => restartFrom(state, 'A summary.', { evidence: [], warnings: '', shown: '' });

function step(state, tool, outcome) {
  const useId = `use-${state.conversation.messages.length}`;
  append(state.conversation, 'assistant', [{ type: 'tool_use', id: useId, name: tool, input: {} }]);
  observe(state, [{ call: { id: '1.1', useId, tool, args: {} }, outcome }]);
  return state;
}

test.each([
  'Read https://a.test/x_(y)?q=1.',
  '(see https://a.test/x_(y)?q=1).',
  '[it](https://a.test/x_(y)?q=1), then',
  '**https://a.test/x_(y)?q=1#part**',
  '请看https://a.test/x_(y)?q=1。然后',
  'https://b.test,https://a.test/x_(y)?q=1',
  "url='https://a.test/x_(y)?q=1'",
])('the user gave the whole address in %j, and no part of it', (question) => {
  const state = stateWith({ question });
  expect(vouches(state, 'https://a.test/x_(y)?q=1')).toBe(true);
  for (const other of ['https://a.test/x', 'https://a.test/x_(y)?q=12']) expect(vouches(state, other)).toBe(false);
});

test("a sub-agent's question is no user's, even once it is forked", () => {
  const child = stateWith({ question: 'https://a.test/secret' });
  child.privacy = inheritedPrivacy(stateWith({ question: 'https://a.test/given' }));
  const fork = forked(child, 'fork', { text: 'And https://a.test/more' });
  expect(['secret', 'given', 'more'].map((path) => vouches(fork, `https://a.test/${path}`))).toEqual([
    false,
    true,
    true,
  ]);
});

test('a denial reads nothing, and what was read outlasts a summary', () => {
  const state = step(stateWith(), 'read', { error: 'not run: the user denied this call.' });
  expect(isPrivate(state)).toBe(false);
  compact(step(state, 'read', { error: 'no such file. Did you mean merger.pdf?', private: true }));
  expect(isPrivate(state)).toBe(true);
});

test('the account stays small, and counts what it leaves out', () => {
  const state = stateWith();
  for (let index = 0; index < 300; index++) {
    const found = Array.from({ length: 10 }, (_, hit) => `${index}-${hit}`.padEnd(16));
    step(state, 'grep', { text: 'Hits', private: false, found });
    withhold(state, { id: `${index}.1`, tool: 'post', args: { text: 'x'.repeat(9000) } }, { to: 'a.test' }, false);
  }
  expect(JSON.stringify(state.privacy).length).toBeLessThan(45_000);
  expect(withheldFrom(state).notices.at(-1)).toBe('Also withheld: 250 more calls.');
});

describe('a run that began before release 0.3', () => {
  const stored = () => ({ ...stateWith(), privacy: undefined });
  const hits = { text: `https://a.test/1\nOne${PASSAGE_BREAK}https://a.test/2#top\nhttps://a.test/title` };

  test('is public after web work alone, and keeps what its searches returned', () => {
    const state = step(stored(), 'web_search', hits);
    compact(state);
    expect(isPrivate(state)).toBe(false);
    expect(['1', '2', 'title'].map((path) => vouches(state, `https://a.test/${path}`))).toEqual([true, true, false]);
  });

  test('is private after any other tool, and when its earlier work cannot be seen', () => {
    expect(isPrivate(step(step(stored(), 'read', { text: 'A' }), 'web_fetch', { text: 'B', private: false }))).toBe(
      true,
    );
    expect(isPrivate({ ...stored(), summary: 'Earlier.' })).toBe(true);
    expect(isPrivate(forked({ ...stored(), parent: { id: 'p', call: '1.1', depth: 1 } }, 'fork', {}))).toBe(true);
  });
});
