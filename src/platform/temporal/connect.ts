import { Connection, isGrpcServiceError, type TLSConfig } from '@temporalio/client';
import { DoggedError } from '../../schema/errors.js';
import { oneLine, printable } from '../../workflows/rules/text.js';
import { describeRoute } from '../network/errors.js';
import type { ProxyServer } from '../network/proxy.js';
import { checkTunnel, grpcRoute, type nativeProxyOptions } from './proxy.js';

const GRPC = { deadlineExceeded: 4, notFound: 5, permissionDenied: 7, unauthenticated: 16 };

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
  return Connection.lazy(options);
}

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
