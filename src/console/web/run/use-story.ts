import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { isOpen } from '../../../schema/names.js';
import type { RunEvent } from '../../../schema/report.js';
import type { RunStatus } from '../../../schema/result.js';
import { useIsVisible } from '../shared/hooks.js';
import { followRun } from './events.js';
import { type Entry, Story } from './story.js';

const FIRST_STEPS = 30;
const MORE_STEPS = 100;
const DRAW_MS = 60;

/** The first step on show. The steps from it `until` another are being loaded. */
type Range = { from: number; until?: number };

/** A run's latest steps, kept current, and earlier ones on request. `onChange` is told when its status may be stale. */
export function useStory({ id, status, lastStep }: RunStatus, onChange: () => Promise<void>) {
  const story = useMemo(() => new Story(), []);
  const [range, setRange] = useState<Range>({ from: Math.max(0, lastStep - FIRST_STEPS + 1) });
  const [endings, setEndings] = useState(0);
  const [opening, setOpening] = useState<Entry>();
  const [, setDrawn] = useState(0);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  const visible = useIsVisible();
  const open = isOpen(status);

  const readInto = () => {
    const read = story.reader();
    return (event: RunEvent) => {
      read(event);
      timer.current ??= setTimeout(() => {
        timer.current = undefined;
        setDrawn((count) => count + 1);
      }, DRAW_MS);
    };
  };

  // A browser has only six connections to a host, so a hidden tab gives its own up. An extended run opens again.
  useEffect(() => {
    if (!visible) return;
    const read = readInto();
    const take = (event: RunEvent) => {
      read(event);
      if (open && (event.type === 'status' || event.type === 'notice')) void onChange();
      // Someone else may extend the run before its status is seen as closed.
      if (open && event.type === 'end') void onChange().then(() => setEndings((count) => count + 1));
    };
    return followRun(id, () => story.entries.at(-1)?.step.step ?? range.from, take, onChange);
  }, [visible, open, endings]);

  useEffect(() => {
    const { from, until } = range;
    if (until === undefined) return;
    const read = readInto();
    const isPast = (event: RunEvent) => event.type === 'end' || (event.type === 'step' && event.step.step >= until);
    const take = (event: RunEvent) => (isPast(event) ? setRange({ from }) : read(event));
    return followRun(id, () => from, take);
  }, [range]);

  // The first step has the plan, however long ago it was.
  useEffect(() => {
    if (range.from <= 1) return;
    const first = new Story();
    const read = first.reader();
    const stop = followRun(
      id,
      () => 0,
      (event) => {
        if (event.type !== 'step') return;
        stop();
        read(event);
        setOpening(first.entries[0]);
      },
    );
    return stop;
  }, []);

  const { entries, live } = story;
  const { from, until } = range;
  const earlier = from > (opening?.step.step ?? 1) && {
    isLoading: until !== undefined,
    show: () => until === undefined && setRange({ from: Math.max(0, from - MORE_STEPS), until: from }),
  };
  return { entries, live, earlier, planned: entries.findLast(({ plan }) => plan) ?? opening };
}
