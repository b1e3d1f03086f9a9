import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { fitOutput, observe, planResults } from '../../../../src/workflows/rules/calls/observation.js';
import { MAX_RESULTS_BYTES } from '../../../../src/workflows/rules/conversation/context.js';
import { sourcesOf } from '../../../../src/workflows/rules/conversation/conversation.js';
import { squeeze } from '../../../../src/workflows/rules/conversation/digest.js';
import { takeReply } from '../../../../src/workflows/rules/conversation/reply.js';
import {
  escapeMarkdown,
  head,
  headBytes,
  jsonBytes,
  printable,
  verbatimMarkdown,
} from '../../../../src/workflows/rules/text.js';
import { SEEDED, stateWith } from '../../../support/state.js';

const awkward = fc.string({
  unit: fc.constantFrom('a', ' ', '\n', '"', '\u0001', 'é', '漢', '😀', '[S1]'),
  maxLength: 40,
});
const long = fc.tuple(awkward, fc.constantFrom(1, 30, 1000)).map(([text, times]) => text.repeat(times));
const spend = { input: 10, cacheWrite: 0, cacheRead: 0, output: 10, usd: 0, estimatedUsd: 0, ms: 0 };

test('a cut is the longest start that fits, and never splits a character', () => {
  fc.assert(
    fc.property(awkward, fc.nat(100), (text, limit) => {
      for (const [cut, size] of [
        [head(text, limit), (part) => part.length],
        [headBytes(text, limit), (part) => jsonBytes(part) - 2],
      ]) {
        expect(text.startsWith(cut) && cut.isWellFormed() && size(cut) <= limit).toBe(true);
        if (cut !== text) expect(size(cut + [...text.slice(cut.length)][0])).toBeGreaterThan(limit);
      }
    }),
    SEEDED,
  );
});

test('every call gets one result, in order, within the limits, and only its own text can be quoted', () => {
  const outcome = fc.oneof(
    fc.record({ text: long, note: fc.option(long, { nil: undefined }) }),
    fc.record({ error: long }),
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(3), outcome), { minLength: 1, maxLength: 60, size: 'max' }), (planned) => {
      const state = stateWith({ maxUsd: 100 });
      // Ids repeat, as they do on some compatible servers.
      const content = planned.map(([id], n) => ({ type: 'tool_use', id: `call_${id}`, name: 'read', input: { n } }));
      const { calls } = takeReply(state, { kind: 'reply', stopReason: 'tool_use', content, spend }, {});
      const { maxChars } = planResults(state, calls.length);
      const outcomes = planned.map(([, raw]) => ('error' in raw ? raw : fitOutput(raw, maxChars)));
      observe(
        state,
        calls.map((call, n) => ({ call, outcome: outcomes[n] })),
      );

      const [, asked, { content: results }] = state.conversation.messages;
      const ids = asked.content.map(({ id }) => id);
      expect(new Set(ids).size).toBe(planned.length);
      expect(results.map((block) => block.tool_use_id)).toEqual(ids);
      expect(jsonBytes(results)).toBeLessThanOrEqual(MAX_RESULTS_BYTES);
      for (const { content: text, is_error } of results) {
        expect(text.length <= 8000 && text.isWellFormed()).toBe(true);
        expect(text).toMatch(is_error ? /^error: / : /^\[S\d+\]\n/);
        if (!is_error) expect(text.match(/^\[S\d+\]/gm)).toHaveLength(1);
      }
      const texts = outcomes.flatMap(({ text }) => text ?? []);
      expect(sourcesOf(state.conversation).every(({ text }, n) => texts[n].startsWith(text.replace(/\[…]$/, '')))).toBe(
        true,
      );
    }),
    { ...SEEDED, numRuns: 25 },
  );
});

test('a squeezed conversation fits, and ends with its whole instruction', () => {
  fc.assert(
    fc.property(fc.array(long, { maxLength: 40 }), fc.integer({ min: 2000, max: 50_000 }), (texts, maxBytes) => {
      const instruction = { type: 'text', text: 'STOP: now' };
      const messages = ['Why?', ...texts].map((text) => ({ role: 'user', content: [{ type: 'text', text }] }));
      const [{ content }] = squeeze([...messages, { role: 'user', content: [instruction] }], maxBytes);
      expect(content).toEqual([{ type: 'text', text: expect.stringMatching(/^user: Why\?/) }, instruction]);
      expect(jsonBytes(content[0].text + content[1].text)).toBeLessThanOrEqual(maxBytes);
    }),
    { ...SEEDED, numRuns: 25 },
  );
});

test('text stays text on a terminal and in Markdown', () => {
  expect(printable('a\u001b[2J\u009b\u202e\r\n\tb\r')).toBe('a\ufffd[2J\ufffd\ufffd\n\tb\ufffd');
  expect(escapeMarkdown('![x](http://a.b) <img> *b*')).toBe('\\!\\[x\\](http\\://a.b) \\<img\\> \\*b\\*');
});

test('a verbatim line reads the same whether or not its Markdown is rendered', () => {
  expect(verbatimMarkdown('read_file src/a_b.ts')).toBe('read_file src/a_b.ts');
  expect(verbatimMarkdown('grep "a|b\\("')).toBe('`grep "a|b\\("`');
  const markdown = new MarkdownIt({ html: true, linkify: true });
  const piece = fc.constantFrom('a', '_', '*', '`', ' ', '\\', '<b>', '![x](y)', '&amp;', 'http://a.b');
  fc.assert(
    fc.property(fc.string({ unit: piece }), (text) => {
      const line = text.trim();
      const tokens = markdown.parseInline(verbatimMarkdown(line), {})[0].children;
      expect(verbatimMarkdown(line)).toContain(line);
      expect(tokens.filter(({ type }) => type !== 'text' && type !== 'code_inline')).toEqual([]);
      expect(tokens.map(({ content }) => content).join('')).toBe(line);
    }),
    SEEDED,
  );
});
