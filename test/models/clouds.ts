// Bedrock's and Vertex's wire formats on loopback, in front of the scripted model, and their real clients.
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk';
import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import { listen } from '../platform/network/support.js';

const SECRETS = { aws: 'not-a-real-aws-secret', google: 'not-a-real-google-token' };

function uint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
const withChecksum = (bytes) => Buffer.concat([bytes, uint32(crc32(bytes))]);

/** One message of AWS's binary event stream. */
function frame(fields, json) {
  const header = ([name, value]) =>
    `${String.fromCharCode(name.length)}${name}\x07\0${String.fromCharCode(value.length)}${value}`;
  const headers = Buffer.from(
    Object.entries({ ...fields, ':content-type': 'application/json' })
      .map(header)
      .join(''),
  );
  const body = Buffer.from(JSON.stringify(json));
  const prelude = withChecksum(Buffer.concat([uint32(16 + headers.length + body.length), uint32(headers.length)]));
  return withChecksum(Buffer.concat([prelude, headers, body]));
}

const asJson = (data) => JSON.stringify(data);

// Each client is given its credentials whole. Without them, it would look for a cloud's metadata server.
export const BEDROCK = {
  client: (baseURL, options) =>
    new AnthropicBedrock({
      baseURL,
      awsRegion: 'us-east-1',
      apiKey: null,
      ...(options ?? { awsAccessKey: 'AKIDEXAMPLE', awsSecretKey: SECRETS.aws }),
    }),
  path: /^\/model\/([^/]+)\/invoke-with-response-stream$/,
  authorization: /^AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE\/\d+\/us-east-1\/bedrock\//,
  contentType: 'application/vnd.amazon.eventstream',
  event: (data) =>
    frame(
      { ':message-type': 'event', ':event-type': 'chunk' },
      { bytes: Buffer.from(asJson(data)).toString('base64') },
    ),
  streamError: ({ type, message }) => frame({ ':message-type': 'exception', ':exception-type': type }, { message }),
};

export const VERTEX = {
  client: (baseURL, options) =>
    new AnthropicVertex({
      baseURL: `${baseURL}/v1`,
      projectId: 'shop',
      region: 'global',
      authClient: { getRequestHeaders: async () => new Headers({ authorization: `Bearer ${SECRETS.google}` }) },
      ...options,
    }),
  path: /^\/v1\/projects\/shop\/locations\/[\w-]+\/publishers\/anthropic\/models\/([^/]+):streamRawPredict$/,
  authorization: new RegExp(`^Bearer ${SECRETS.google}$`),
  contentType: 'text/event-stream',
  event: (data) => `event: ${data.type}\ndata: ${asJson(data)}\n\n`,
  streamError: (error) => VERTEX.event({ type: 'error', error }),
};

/**
 * `faults` answer the first requests: `{ status, headers, body }`, or `{ afterEvents, type, message }` in the stream.
 * `problems` lists the requests that the cloud would not have taken.
 */
export async function startCloud(cloud, model, faults = []) {
  const [ids, problems] = [[], []];
  const server = createServer(async (request, response) => {
    const { anthropic_version: version, ...body } = JSON.parse(await text(request));
    const id = decodeURIComponent(cloud.path.exec(request.url)?.[1] ?? '');
    const isSigned = cloud.authorization.test(request.headers.authorization) && !request.headers['x-api-key'];
    if (!id || !isSigned || !version || 'model' in body) problems.push(request.url);
    const fault = faults[ids.push(id) - 1];
    const json = { 'content-type': 'application/json' };
    if (fault?.status) return response.writeHead(fault.status, { ...json, ...fault.headers }).end(asJson(fault.body));

    const reply = await fetch(`${model.url}/v1/messages`, {
      method: 'POST',
      headers: { ...json, 'x-api-key': model.apiKey, 'anthropic-version': '2023-06-01' },
      body: asJson({ ...body, model: id, stream: true }),
    });
    if (!reply.ok) return response.writeHead(reply.status, json).end(await reply.text());
    const events = [...(await reply.text()).matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
    response.writeHead(200, { 'content-type': cloud.contentType });
    for (const event of events.slice(0, fault?.afterEvents)) response.write(cloud.event(event));
    response.end(fault && cloud.streamError({ type: fault.type, message: fault.message }));
  });
  return { url: `http://${await listen(server)}`, ids, problems };
}
