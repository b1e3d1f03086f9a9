// What servers send that the scripted one does not, and the schemas that each provider is sent.
import { describe, expect, test } from '@jest/globals';
import { ChatReader } from '../../../src/models/providers/openai/chat-reader.js';
import { schemaForAnyServer, schemaForOpenAI } from '../../../src/models/providers/openai/schemas.js';
import { adaptSchema, schemaProblem } from '../../../src/tools/mcp/schema.js';

const string = { type: 'string' };

describe("an MCP tool's argument", () => {
  const sent = (adapt, argument) => {
    const schema = adapt(adaptSchema({ type: 'object', properties: { a: argument } }).inputSchema);
    expect(schemaProblem(schema)).toBeUndefined();
    return schema.properties.a;
  };

  test.each([
    [{ type: 'array' }, { type: 'array', items: {} }],
    [
      { type: 'array', items: [string], additionalItems: false },
      { type: 'array', prefixItems: [string], items: {} },
    ],
    [true, {}],
  ])('%j is completed for OpenAI', (given, expected) => {
    expect(sent(schemaForOpenAI, given)).toEqual(expected);
  });

  test.each([
    [
      { type: 'array', items: [string], additionalItems: { type: 'number' } },
      { type: 'array', items: {}, description: '{"prefixItems":[{"type":"string"}]}' },
    ],
    [
      { ...string, description: 'A day.', pattern: '\\d+', maxLength: 8000 },
      { ...string, description: 'A day. {"pattern":"\\\\d+"}' },
    ],
    [{ oneOf: [{ const: 'a' }, { allOf: [string] }] }, { anyOf: [{ enum: ['a'] }, string] }],
    [
      { type: 'object', properties: { pattern: string, const: string } },
      { type: 'object', properties: { pattern: string, const: string } },
    ],
  ])('%j is simplified for other servers', (given, expected) => {
    expect(sent(schemaForAnyServer, given)).toEqual(expected);
  });
});

describe('a Chat Completions stream', () => {
  function read(deltas, finish_reason) {
    const reader = new ChatReader({ onOutput() {}, onCounts() {} });
    for (const delta of deltas) reader.take({ choices: [{ delta }] });
    reader.take({ choices: [{ finish_reason }] });
    return reader.result();
  }
  const piece = (fields, name, args) => ({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });

  test.each([
    [
      'interleaved',
      [
        piece({ index: 0, id: 'x' }, 'a', '{"n"'),
        piece({ index: 1, id: 'y' }, 'b', '{"n":2}'),
        piece({ index: 0 }, null, ':1}'),
      ],
    ],
    ['all at index 0', [piece({ index: 0, id: 'x' }, 'a', '{"n":1}'), piece({ index: 0, id: 'y' }, 'b', '{"n":2}')]],
    ['without ids or indexes', [piece({}, 'a', '{"n"'), piece({}, undefined, ':1}'), piece({}, 'b', '{"n":2}')]],
    ['with objects as arguments', [piece({ index: 0 }, 'a', { n: 1 }), piece({ index: 1 }, 'b', { n: 2 })]],
  ])('gives two calls when they come %s', (_name, deltas) => {
    const { stopReason, content } = read(deltas, 'stop');
    expect(stopReason).toBe('tool_use');
    expect(content).toMatchObject([
      { name: 'a', input: { n: 1 } },
      { name: 'b', input: { n: 2 } },
    ]);
    expect(content[0].id).not.toBe(content[1].id);
  });

  test.each([
    ['<think>\nHmm, `x.\n</think>\n\nFour.', 'Hmm, `x.', 'Four.'],
    ['Hmm.</think>Four.', 'Hmm.', 'Four.'],
    ['\n<thinking>Hmm.</thinking> It ends with </think>.', 'Hmm.', 'It ends with </think>.'],
    ['<think>\n\n</think>\n\nFour.', undefined, 'Four.'],
    ['<think>Never finished', undefined, undefined],
    ['It ends with `</think>`.', undefined, 'It ends with `</think>`.'],
    ['It writes <think>…</think> first.', undefined, 'It writes <think>…</think> first.'],
    ['<cite src="S1">Strip </think> first</cite>', undefined, '<cite src="S1">Strip </think> first</cite>'],
  ])('parts the reasoning from the answer in %j', (sent, thinking, text) => {
    const { content } = read(
      sent.split('').map((content) => ({ content })),
      'stop',
    );
    expect([content.find((block) => block.thinking)?.thinking, content.at(-1)?.text]).toEqual([thinking, text]);
  });

  test('is no reply without a finish reason', () => {
    expect(read([{ content: 'All of it?' }], null)).toBeUndefined();
  });
});
