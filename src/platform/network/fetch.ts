import { ConnectionError, causeOfFailedFetch, describeConnectionError } from './errors.js';
import { proxiesInUse, proxyFor } from './proxy.js';

/** Somewhat under Node's own limit on a silence, whose timers are coarse. */
const SAFE_SILENCE_MS = 290_000;

/** The options of a `fetch` that its caller will itself give up after a silence this long, and that nothing else may. */
export async function allowingSilence<Init extends object>(ms: number, init: Init): Promise<Init> {
  if (ms <= SAFE_SILENCE_MS) return init;
  const { Patient } = await import('./dispatcher.js');
  return { ...init, dispatcher: new Patient(Object(init).dispatcher) };
}

/** `fetch` that follows HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY. A failure names the host, proxy and cause. */
export async function proxyFetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const send = proxiesInUse().length > 0 ? (await import('./dispatcher.js')).routedFetch : fetch;
  try {
    return await send(input, init);
  } catch (error) {
    if (Object(error).message !== 'fetch failed') throw error;
    const url = new URL(input instanceof Request ? input.url : input);
    const cause = causeOfFailedFetch(error);
    throw new ConnectionError(describeConnectionError(url.host, proxyFor(url), cause), { cause });
  }
}
