import { Ajv2020 } from 'ajv/dist/2020.js';
import {
  asList,
  branches,
  isObject,
  type JsonObject,
  mapSchemas,
  withoutBrokenReferences,
} from '../../schema/json-schema.js';
import { digestName } from './names.js';

/** What the Messages API accepts as the name of an argument. */
const ARGUMENT_NAME = /^[\w.-]{1,64}$/;
/** Where null is a value. Elsewhere it is a serializer's way to leave a keyword out. */
const NULLABLE = new Set(['const', 'default']);

/** Rewrites what older drafts of JSON Schema say differently from draft 2020-12. */
function upgrade(old: JsonObject): JsonObject {
  const given = Object.entries(old).filter(([keyword, value]) => value !== null || NULLABLE.has(keyword));
  const { $schema: _dialect, $id: _base, id: _oldBase, additionalItems, ...schema } = Object.fromEntries(given);
  if (Array.isArray(schema.items)) {
    if (schema.items.length > 0) schema.prefixItems = schema.items;
    if (additionalItems === undefined) delete schema.items;
    else schema.items = additionalItems;
  }
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (typeof schema[flag] !== 'boolean') continue;
    if (schema[flag] && bound in schema) {
      schema[flag] = schema[bound];
      delete schema[bound];
    } else delete schema[flag];
  }
  // Draft 3 marks a property as required in its own schema.
  const marked = Object.entries(Object(schema.properties)).filter(([, property]) => Object(property).required === true);
  const required = [...(Array.isArray(schema.required) ? schema.required : []), ...marked.map(([name]) => name)];
  if (required.length > 0) schema.required = [...new Set(required)];
  else delete schema.required;
  if (schema.type === 'any') delete schema.type;
  if (typeof schema.$ref === 'string') schema.$ref = schema.$ref.replace(/\/items\/(?=\d+(\/|$))/g, '/prefixItems/');
  return schema;
}

interface Shape {
  /** Each argument's schemas, one from each place that declares it. */
  properties: [string, unknown][];
  required: string[];
}

/** The arguments of all of a schema's branches. One is required only if no choice of branch avoids it. */
function collectShape(schema: unknown, root: JsonObject, visited = new Set<unknown>()): Shape {
  if (!isObject(schema) || visited.has(schema)) return { properties: [], required: [] };
  visited.add(schema);
  const collectShapes = (schemas: unknown[]) => schemas.map((branch) => collectShape(branch, root, visited));
  const inner = branches(schema, root);
  const [parts, choices] = [collectShapes(inner.parts), inner.choices.map(collectShapes)];
  const requiredByEach = (shapes: Shape[]) =>
    shapes[0]?.required.filter((name) => shapes.every(({ required }) => required.includes(name))) ?? [];
  return {
    properties: [
      ...Object.entries(isObject(schema.properties) ? schema.properties : {}),
      ...[...parts, ...choices.flat()].flatMap(({ properties }) => properties),
    ],
    required: [
      ...asList(schema.required).map(String),
      ...parts.flatMap(({ required }) => required),
      ...choices.flatMap(requiredByEach),
    ],
  };
}

function anyOf(declarations: [string, unknown][]): unknown {
  const distinct = [...new Map(declarations.map(([, schema]) => [JSON.stringify(schema), schema])).values()];
  return distinct.length === 1 ? distinct[0] : { anyOf: distinct };
}

function shownName(name: string): string {
  return ARGUMENT_NAME.test(name) ? name : digestName(name, name);
}

const validator = new Ajv2020({ strict: false });

/** Why the API would reject a schema, and with it the whole request. */
export function schemaProblem(schema: JsonObject): string | undefined {
  return validator.validateSchema(schema)
    ? undefined
    : validator.errorsText(validator.errors?.slice(0, 1), { dataVar: '#' });
}

interface AdaptedSchema {
  inputSchema: JsonObject;
  /** Gives renamed arguments their own names back. */
  toServerArguments(args: JsonObject): JsonObject;
}

/**
 * One schema that the API rejects would fail every model call. So the root becomes a plain object, which allows all
 * that the original did; the server still checks each call against its own.
 */
export function adaptSchema(original: unknown): AdaptedSchema {
  const root = isObject(original) ? mapSchemas(original, upgrade) : {};
  const { $ref, allOf, anyOf: _anyOf, oneOf, required: _required, ...rest } = root;
  const shape = collectShape(root, root);
  const ownNames = new Map(shape.properties.map(([name]) => [shownName(name), name]));
  const properties = [...ownNames].map(([shown, own]) => [
    shown,
    anyOf(shape.properties.filter(([name]) => name === own)),
  ]);
  const required = [...new Set(shape.required)].map(shownName);
  const merged = {
    ...rest,
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
  };
  return {
    inputSchema: withoutBrokenReferences(merged),
    toServerArguments: (args) =>
      Object.fromEntries(Object.entries(args).map(([name, value]) => [ownNames.get(name) ?? name, value])),
  };
}
