import type { Context } from 'hono';
import { z } from 'zod';
import { once, type Parsed, type Route, type RouteName } from '../../schema/api.js';
import { DoggedError } from '../../schema/errors.js';
import { parseWith } from '../../schema/fields.js';
import { fingerprint } from '../../workflows/rules/fingerprint.js';

export type Handlers = {
  [Name in RouteName]: (request: {
    c: Context;
    id: string;
    /** The same for every repeat of a request that has an `Idempotency-Key`. */
    key: string | undefined;
    query: Parsed<Name, 'query'>;
    body: Parsed<Name, 'body'>;
  }) => Promise<Parsed<Name, 'reply'> | Response>;
};

const NOTHING = z.strictObject({});

async function readJson(c: Context): Promise<unknown> {
  const bytes = await c.req.arrayBuffer();
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes).trim() || '{}');
  } catch (cause) {
    throw new DoggedError('usage', `The body is not JSON: ${(cause as Error).message}.`, { cause });
  }
}

export async function readRequest(c: Context, { query = NOTHING, body = NOTHING }: Route) {
  const given = Object.entries(c.req.queries()).map(([name, values]) => [name, values.length > 1 ? values : values[0]]);
  const parameters = Object.fromEntries(given);
  let id = c.req.param('id') ?? '';
  // No id starts with a hyphen.
  if (id === '-') {
    id = parseWith(once, parameters.id, 'id');
    delete parameters.id;
  }
  const json = c.req.method === 'POST' ? await readJson(c) : undefined;
  const key = c.req.header('idempotency-key');
  return {
    c,
    id,
    key: key ? fingerprint([key, c.req.path, id, json]) : undefined,
    query: parseWith(query, parameters, 'the query'),
    body: json === undefined ? undefined : parseWith(body, json, 'the body'),
  };
}
