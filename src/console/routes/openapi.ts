import { z } from 'zod';
import { durationSchema } from '../../schema/options.js';
import { tagsSchema } from '../../schema/tags.js';
import { version } from '../host.js';
import { REPLIES } from './replies.js';
import { NOTHING, type Route } from './route.js';

/** Schemas with a check of their own, from which zod can make no description. */
const CUSTOM = new Map<unknown, object>([
  [durationSchema, { type: ['string', 'number'], description: 'Seconds, or a text such as `90s` or `1h30m`.' }],
  [tagsSchema, { type: 'object', additionalProperties: { type: 'string' } }],
]);

const PATH_PARAMETERS = {
  id: { schema: { type: 'string' }, description: "A run's id, percent-encoded. `-` takes it from `?id=` instead." },
  number: { schema: { type: 'integer', minimum: 1 }, description: "A footnote's number." },
};

/** `pointer` is where the result stands in the description, which its references to itself need. */
function toJsonSchema(schema: z.ZodType, pointer = '') {
  const { $schema: _dialect, ...described } = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      Object.assign(jsonSchema, CUSTOM.get(zodSchema));
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return JSON.parse(JSON.stringify(described).replaceAll('"$ref":"#/', `"$ref":"${pointer}/`)) as typeof described;
}

const pointerTo = (name: string) => `#/components/schemas/${name}`;
const contentOf = (name: string, type = 'application/json') => ({ [type]: { schema: { $ref: pointerTo(name) } } });
const bodyName = ({ name }: Route) => `${name.replace(/^./, (letter) => letter.toUpperCase())}Request`;

function describeOperation(route: Route) {
  const { name, summary, path, query, body, reply, status = 200, types: [type, ...otherTypes] = [] } = route;
  const inPath = Object.entries(PATH_PARAMETERS).filter(([parameter]) => path.includes(`:${parameter}`));
  const inQuery = Object.entries(toJsonSchema(query).properties ?? {});
  const replyName = Object.entries(REPLIES).find(([, schema]) => schema === reply)?.[0] ?? '';
  const content = { ...contentOf(replyName, type), ...Object.fromEntries(otherTypes.map((other) => [other, {}])) };
  return {
    operationId: name,
    summary,
    parameters: [
      ...inPath.map(([name, parameter]) => ({ name, in: 'path', required: true, ...parameter })),
      ...inQuery.map(([name, schema]) => ({ name, in: 'query', description: Object(schema).description, schema })),
    ],
    ...(body !== NOTHING && {
      requestBody: { required: !body.safeParse({}).success, content: contentOf(bodyName(route)) },
    }),
    responses: {
      [status]: { description: 'Success.', content },
      default: { description: 'An error: 400, 401, 403, 404, 409, 413, 429, 500 or 503.', content: contentOf('Error') },
    },
  };
}

/** The API's description, made from the schemas that check its requests. */
export function describeApi(routes: Route[]) {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: describeOperation(route) };
  }
  const bodies = routes.filter(({ body }) => body !== NOTHING).map((route) => [bodyName(route), route.body] as const);
  const schemas = [...bodies, ...Object.entries(REPLIES)].map(([name, of]) => [
    name,
    toJsonSchema(of, pointerTo(name)),
  ]);
  return {
    openapi: '3.1.0',
    info: { title: 'dogged', version },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: Object.fromEntries(schemas),
    },
  };
}
