import { randomUUID } from 'node:crypto';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterEach } from '@jest/globals';
import { startConsole } from '../../src/console/server.js';
import { useAgents } from '../support/agent.js';
import { described, replyName } from '../support/openapi.js';

export const pathOf = ({ id }) => `/api/runs/${encodeURIComponent(id)}`;

export const eventsIn = (stream) =>
  [...stream.matchAll(/^(?:id: (.*)\n)?data: (.*)$/gm)].map(([, id, data]) => ({
    id,
    event: described('RunEvent', JSON.parse(data)),
  }));

/** Call once in a test file. The returned function starts an agent, and a server in front of it. */
export function useServers() {
  const servers = [];
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));
  const startAgent = useAgents({ shareWorker: true });

  return async function serve(script = [], options = {}, agentOptions = {}) {
    const agent = await startAgent(script, agentOptions);
    const token = randomUUID();
    const host = { root: agent.root, worker: 'hosted' };
    const server = await startConsole({ dogged: agent.dogged, token, port: 0, host, ...options });
    servers.push(server);

    const open = (path, init = {}) =>
      fetch(server.url + path, { ...init, headers: { authorization: `Bearer ${token}`, ...init.headers } });
    /** Every reply is held to what OpenAPI says of its route. */
    async function ask(method, path, body) {
      const response = await open(path, { method, body: JSON.stringify(body) });
      const { status } = response;
      const reply = await response.json();
      if (path !== '/api/openapi.json') described(replyName(method.toLowerCase(), path, status), reply);
      return { status, body: reply };
    }
    const get = (path) => ask('GET', path);
    const post = (path, body) => ask('POST', path, body);
    /** With no token, and with the path and headers as given, which `fetch` would correct. */
    const plain = (path, { method, ...headers } = {}) =>
      new Promise((resolve, reject) => {
        const onReply = async (reply) =>
          resolve({ status: reply.statusCode, headers: reply.headers, body: await text(reply) });
        request(server.url, { path, method, headers }, onReply).on('error', reject).end();
      });
    return { ...agent, server, token, open, get, post, plain };
  };
}
