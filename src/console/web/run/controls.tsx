import { useState } from 'preact/hooks';
import { describeOrder } from '../../../report/orders.js';
import type { ServerInfo } from '../../../schema/api.js';
import type { RunStatus } from '../../../schema/result.js';
import { order } from '../shared/api.js';
import { useForm } from '../shared/form.js';
import { useAction } from '../shared/hooks.js';
import { Dialog, Failure, Message, submitOnShortcut } from '../shared/parts.js';
import { Prose } from './step.js';

interface Props {
  run: RunStatus;
  onChange(): Promise<void>;
}

const WARNINGS = {
  'wrap-up': ['Wrap up now?', 'The model stops researching and writes its report from what it has found.', 'Wrap up'],
  cancel: [
    'Cancel this run?',
    'It stops at once. You get the evidence so far, and no written answer.',
    'Cancel the run',
  ],
} as const;

const useSteering = (id: string) => useForm(`steer ${id}`, { text: '' }, { text: 'Your hint' });

export function Controls({ run: { id, status }, onChange }: Props) {
  const steering = useSteering(id);
  const { text } = steering.values;
  const [confirming, setConfirming] = useState<keyof typeof WARNINGS>();
  const ordering = useAction();

  const steer = steering.submit(
    (key) => order(id, 'steer', { text }, key),
    (_receipt, left) => {
      // More may have been typed meanwhile.
      if (left.text.startsWith(text)) steering.set({ text: left.text.slice(text.length) });
      void onChange();
    },
  );
  const send = (verb: 'pause' | 'resume' | keyof typeof WARNINGS) =>
    ordering.perform(async () => {
      setConfirming(undefined);
      await order(id, verb);
      await onChange();
    });

  return (
    <div class="controls">
      <form onSubmit={steer}>
        <textarea
          aria-label="Steer the run"
          placeholder="Add a hint, or change course"
          dir="auto"
          rows={1}
          required
          value={text}
          onInput={(event) => steering.set({ text: event.currentTarget.value })}
          onKeyDown={submitOnShortcut}
        />
        <button type="submit" aria-disabled={steering.busy}>
          Steer
        </button>
      </form>
      <div class="buttons">
        <button type="button" aria-disabled={ordering.busy} onClick={send(status === 'paused' ? 'resume' : 'pause')}>
          {status === 'paused' ? 'Resume' : 'Pause'}
        </button>
        <button type="button" onClick={() => setConfirming('wrap-up')}>
          Wrap up
        </button>
        <button type="button" class="danger" onClick={() => setConfirming('cancel')}>
          Cancel
        </button>
      </div>
      <Failure message={steering.error ?? ordering.error} />
      {confirming && (
        <Dialog title={WARNINGS[confirming][0]} onClose={() => setConfirming(undefined)}>
          <p>{WARNINGS[confirming][1]} You can still go on from there later.</p>
          <div class="buttons">
            <button type="button" class="primary" onClick={send(confirming)}>
              {WARNINGS[confirming][2]}
            </button>
            <button type="button" onClick={() => setConfirming(undefined)}>
              Keep going
            </button>
          </div>
        </Dialog>
      )}
    </div>
  );
}

/** The orders that the run has accepted and not yet carried out, whoever gave them. */
export function Orders({ run }: Pick<Props, 'run'>) {
  return (
    <div role="status">
      {run.orders.map((order) => (
        <div class="aside user">
          <b>{describeOrder(order)}</b>
          <Prose text={order.text ?? ''} />
        </div>
      ))}
    </div>
  );
}

/** A hint that was still being typed when the run ended. It goes nowhere. */
export function UnsentHint({ run }: Pick<Props, 'run'>) {
  const { values, clear } = useSteering(run.id);
  if (!values.text.trim()) return null;
  return (
    <div class="aside unsent">
      <b>The run ended while this was still in your box</b>
      <Prose text={values.text} />
      <button type="button" class="link" onClick={clear}>
        Discard it
      </button>
    </div>
  );
}

/** Why an open run does not move, other than an approval, and what to do. */
export function Trouble({ run, server, onChange }: Props & { server: ServerInfo | undefined }) {
  const { id, status, reason, detail, served, taskQueue } = run;
  const { busy, error, perform } = useAction();
  if (served === false) {
    const elsewhere = `Use \`dogged resume ${id}\` in the folder where it began, or start a worker on the task queue \`${taskQueue}\`.`;
    const here = server?.advice ?? "This server's worker takes it up as soon as it can.";
    return (
      <div class="callout attention">
        <h2>No worker is serving this run</h2>
        <p>
          Nothing is lost. <Message text={taskQueue === server?.taskQueue ? here : elsewhere} />
        </p>
      </div>
    );
  }
  if (status !== 'waiting' || reason === 'approval') return null;
  return (
    <div class="callout attention">
      <h2>The run cannot go on</h2>
      <p>
        <Message text={detail ?? ''} />
      </p>
      {reason === 'credentials' && server?.worker === 'hosted' && taskQueue === server.taskQueue && (
        <p>
          The worker is part of <code>dogged serve</code>: stop that with Ctrl-C, and start it again with the right key.
        </p>
      )}
      {reason !== 'lost_calls' && reason !== 'credentials' && <p>Once that is fixed, it goes on by itself.</p>}
      <p>Nothing is lost meanwhile.</p>
      <Failure message={error} />
      <button type="button" aria-disabled={busy} onClick={perform(() => order(id, 'resume').then(onChange))}>
        Try again now
      </button>
    </div>
  );
}
