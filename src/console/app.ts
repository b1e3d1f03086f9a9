// What the server answers, in the order in which a request meets it.
import { fileURLToPath } from 'node:url';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { Dogged } from '../runs/dogged.js';
import { HTTP_STATUS, ROUTES, type Route, type RouteName } from '../schema/api.js';
import { oneLine, plural } from '../workflows/rules/text.js';
import { checkAddresses, tokenGuards } from './access.js';
import { Demo } from './demo.js';
import { describeError, Refusal } from './errors.js';
import { securityHeaders } from './headers.js';
import { describeServer, type Host } from './host.js';
import { controlRoutes } from './routes/control.js';
import { describeApi } from './routes/openapi.js';
import { originalRoutes } from './routes/originals.js';
import { type Handlers, readRequest } from './routes/route.js';
import { surveyRoutes } from './routes/surveys.js';
import { watchingRoutes } from './routes/watch.js';
import { Viewers } from './viewers.js';

const MAX_BODY_BYTES = 2_000_000;
const REACH_MS = 3000;
const WEB_FOLDER = fileURLToPath(new URL('../../dist/console/web', import.meta.url));

export interface AppOptions {
  dogged: Dogged;
  token: string;
  host: Host;
  /** The address to listen on. */
  hostname: string;
  publicUrls: URL[];
  maxStreams?: number;
  /** Answers at `/mcp`. */
  mcp?(request: Request): Promise<Response>;
  /** Told of faults that are not the caller's. */
  onError?(error: unknown): void;
}

function refuseLargeBody(): never {
  throw new Refusal('too_large', `The body is over the limit of ${plural(MAX_BODY_BYTES, 'byte')}.`);
}

export function createApp({ dogged, token, host, hostname, publicUrls, maxStreams, mcp, onError }: AppOptions) {
  const info = describeServer(host, dogged);
  const viewers = new Viewers(dogged, maxStreams);
  const demo = new Demo(dogged);
  const handlers: Handlers = {
    'GET /api/server': async () => info,
    ...watchingRoutes(dogged, viewers),
    ...controlRoutes(dogged, host, demo),
    ...originalRoutes(dogged, host),
    ...surveyRoutes(dogged, host),
  };
  const { signIn, requireToken } = tokenGuards(token, publicUrls);

  const app = new Hono().use(securityHeaders, checkAddresses(hostname, publicUrls));
  const limitBody = bodyLimit({ maxSize: MAX_BODY_BYTES, onError: refuseLargeBody });
  app.use('/api/*', requireToken, limitBody);
  if (mcp) app.all('/mcp', requireToken, limitBody, (c) => mcp(c.req.raw));
  app.get('/api/openapi.json', (c) => c.json(describeApi()));
  for (const [name, route] of Object.entries<Route>(ROUTES)) {
    const [method = '', path = ''] = name.split(' ');
    app.on(method, path, async (c) => {
      const request = await readRequest(c, route);
      // The SDK tries a call again for about 20 s, and an order could then be carried out after its sender has given up.
      if (!route.offline) await dogged.reach(REACH_MS);
      const reply = await handlers[name as RouteName](request as never);
      return reply instanceof Response ? reply : c.json(reply, route.status);
    });
  }
  app.get('/', signIn);
  app.get('*', serveStatic({ root: WEB_FOLDER }));
  app.notFound(({ req }) => {
    throw new Refusal('not_found', `There is no route ${req.method} ${oneLine(req.path, 200)}.`);
  });
  app.onError((cause, c) => {
    const error = describeError(cause);
    if (error.code === 'internal' && !c.req.raw.signal.aborted) onError?.(cause);
    if (error.code === 'unavailable' || error.code === 'too_many') c.header('Retry-After', '2');
    // The rest of the body is not read, so the connection can carry no other request.
    if (error.code === 'too_large') c.header('Connection', 'close');
    return c.json({ error }, HTTP_STATUS[error.code]);
  });

  async function close(): Promise<void> {
    viewers.close();
    await demo.stop();
  }
  return { fetch: app.fetch, close };
}
