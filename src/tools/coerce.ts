import { branches } from '../schema/json-schema.js';

/** The parts of JSON Schema that say what type a value has. */
interface Schema {
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  prefixItems?: Schema[];
  items?: Schema;
}

/** Bounds a reference that leads back to itself. */
const MAX_HOPS = 8;

function jsonType(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

/** The plain schemas of which a value must fit one. */
function alternatives(schema: Schema, root: Schema, hops = 0): Schema[] {
  if (hops > MAX_HOPS) return [{}];
  const { parts, choices } = branches(schema, root);
  const inner = choices[0] ?? (parts.length === 1 && parts);
  return inner && !schema.type ? inner.flatMap((each) => alternatives(Object(each), root, hops + 1)) : [schema];
}

function allows(schema: Schema, value: unknown): boolean {
  const listed = 'const' in schema ? [schema.const] : schema.enum;
  const types = schema.type ? [schema.type].flat() : listed?.map(jsonType);
  return !types || types.includes(jsonType(value)) || (types.includes('integer') && Number.isInteger(value));
}

/** What else a value can have been meant as. */
function otherReadings(value: unknown): unknown[] {
  if (Number.isSafeInteger(value)) return [String(value)];
  if (jsonType(value) === 'object') return [[value]];
  if (typeof value !== 'string') return [];
  try {
    const parsed = JSON.parse(value);
    // A long id would lose digits.
    if (typeof parsed === 'number' && Math.abs(parsed) > Number.MAX_SAFE_INTEGER) return [];
    return jsonType(parsed) === 'object' ? [parsed, [parsed]] : [parsed];
  } catch {
    return [];
  }
}

function coerceFields(fields: object, schema: Schema, root: Schema): object {
  const entries = Object.entries(fields).flatMap(([key, value]) => {
    const field: Schema = Object(schema.properties?.[key] ?? schema.additionalProperties);
    const nullable = alternatives(field, root).some((option) => allows(option, null));
    const coerced = coerce(value, field, root);
    return coerced === null && !nullable && !schema.required?.includes(key) ? [] : [[key, coerced]];
  });
  return Object.fromEntries(entries);
}

/** Whether an object has the tag by which a union tells this member from the others. */
function hasTags(schema: Schema, value: unknown): boolean {
  return Object.entries(schema.properties ?? {}).every(
    ([key, field]) => !('const' in Object(field)) || field.const === Object(value)[key],
  );
}

function coerce(given: unknown, schema: Schema, root: Schema): unknown {
  const options = alternatives(schema, root);
  const fitting = (value: unknown) => options.filter((option) => allows(option, value));
  const value =
    fitting(given).length > 0 ? given : (otherReadings(given).find((other) => fitting(other).length > 0) ?? given);
  const candidates = fitting(value);
  const [only, ...others] = candidates.length > 1 ? candidates.filter((option) => hasTags(option, value)) : candidates;
  if (!only || others.length > 0 || typeof value !== 'object' || value === null) return value;
  if (!Array.isArray(value)) return coerceFields(value, only, root);
  return value.map((item, index) => coerce(item, Object(only.prefixItems?.[index] ?? only.items), root));
}

/**
 * Corrects the slips that models make in arguments, where the schema leaves one reading: `"2"` for 2, 2 for `"2"`,
 * `null` for an argument left out, JSON text for a list or an object, and one object for a list of them. A value of a
 * type that the schema allows is never changed.
 */
export function coerceArguments(args: unknown, inputSchema: Record<string, unknown>): unknown {
  return coerce(args, inputSchema, inputSchema);
}
