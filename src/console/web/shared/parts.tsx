import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { stoppingName } from '../../../report/orders.js';
import type { Status } from '../../../schema/names.js';
import type { RunSummary } from '../../../schema/result.js';
import { printable } from '../../../workflows/rules/text.js';
import { withControls } from './wording.js';

/** A message of the server, whose commands and option names stand in backticks. */
export function Message({ text }: { text: string }) {
  const parts = printable(withControls(text)).split(/`([^`]+)`/);
  return <>{parts.map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}

export function Failure({ message }: { message: string | undefined }) {
  if (!message) return null;
  return (
    <p class="failure" role="alert">
      <Message text={message} />
    </p>
  );
}

type Standing = Pick<RunSummary, 'status' | 'reason'> & { served?: boolean | null };

const LABELS: Record<Status, string> = {
  running: 'Running',
  paused: 'Paused',
  waiting: 'Waiting',
  done: 'Done',
  exhausted: 'Out of budget',
  stuck: 'Stuck',
  stopped: 'Wrapped up',
  refused: 'Refused',
  cancelled: 'Cancelled',
  failed: 'Failed',
};

export const needsPerson = ({ status, served }: Standing) =>
  status === 'waiting' || status === 'paused' || served === false;

export function statusLabel({ status, reason, served }: Standing): string {
  const stopping = stoppingName({ status, reason });
  if (stopping) return stopping;
  if (status === 'running' && served === false) return 'No worker';
  return status === 'waiting' && reason === 'approval' ? 'Needs approval' : LABELS[status];
}

export function Badge({ run }: { run: Standing }) {
  return <span class={`badge ${needsPerson(run) ? 'needs-person' : run.status}`}>{statusLabel(run)}</span>;
}

export function When({ iso }: { iso: string }) {
  const date = new Date(iso);
  const now = new Date();
  const style: Intl.DateTimeFormatOptions =
    date.toDateString() === now.toDateString()
      ? { timeStyle: 'short' }
      : { day: 'numeric', month: 'short', year: date.getFullYear() === now.getFullYear() ? undefined : 'numeric' };
  return (
    <time dateTime={iso} title={date.toLocaleString()}>
      {date.toLocaleString(undefined, style)}
    </time>
  );
}

interface DialogProps {
  title: string;
  kind?: 'sheet';
  onClose(): void;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. The browser traps the focus, and gives it back on closing. */
export function Dialog({ title, kind, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.setAttribute('closedby', 'any');
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} class={kind} aria-labelledby={heading} onClose={() => dialog.current && onClose()}>
      <div class="dialog-head">
        <h2 id={heading}>{title}</h2>
        <button type="button" class="quiet" aria-label="Close" onClick={onClose}>
          ✕
        </button>
      </div>
      {children}
    </dialog>
  );
}

interface FoldProps {
  class: string;
  summary: ComponentChildren;
  children: ComponentChildren;
}

/** Its content is put in the page only once it is opened. */
export function Fold({ summary, children, ...rest }: FoldProps) {
  const [open, setOpen] = useState(false);
  return (
    <details {...rest} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}

/** Ctrl+Enter or ⌘+Enter in a text area submits its form. */
export function submitOnShortcut(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
}

/** Moves the focus to a page's content, for a person who has asked for that page. */
export const focusPage = () => document.getElementById('page')?.focus({ preventScroll: true });
