import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import { type ApiError, request, toApiError } from './api.js';

const RETRY_MS = 2000;
const HIDDEN_MS = 20_000;
const TIMEOUT_MS = 60_000;
/** The window's event for a reply that follows a transient failure. */
export const RECONNECTED = 'reconnected';

interface Options<Data> {
  /** How long to wait before fetching it again. By default it is fetched once. */
  every?: (data: Data) => number | undefined;
  read?: (response: Response) => Promise<Data>;
}

export interface Resource<Data> {
  /** The last reply. It stays while the next one loads or fails. */
  data?: Data;
  error?: ApiError;
  /** Resolves once a reply that was asked for after this call has come. */
  refresh(): Promise<void>;
}

/** Keeps a reply of the API current, with one request at a time. A transient failure is tried again. */
export function useResource<Data>(url: string | undefined, options: Options<Data> = {}): Resource<Data> {
  const [state, setState] = useState<Omit<Resource<Data>, 'refresh'>>({});
  const latest = useRef(options);
  const waiters = useRef<(() => void)[]>([]);
  const wake = useRef(() => {});
  latest.current = options;

  useEffect(() => {
    if (!url) return;
    const leaving = new AbortController();
    let wasCutOff = false;
    const load = async (): Promise<number | undefined> => {
      const { every, read = (response) => response.json() } = latest.current;
      try {
        const signal = AbortSignal.any([leaving.signal, AbortSignal.timeout(TIMEOUT_MS)]);
        const data = await read(await request(url, { signal }));
        if (!leaving.signal.aborted) setState({ data });
        if (wasCutOff) dispatchEvent(new Event(RECONNECTED));
        wasCutOff = false;
        return every?.(data);
      } catch (thrown) {
        const error = toApiError(thrown);
        if (!leaving.signal.aborted) setState(({ data }) => ({ data, error }));
        wasCutOff = error.isTransient && !leaving.signal.aborted;
        return error.isTransient ? RETRY_MS : undefined;
      }
    };
    const keepLoading = async () => {
      while (!leaving.signal.aborted) {
        const served = waiters.current.splice(0);
        const wait = await load();
        for (const resolve of served) resolve();
        if (leaving.signal.aborted || waiters.current.length > 0) continue;
        let timer: ReturnType<typeof setTimeout> | undefined;
        await new Promise<void>((resolve) => {
          wake.current = resolve;
          if (wait !== undefined) timer = setTimeout(resolve, document.hidden ? HIDDEN_MS : wait);
        });
        clearTimeout(timer);
      }
    };
    const onReturn = () => !document.hidden && latest.current.every && wake.current();
    document.addEventListener('visibilitychange', onReturn, { signal: leaving.signal });
    void keepLoading();
    return () => {
      leaving.abort();
      wake.current();
    };
  }, [url]);

  const refresh = useCallback(
    () =>
      new Promise<void>((resolve) => {
        waiters.current.push(resolve);
        wake.current();
      }),
    [],
  );
  return { ...state, refresh };
}
