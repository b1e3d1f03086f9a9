// A route is data: the same schemas check its requests and describe it.
import type { Context } from 'hono';
import { z } from 'zod';
import { DoggedError } from '../../schema/errors.js';
import { parseWith, whole } from '../../schema/options.js';
import type { Routes } from '../contract.js';

type Field<Name extends keyof Routes, Part extends string> =
  Routes[Name] extends Record<Part, infer Type> ? Type : unknown;

export interface Route {
  method: string;
  path: string;
  /** The operation's name in generated clients. */
  name: string;
  summary: string;
  query: z.ZodObject;
  body: z.ZodType;
  reply: z.ZodType;
  status?: 201;
  /** The reply's media types, if it is not only JSON. `reply` describes the first. */
  types?: string[];
  /** It answers while Temporal is away. */
  offline?: boolean;
  handle(request: { c: Context; id: string; query: unknown; body: unknown }): unknown;
}

export const NOTHING = z.strictObject({});

/** Binds a route to its entry in the contract. */
export function route<Name extends keyof Routes, Query extends z.ZodObject, Body extends z.ZodType>(
  name: Name,
  definition: Pick<Route, 'name' | 'summary' | 'status' | 'types' | 'offline'> & {
    query?: Query;
    body?: Body;
    reply: z.ZodType;
    handle(request: {
      c: Context;
      id: string;
      query: z.output<Query>;
      body: z.output<Body>;
    }): Promise<Field<Name, 'reply'> | Response>;
  },
): Route {
  const [method = '', path = ''] = name.split(' ');
  return { method, path, query: NOTHING, body: NOTHING, ...definition };
}

const fromText = <Schema extends z.ZodType>(convert: (text: string) => unknown, schema: Schema) =>
  z.preprocess((value) => (typeof value === 'string' ? convert(value) : value), schema);

export const numberParameter = (min: number, max?: number) =>
  fromText((text) => (/^\d+$/.test(text) ? Number(text) : text), whole(min, max));

export const switchParameter = fromText(
  (text) => (/^(|1|true|0|false)$/.test(text) ? !/^(0|false)$/.test(text) : text),
  z.boolean({ error: 'must be true or false' }),
);

/** A parameter that can be repeated. */
export const listParameter = <Item extends z.ZodType>(item: Item) => fromText((text) => [text], z.array(item));

async function readJson(c: Context): Promise<unknown> {
  const bytes = await c.req.arrayBuffer();
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes).trim() || '{}');
  } catch (cause) {
    throw new DoggedError('usage', `The body is not JSON: ${(cause as Error).message}.`, { cause });
  }
}

export async function readRequest(c: Context, { method, query, body }: Route) {
  const given = Object.entries(c.req.queries()).map(([name, values]) => [name, values.length > 1 ? values : values[0]]);
  const parameters = Object.fromEntries(given);
  let id = c.req.param('id') ?? '';
  // No id starts with a hyphen.
  if (id === '-') {
    id = parseWith(z.string({ error: 'must be given once' }), parameters.id, 'id');
    delete parameters.id;
  }
  return {
    c,
    id,
    query: parseWith(query, parameters, 'the query'),
    body: method === 'POST' ? parseWith(body, await readJson(c), 'the body') : undefined,
  };
}
