import { useEffect, useRef, useState } from 'preact/hooks';
import { type ApiError, toApiError } from './api.js';
import { RECONNECTED } from './resource.js';
import { type Labels, withLabels } from './wording.js';

/** Runs what a button does. A press while one is under way, or the second click of a double click, does nothing. */
export function useAction(labels?: Labels) {
  const [state, setState] = useState<{ busy: boolean; error?: ApiError }>({ busy: false });
  const underWay = useRef(false);
  // A failure of the connection is no longer true once that is back.
  useEffect(() => {
    const forget = () => setState((now) => (now.error?.isTransient ? { busy: false } : now));
    addEventListener(RECONNECTED, forget);
    return () => removeEventListener(RECONNECTED, forget);
  }, []);
  const perform = (action: () => Promise<unknown>) => async (event?: Event) => {
    event?.preventDefault();
    if (underWay.current || (event instanceof MouseEvent && event.detail > 1)) return;
    underWay.current = true;
    setState({ busy: true });
    const error = await action().then(() => undefined, toApiError);
    underWay.current = false;
    setState({ busy: false, error });
  };
  return { busy: state.busy, error: state.error && withLabels(state.error.message, labels), perform };
}

/** The value, once it has stayed the same for a while. */
export function useSettled<Value>(value: Value, ms: number, initial = value): Value {
  const [settled, setSettled] = useState(initial);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

export function useIsVisible(): boolean {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = () => setVisible(!document.hidden);
    document.addEventListener('visibilitychange', update);
    return () => document.removeEventListener('visibilitychange', update);
  }, []);
  return visible;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = title;
  }, [title]);
}
