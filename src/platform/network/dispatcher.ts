// Loads undici, so it is imported only once a proxy is set or a long silence is allowed.
import { type buildConnector, Dispatcher, fetch, getGlobalDispatcher, Pool, ProxyAgent } from 'undici';
import { ProxyError } from './errors.js';
import { type ProxyServer, proxyFor, proxyHeaders } from './proxy.js';

const TUNNEL_TIMEOUT_MS = 20_000;

/** Marks the failures of connecting, since a request that was never written cannot have been billed. */
function marking(connect: buildConnector.connector): buildConnector.connector {
  return (options, done) =>
    connect(options, (...outcome) => {
      const [error] = outcome;
      if (!error) return done(...outcome);
      // undici gives the status only in its message.
      const status = /^Proxy response \((\d+)\)/.exec(error.message)?.[1];
      done(new ProxyError(status ? Number(status) : error), null);
    });
}

/** Sends every request through one proxy. */
export function proxyAgent(proxy: ProxyServer): Dispatcher {
  return new ProxyAgent({
    uri: `${proxy.protocol}//${proxy.address}`,
    ...(proxy.protocol === 'socks5:' ? proxy.login : { headers: proxyHeaders(proxy) }),
    // Many proxies allow tunnels only to port 443, so plain HTTP is forwarded, as curl does.
    proxyTunnel: false,
    clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: TUNNEL_TIMEOUT_MS }),
    factory: (origin, options) => new Pool(origin, { ...options, connect: marking(Reflect.get(options, 'connect')) }),
  });
}

/** Chooses for each request, since a redirect can lead to a host that has another route. */
class Router extends Dispatcher {
  readonly #agents = new Map<string, Dispatcher>();

  override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    const proxy = proxyFor(new URL(String(options.origin)));
    if (!proxy) return getGlobalDispatcher().dispatch(options, handler);
    const key = JSON.stringify(proxy);
    const agent = this.#agents.get(key) ?? proxyAgent(proxy);
    this.#agents.set(key, agent);
    return agent.dispatch(options, handler);
  }
}

const router = new Router();

/** Node's own `fetch` comes from another version of undici, whose classes this one does not take for its own. */
export async function routedFetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const request = new Request(input, init);
  const { url, method, headers, redirect } = request;
  const body = request.body && (await request.arrayBuffer());
  const options = { method, headers: [...headers], redirect, body, signal: init?.signal ?? request.signal };
  const dispatcher = Object(init).dispatcher instanceof Patient ? new Patient(router) : router;
  return fetch(url, { ...options, dispatcher }) as Promise<unknown> as Promise<Response>;
}

// Node's `fetch` gives up after 5 minutes without headers or body, whatever its caller is willing to wait.

/** Passes requests on with those limits off. */
export class Patient extends Dispatcher {
  constructor(private readonly route: Dispatcher = getGlobalDispatcher()) {
    super();
  }

  override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    return this.route.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  }
}
