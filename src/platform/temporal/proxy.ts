// The way to a Temporal server through an HTTP proxy, for the client and for the worker's native connection.
import { request } from 'node:http';
import { DoggedError } from '../../schema/errors.js';
import { describeConnectionError, ProxyError } from '../network/errors.js';
import { type ProxyServer, proxyFor, proxyHeaders } from '../network/proxy.js';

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
export function grpcRoute(address: string, proxy: ProxyServer | undefined) {
  const tunnel = proxy && {
    'grpc.http_connect_target': `dns:${address}`,
    'grpc.default_authority': address,
    ...(proxy.login && { 'grpc.http_connect_creds': `${proxy.login.username}:${proxy.login.password}` }),
  };
  return { address: proxy?.address ?? address, channelArgs: { 'grpc.enable_http_proxy': 0, ...tunnel } };
}

/** Opens a tunnel and closes it. gRPC does not pass on why a proxy refused. */
export function checkTunnel(address: string, proxy: ProxyServer, seconds: number): Promise<void> {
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
