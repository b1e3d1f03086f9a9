import type { RunEvent } from '../../../schema/report.js';
import { runUrl } from '../shared/api.js';

const RETRY_MS = 2000;

/**
 * Follows a run until it ends, or until the returned function is called. A broken stream is opened again at
 * `fromStep()`, so events can come twice.
 */
export function followRun(
  id: string,
  fromStep: () => number,
  onEvent: (event: RunEvent) => void,
  onBreak?: () => void,
) {
  let source: EventSource;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const stop = () => {
    source.close();
    clearTimeout(timer);
  };
  const open = () => {
    source = new EventSource(runUrl(id, '/events', { fromStep: fromStep() }));
    source.onmessage = ({ data }) => {
      const event: RunEvent = JSON.parse(data);
      if (event.type === 'end') stop();
      onEvent(event);
    };
    // The browser's own retries end at the first error status.
    source.onerror = () => {
      stop();
      timer = setTimeout(open, RETRY_MS);
      onBreak?.();
    };
  };
  open();
  return stop;
}
