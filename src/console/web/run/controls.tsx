import { useState } from 'preact/hooks';
import type { ServerInfo } from '../../../schema/api.js';
import type { RunStatus } from '../../../schema/result.js';
import { order } from '../shared/api.js';
import { readDraft, useAction, useDraft } from '../shared/hooks.js';
import { Dialog, Failure, Message, submitOnShortcut } from '../shared/parts.js';

interface Props {
  run: RunStatus;
  onChange(): Promise<void>;
}

const RECEIPTS = {
  pause: 'Calls in flight will finish, and no more will start.',
  resume: 'The run goes on.',
  'wrap-up': 'The model will report what it has found so far.',
  cancel: 'The run is stopping.',
};

const WARNINGS = {
  'wrap-up': ['Wrap up now?', 'The model stops researching and writes its report from what it has found.', 'Wrap up'],
  cancel: [
    'Cancel this run?',
    'It stops at once. You get the evidence so far, and no written answer.',
    'Cancel the run',
  ],
} as const;

export function Controls({ run: { id, status }, onChange }: Props) {
  const [text, setText] = useDraft(id);
  const [receipt, setReceipt] = useState('');
  const [confirming, setConfirming] = useState<keyof typeof WARNINGS>();
  const steering = useAction();
  const ordering = useAction();

  const steer = steering.perform(async () => {
    await order(id, 'steer', { text });
    // More may have been typed meanwhile.
    const typed = readDraft(id);
    setText(typed.startsWith(text) ? typed.slice(text.length) : typed);
    setReceipt('Sent. The model reads it before its next step.');
  });
  const send = (verb: keyof typeof RECEIPTS) =>
    ordering.perform(async () => {
      setConfirming(undefined);
      await order(id, verb);
      setReceipt(RECEIPTS[verb]);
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
          onInput={(event) => setText(event.currentTarget.value)}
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
        <small role="status">{receipt}</small>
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
      {reason !== 'lost_calls' && <p>Once that is fixed, it goes on by itself. Nothing is lost meanwhile.</p>}
      <Failure message={error} />
      <button type="button" aria-disabled={busy} onClick={perform(() => order(id, 'resume').then(onChange))}>
        Try again now
      </button>
    </div>
  );
}
