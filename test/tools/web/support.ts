import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach, expect } from '@jest/globals';
import { startScriptedModel } from '../../../src/testing/index.js';
import { webTools } from '../../../src/tools/web/index.js';
import { askHelperAt } from '../../models/support.js';

const open = [];
afterEach(() => Promise.all(open.splice(0).map((server) => server.close())));

export const serve =
  (type, body, headers = {}) =>
  (response) =>
    response.writeHead(200, { ...(type && { 'content-type': type }), ...headers }).end(body);
export const status =
  (code, headers = {}) =>
  (response) =>
    response.writeHead(code, headers).end();
export const redirect = (location) => status(302, { location });

/** A web site on loopback. Routes are by path. */
export async function startSite(routes, name = '127.0.0.1') {
  const requests = [];
  const server = createServer((request, response) => {
    const url = new URL(request.url, `http://${name}`);
    requests.push({ url, headers: request.headers });
    (routes[decodeURI(url.pathname)] ?? status(404))(response);
  });
  await once(server.listen(0, name), 'listening');
  open.push({ close: () => server.close().closeAllConnections() });
  const { port } = server.address();
  return { port, host: `${name}:${port}`, url: `http://${name}:${port}`, requests, server };
}

/** A scripted helper model, and the `askHelper` that talks to it. */
export async function startHelper(script) {
  const model = await startScriptedModel(script);
  open.push(model);
  return { model, askHelper: askHelperAt(model) };
}

/** The two tools as functions, which check that every result fits its room. */
export function tools(options) {
  const [fetch, search] = webTools(options).map((tool) => async (args, overrides = {}) => {
    const context = { signal: new AbortController().signal, maxChars: 7_900, ...overrides };
    const output = await tool.call(args, context);
    expect(output.text.length + output.note.length + 1).toBeLessThanOrEqual(context.maxChars);
    return output;
  });
  return { fetch, search };
}

/** A site, and a way to fetch its paths. */
export async function visit(routes) {
  const site = await startSite(routes);
  const { fetch } = tools({ allowHosts: [site.host] });
  return { site, get: (path, args = {}, context = {}) => fetch({ url: site.url + path, ...args }, context) };
}

export const final = (words) => ({ name: 'ToolError', message: expect.stringContaining(words) });
export const passing = (words) => ({ ...final(words), name: 'RetryableToolError' });
