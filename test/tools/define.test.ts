import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { defineTool } from '../../src/tools/define.js';
import { contextWith, toolError } from './support.js';

async function received(field, value) {
  const tool = defineTool({ name: 't', description: 'A tool.', schema: z.object({ a: field }), run: (args) => args });
  return JSON.parse((await tool.call({ a: value }, contextWith())).text).a;
}

const item = z.object({ n: z.int(), note: z.string().optional() });
const tree = z.object({ n: z.int(), below: z.lazy(() => z.array(tree)).optional() });
const shape = z.discriminatedUnion('is', [
  z.object({ is: z.literal('circle'), size: z.number() }),
  z.object({ is: z.literal('shirt'), size: z.string() }),
]);

test.each([
  ['a number as text', z.int(), '2', 2],
  ['a boolean as text', z.boolean(), 'false', false],
  ['an integer for a text', z.string(), 2024, '2024'],
  ['null for an argument left out', z.int().optional(), null, undefined],
  ['null for a default', z.int().default(7), null, 7],
  ['a list as JSON text', z.array(item), '[{"n":"1","note":null}]', [{ n: 1 }]],
  ['one object for a list', z.array(item), { n: 1 }, [{ n: 1 }]],
  ['a nullable number as text', z.int().nullable(), '3', 3],
  ['a recursive schema', tree, { n: 1, below: [{ n: '2' }] }, { n: 1, below: [{ n: 2 }] }],
  ['a member of a union', shape, { is: 'circle', size: '1.5' }, { is: 'circle', size: 1.5 }],
])('%s is corrected', async (_name, field, value, expected) => {
  expect(await received(field, value)).toEqual(expected);
});

test.each([
  [z.union([z.string(), z.int()]), '2', '2'],
  [z.string(), '[1]', '[1]'],
  [z.int().nullable().default(7), null, null],
  [z.coerce.boolean(), 'false', true],
])('a valid call keeps its meaning (%#)', async (field, value, expected) => {
  expect(await received(field, value)).toEqual(expected);
});

test.each([
  [z.int(), ''],
  [z.int(), '1,000'],
  [z.int(), null],
  [z.number(), '12345678901234567891'],
  [z.string(), 1.1],
  [z.array(z.string()), 'a, b'],
])('what has no single reading is refused (%#)', async (field, value) => {
  await expect(received(field, value)).rejects.toMatchObject(toolError(/^bad arguments for t: a: /));
});
