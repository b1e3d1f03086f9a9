import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterEach } from '@jest/globals';
import { answerModern } from './modern.js';

const running = [];
afterEach(() => {
  for (const server of running.splice(0)) server.close().closeAllConnections();
});

/** An MCP server on the loopback interface. With `oauth`, it is its own authorization server, and strict about it. */
export async function startServer({ oauth = false, registers = true, approves = true } = {}) {
  const state = { access: new Set(), refresh: new Set(), issued: [], requests: [], grant: undefined };
  const issue = () => {
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    state.access.add(access_token);
    state.refresh.add(refresh_token);
    state.issued.push(access_token, refresh_token);
    return [200, { access_token, refresh_token, token_type: 'Bearer' }];
  };
  const routes = {
    '/.well-known/oauth-protected-resource/mcp': () => [
      200,
      { resource: `${base}/mcp`, authorization_servers: [base] },
    ],
    '/.well-known/oauth-authorization-server': () => [
      200,
      {
        issuer: base,
        authorization_endpoint: `${base}/authorize`,
        token_endpoint: `${base}/token`,
        registration_endpoint: registers ? `${base}/register` : undefined,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
      },
    ],
    '/register': ({ body }) => [201, { ...JSON.parse(body), client_id: 'registered' }],
    '/authorize': ({ query }) => {
      state.grant = { ...Object.fromEntries(query), code: randomUUID() };
      const outcome = approves ? `code=${state.grant.code}` : 'error=access_denied';
      return [302, {}, { location: `${state.grant.redirect_uri}?${outcome}&state=${state.grant.state}` }];
    },
    '/token': ({ body }) => {
      const form = Object.fromEntries(new URLSearchParams(body));
      const challenge = createHash('sha256')
        .update(form.code_verifier ?? '')
        .digest('base64url');
      const valid = form.refresh_token
        ? state.refresh.delete(form.refresh_token)
        : form.code === state.grant.code && challenge === state.grant.code_challenge && form.resource === `${base}/mcp`;
      return valid ? issue() : [400, { error: 'invalid_grant' }];
    },
    '/mcp': ({ body, headers, method }) => {
      if (oauth && !state.access.has(headers.authorization?.replace('Bearer ', ''))) {
        return [
          401,
          {},
          { 'www-authenticate': `Bearer resource_metadata="${base}/.well-known/oauth-protected-resource/mcp"` },
        ];
      }
      if (method !== 'POST') return [405, {}];
      const answer = answerModern(JSON.parse(body), headers);
      return [answer.error ? 400 : 200, answer];
    },
  };
  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, base);
    const { headers, method } = request;
    state.requests.push({ pathname, headers });
    const [status, json, extra] = routes[pathname]?.({ query, headers, method, body: await text(request) }) ?? [
      404,
      {},
    ];
    response.writeHead(status, { 'content-type': 'application/json', ...extra }).end(JSON.stringify(json));
  });
  running.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const base = `http://127.0.0.1:${server.address().port}`;
  return { url: `${base}/mcp`, state };
}
