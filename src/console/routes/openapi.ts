import { z } from 'zod';
import {
  errorSchema,
  fileSchema,
  ROUTES,
  type Route,
  receiptSchema,
  rowPageSchema,
  runListSchema,
  serverInfoSchema,
  startedSchema,
} from '../../schema/api.js';
import { citationSchema, sourcePassageSchema, statementSchema } from '../../schema/citation.js';
import { jsonSchema } from '../../schema/options.js';
import { originalSchema } from '../../schema/original.js';
import { eventSchema, reportSchema, stepSchema, subAgentSchema } from '../../schema/report.js';
import { statusSchema } from '../../schema/result.js';
import { estimateSchema, surveyRowSchema } from '../../schema/survey.js';
import { version } from '../host.js';

/** Every reply needs a name, and so does a schema that holds itself. The others have one to be given only once. */
const NAMED = {
  ServerInfo: serverInfoSchema,
  RunList: runListSchema,
  RunStatus: statusSchema,
  RunEvent: eventSchema,
  Report: reportSchema,
  SourcePassage: sourcePassageSchema,
  RowPage: rowPageSchema,
  SurveyRow: surveyRowSchema,
  SurveyEstimate: estimateSchema,
  Original: originalSchema,
  File: fileSchema,
  Started: startedSchema,
  Receipt: receiptSchema,
  Error: errorSchema,
  Citation: citationSchema,
  Statement: statementSchema,
  Step: stepSchema,
  SubAgentReport: subAgentSchema,
  Json: jsonSchema,
};

const PATH_PARAMETERS = {
  id: { schema: { type: 'string' }, description: "A run's id, percent-encoded. `-` takes it from `?id=` instead." },
  number: { schema: { type: 'integer', minimum: 1 }, description: "A footnote's number." },
};

const KEY_HEADER = {
  name: 'Idempotency-Key',
  in: 'header',
  schema: { type: 'string' },
  description: 'Any text of yours. Requests with the same key, path and body are carried out once.',
};
const SPENDS = /^(start|survey|steer|extend|fork)/;

/** As input, a reply allows other fields, which later releases may add. */
const CONVERSION = {
  io: 'input',
  unrepresentable: 'any',
  override({ jsonSchema }) {
    if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  },
} satisfies z.core.ToJSONSchemaParams;

const pointerTo = (name: string) => `#/components/schemas/${name}`;
const contentOf = (name: string, type = 'application/json') => ({ [type]: { schema: { $ref: pointerTo(name) } } });
const bodyName = ({ name }: Route) => `${name.replace(/^./, (letter) => letter.toUpperCase())}Request`;

function describeOperation(path: string, route: Route) {
  const { name, summary, query, body, reply, status = 200, types: [type, ...otherTypes] = [] } = route;
  const inPath = Object.entries(PATH_PARAMETERS).filter(([parameter]) => path.includes(`:${parameter}`));
  const inQuery = Object.entries((query && z.toJSONSchema(query, CONVERSION).properties) ?? {});
  const replyName = Object.entries(NAMED).find(([, schema]) => schema === reply)?.[0] ?? '';
  const content = { ...contentOf(replyName, type), ...Object.fromEntries(otherTypes.map((other) => [other, {}])) };
  return {
    operationId: name,
    summary,
    parameters: [
      ...inPath.map(([name, parameter]) => ({ name, in: 'path', required: true, ...parameter })),
      ...inQuery.map(([name, schema]) => ({ name, in: 'query', description: Object(schema).description, schema })),
      ...(SPENDS.test(name) ? [KEY_HEADER] : []),
    ],
    ...(body && {
      requestBody: { required: !body.safeParse({}).success, content: contentOf(bodyName(route)) },
    }),
    responses: {
      [status]: { description: 'Success.', content },
      default: { description: 'An error: 400, 401, 403, 404, 409, 413, 429, 500 or 503.', content: contentOf('Error') },
    },
  };
}

/** The API's description, made from the schemas that check its requests and type its replies. */
export function describeApi() {
  const names = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(NAMED)) names.add(schema, { id });
  const paths: Record<string, object> = {};
  for (const [name, route] of Object.entries<Route>(ROUTES)) {
    const [method = '', path = ''] = name.split(' ');
    const template = path.replace(/:(\w+)/g, '{$1}');
    paths[template] = { ...paths[template], [method.toLowerCase()]: describeOperation(path, route) };
    if (route.body) names.add(route.body, { id: bodyName(route) });
  }
  const schemas = Object.entries(z.toJSONSchema(names, { ...CONVERSION, uri: pointerTo }).schemas).map(
    ([name, { $schema: _dialect, $id: _id, ...schema }]) => [name, schema],
  );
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
