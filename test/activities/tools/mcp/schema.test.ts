import { expect, test } from '@jest/globals';
import { adaptSchema } from '../../../../src/activities/tools/mcp/schema.js';

const string = { type: 'string' };
const adapted = (schema) => adaptSchema(schema).inputSchema;

test('a plain schema is kept', () => {
  const schema = {
    type: 'object',
    properties: { a: { anyOf: [string] } },
    required: ['a'],
    additionalProperties: false,
  };
  expect(adapted({ $schema: 'http://json-schema.org/draft-07/schema#', ...schema })).toEqual(schema);
});

test.each([undefined, {}, { type: ['object', 'null'], required: null }, { $ref: '#' }])(
  '%j takes any object',
  (schema) => {
    expect(adapted(schema)).toEqual({ type: 'object', properties: {} });
  },
);

test.each(['oneOf', 'anyOf'])('%s becomes one object that requires only what every branch does', (keyword) => {
  const branch = (kind, own) => ({ properties: { kind: { const: kind }, [own]: string }, required: ['kind', own] });
  expect(adapted({ [keyword]: [branch('a', 'id'), branch('b', 'url')] })).toEqual({
    type: 'object',
    properties: { kind: { anyOf: [{ const: 'a' }, { const: 'b' }] }, id: string, url: string },
    required: ['kind'],
  });
});

test('allOf and references are merged', () => {
  const $defs = { 'a/base': { properties: { id: string }, required: ['id'] } };
  expect(
    adapted({ $defs, allOf: [{ $ref: '#/$defs/a~1base' }, { properties: { b: string }, required: ['b'] }] }),
  ).toEqual({
    $defs,
    type: 'object',
    properties: { id: string, b: string },
    required: ['id', 'b'],
  });
});
