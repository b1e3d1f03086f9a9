import { Connection, isGrpcServiceError, type TLSConfig } from '@temporalio/client';
import { DoggedError } from '../core/errors.js';
import { oneLine, printable } from '../core/text.js';

const CONNECT_MS = 4000;
const GRPC = { notFound: 5, permissionDenied: 7, unauthenticated: 16 };

export interface Target {
  /** Options that both `Connection.connect` and `NativeConnection.connect` accept as they are. */
  connection: { address: string; tls?: TLSConfig | boolean; apiKey?: string; metadata?: Record<string, string> };
  namespace: string;
  /** The Temporal UI's base address, with no trailing slash. */
  uiUrl: string | undefined;
  embedded: boolean;
}

export function embeddedTarget({ address, uiUrl }: { address: string; uiUrl: string }): Target {
  return { connection: { address }, namespace: 'default', uiUrl, embedded: true };
}

/** A connection on which the server has accepted the credentials and knows the namespace. The caller closes it. */
export async function connectTarget(target: Target): Promise<Connection> {
  const options = {
    ...target.connection,
    // The SDK adds its own headers to the object that it is given.
    metadata: { ...target.connection.metadata },
    // gRPC would send even a loopback connection to the user's HTTP proxy.
    channelArgs: target.embedded ? { 'grpc.enable_http_proxy': 0 } : {},
  };
  // The SDK's retries would replace the cause with a timeout, so the check is made on a connection without them.
  const probe = Connection.lazy({ ...options, interceptors: [] });
  try {
    await probe.withDeadline(Date.now() + CONNECT_MS, () =>
      probe.workflowService.describeNamespace({ namespace: target.namespace }),
    );
  } catch (error) {
    throw explain(error, target);
  } finally {
    await probe.close();
  }
  return Connection.lazy(options);
}

function explain(error: unknown, { connection, namespace, embedded }: Target): unknown {
  if (!isGrpcServiceError(error)) return error;
  const server = `Temporal at ${connection.address}`;
  const code: number = error.code;
  if (code === GRPC.notFound) {
    return new DoggedError(
      'usage',
      `${server} has no namespace ${JSON.stringify(namespace)}. Check TEMPORAL_NAMESPACE.`,
    );
  }
  if (code === GRPC.unauthenticated || code === GRPC.permissionDenied) {
    const refused = connection.apiKey ? 'the API key' : 'access';
    const advice = 'Check TEMPORAL_API_KEY and TEMPORAL_NAMESPACE.';
    return new DoggedError(
      'usage',
      `${server} refused ${refused} for namespace ${JSON.stringify(namespace)}. ${advice}`,
    );
  }
  const advice = embedded ? 'Run `dogged down`, then try again.' : 'Check TEMPORAL_ADDRESS and the TLS settings.';
  const details = connection.apiKey ? error.details.replaceAll(connection.apiKey, '[key]') : error.details;
  return new DoggedError('unavailable', `Cannot reach ${server} (${oneLine(printable(details), 200)}). ${advice}`);
}
