import { request } from 'node:http';
import {
  Connection,
  type ConnectionOptions,
  defaultGrpcRetryOptions,
  isGrpcServiceError,
  makeGrpcRetryInterceptor,
  type TLSConfig,
} from '@temporalio/client';
import { DoggedError } from '../../schema/errors.js';
import { oneLine, printable } from '../../workflows/rules/text.js';
import { describeConnectionError, describeRoute, ProxyError } from '../network/errors.js';
import { type ProxyServer, proxyFor, proxyHeaders } from '../network/proxy.js';

const GRPC = { cancelled: 1, deadlineExceeded: 4, notFound: 5, permissionDenied: 7, unauthenticated: 16 };

export interface Target {
  /** Options that `NativeConnection.connect` accepts as they are. */
  connection: {
    address: string;
    tls?: TLSConfig | boolean;
    apiKey?: string;
    metadata?: Record<string, string>;
    proxy?: ReturnType<typeof nativeProxyOptions>;
  };
  proxy?: ProxyServer;
  namespace: string;
  /** The Temporal UI's base address, with no trailing slash. */
  uiUrl: string | undefined;
  embedded: boolean;
  /** The profile of temporal.toml that supplied settings, if one did. */
  profile?: string;
}

export function embeddedTarget({ address, uiUrl }: { address: string; uiUrl: string }): Target {
  return { connection: { address }, namespace: 'default', uiUrl, embedded: true };
}

/** A connection on which the server has accepted the credentials and knows the namespace. The caller closes it. */
export async function connectTarget(target: Target, seconds = 4): Promise<Connection> {
  const { address, tls, apiKey, metadata } = target.connection;
  if (target.proxy) await checkTunnel(address, target.proxy, seconds);
  const route = grpcRoute(address, target.proxy);
  const options = {
    address: route.address,
    // After a long outage, gRPC would wait up to two minutes before it tried again.
    channelArgs: { ...route.channelArgs, 'grpc.max_reconnect_backoff_ms': 2000 },
    tls,
    apiKey,
    // The SDK adds its own headers to the object that it is given.
    metadata: { ...metadata },
  };
  // The SDK's retries would replace the cause with a timeout, so the check is made on a connection without them.
  // It has its own socket, since a shared one that is waiting to reconnect would fail without trying.
  const channelArgs = { ...options.channelArgs, 'grpc.use_local_subchannel_pool': 1 };
  const probe = Connection.lazy({ ...options, channelArgs, interceptors: [] });
  try {
    await probe.withDeadline(Date.now() + seconds * 1000, () =>
      probe.workflowService.describeNamespace({ namespace: target.namespace }),
    );
  } catch (error) {
    throw explain(error, target);
  } finally {
    await probe.close();
  }
  return lazyConnection(options);
}

/** A connection that is safe to close at any time. */
export const lazyConnection = (options: ConnectionOptions) =>
  Connection.lazy({ ...options, interceptors: [makeGrpcRetryInterceptor(defaultGrpcRetryOptions()), failIfClosed] });

type Interceptor = NonNullable<ConnectionOptions['interceptors']>[number];
type Call = ReturnType<Interceptor>;

/** The SDK retries from a timer. If the connection has been closed meanwhile, gRPC throws there and ends the process. */
const failIfClosed: Interceptor = (options, nextCall) => {
  try {
    return nextCall(options) as Call;
  } catch {
    const ignore = () => {};
    const start: Call['start'] = (metadata, listener) =>
      listener?.onReceiveStatus?.({ code: GRPC.cancelled, details: 'The connection was closed', metadata });
    return { start, sendMessage: ignore, halfClose: ignore } as unknown as Call;
  }
};

function explain(error: unknown, { connection, namespace, embedded, profile, proxy }: Target): unknown {
  if (!isGrpcServiceError(error)) return error;
  const server = `Temporal at ${describeRoute(connection.address, proxy)}`;
  const check = (variables: string) => `Check ${profile ? `${profile}, or ` : ''}${variables}.`;
  const code: number = error.code;
  if (code === GRPC.notFound) {
    return new DoggedError(
      'usage',
      `${server} has no namespace ${JSON.stringify(namespace)}. ${check('TEMPORAL_NAMESPACE')}`,
    );
  }
  if (code === GRPC.unauthenticated || code === GRPC.permissionDenied) {
    const refused = connection.apiKey ? 'the API key' : 'access';
    const advice = check('TEMPORAL_API_KEY and TEMPORAL_NAMESPACE');
    return new DoggedError(
      'usage',
      `${server} refused ${refused} for namespace ${JSON.stringify(namespace)}. ${advice}`,
    );
  }
  const advice = embedded ? 'Run `dogged down`, then try again.' : check('TEMPORAL_ADDRESS and the TLS settings');
  const cause = code === GRPC.deadlineExceeded ? 'no answer in time' : causeIn(error.details, connection.apiKey);
  return new DoggedError('unavailable', `Cannot reach ${server} (${cause}). ${advice}`);
}

/** The part of gRPC's text that tells users something. A gateway's reply may repeat the key. */
function causeIn(details: string, apiKey: string | undefined): string {
  const cause = (apiKey ? details.replaceAll(apiKey, '[key]') : details)
    .replace(/^.*Last error: (Error: )?/s, '')
    .replace(/^\w+:error:\w+:SSL routines:\w*:([^:]+).*/s, 'TLS: $1')
    .replace(/\.? Resolution note:.*/s, '');
  return oneLine(printable(cause), 200);
}

// The way to a Temporal server through an HTTP proxy, for the client and for the worker's native connection.

const LOOPBACK_ADDRESS = /^(localhost|127\.[\d.]+|\[::1\])(:|$)/i;

/** A server on this machine is reached directly: it may be the embedded one, named by its address. */
export function temporalProxy(address: string, isEncrypted: boolean, env: NodeJS.ProcessEnv): ProxyServer | undefined {
  if (LOOPBACK_ADDRESS.test(address) || !URL.canParse(`http://${address}`)) return undefined;
  const forScheme = (scheme: string) => proxyFor(new URL(`${scheme}://${address}`), env);
  // gRPC always asks for a tunnel, so its clients all read HTTPS_PROXY, with TLS or without.
  const proxy = forScheme('https') ?? (isEncrypted ? undefined : forScheme('http'));
  if (!proxy || proxy.protocol === 'http:') return proxy;
  throw new DoggedError(
    'usage',
    `Temporal at ${address} can be reached only through an http:// proxy, and ${proxy.variable} is not one. ` +
      'Change it, or add the host to NO_PROXY.',
  );
}

export const nativeProxyOptions = ({ address, login }: ProxyServer) =>
  ({ type: 'http-connect', targetHost: address, basicAuth: login }) as const;

/** grpc-js would read the lower-case variables, by rules of its own. So it is always told the route. */
function grpcRoute(address: string, proxy: ProxyServer | undefined) {
  const tunnel = proxy && {
    'grpc.http_connect_target': `dns:${address}`,
    'grpc.default_authority': address,
    ...(proxy.login && { 'grpc.http_connect_creds': `${proxy.login.username}:${proxy.login.password}` }),
  };
  return { address: proxy?.address ?? address, channelArgs: { 'grpc.enable_http_proxy': 0, ...tunnel } };
}

/** Opens a tunnel and closes it. gRPC does not pass on why a proxy refused. */
function checkTunnel(address: string, proxy: ProxyServer, seconds: number): Promise<void> {
  return new Promise((resolve, reject) => {
    const fail = (error: Error) => {
      const problem = describeConnectionError(address, proxy, error);
      reject(new DoggedError('unavailable', `Cannot reach Temporal at ${problem}. NO_PROXY can exempt the host.`));
    };
    const headers = { host: address, ...proxyHeaders(proxy) };
    const tunnel = request(`http://${proxy.address}`, {
      method: 'CONNECT',
      path: address,
      headers,
      agent: false,
      timeout: seconds * 1000,
    });
    tunnel.on('connect', ({ statusCode = 0 }, socket) => {
      socket.destroy();
      if (statusCode === 200) resolve();
      else fail(new ProxyError(statusCode));
    });
    tunnel.on('timeout', () => tunnel.destroy(new Error('no answer in time')));
    tunnel.on('error', fail).end();
  });
}
