import { useEffect, useRef, useState } from 'preact/hooks';
import { toApiError } from './api.js';
import { type Labels, withLabels } from './wording.js';

/** Runs what a button does. A press while one is under way, or the second click of a double click, does nothing. */
export function useAction(labels?: Labels) {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const underWay = useRef(false);
  const perform = (action: () => Promise<unknown>) => async (event?: Event) => {
    event?.preventDefault();
    if (underWay.current || (event instanceof MouseEvent && event.detail > 1)) return;
    underWay.current = true;
    setState({ busy: true });
    const error = await action().then(
      () => undefined,
      (thrown) => withLabels(toApiError(thrown).message, labels),
    );
    underWay.current = false;
    setState({ busy: false, error });
  };
  return { ...state, perform };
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
