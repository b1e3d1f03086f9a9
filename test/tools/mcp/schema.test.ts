import { expect, test } from '@jest/globals';
import { adaptSchema, schemaProblem } from '../../../src/tools/mcp/schema.js';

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

test.each([
  [
    { type: 'array', items: [string], additionalItems: false },
    { type: 'array', prefixItems: [string], items: false },
  ],
  [{ anyOf: [{ items: { items: [string] } }] }, { anyOf: [{ items: { prefixItems: [string] } }] }],
  [
    { minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false },
    { exclusiveMinimum: 0, maximum: 9 },
  ],
  [{ properties: { id: { required: true } } }, { properties: { id: {} }, required: ['id'] }],
  [{ description: null, default: { items: [1], id: null } }, { default: { items: [1], id: null } }],
  [{ $ref: '#/$defs/absent', title: 'A' }, { title: 'A' }],
  [
    { items: [string, { $ref: '#/properties/a/items/0' }] },
    { prefixItems: [string, { $ref: '#/properties/a/prefixItems/0' }] },
  ],
])('%j is rewritten for draft 2020-12', (old, current) => {
  const schema = adapted({ properties: { a: old } });
  expect(schema.properties.a).toEqual(current);
  expect(schemaProblem(schema)).toBeUndefined();
});
