import type { PendingApproval, RunStatus } from '../../../schema/result.js';
import { order } from '../shared/api.js';
import { textIn } from '../shared/fields.js';
import { useForm } from '../shared/form.js';
import { useAction, useSettled } from '../shared/hooks.js';
import { Failure, focusPage } from '../shared/parts.js';
import { Arguments, hasInvisible, Revealed } from './arguments.js';

/** A click that comes this soon after the calls have changed was meant for something else. */
const SETTLE_MS = 600;

interface Props {
  run: RunStatus;
  onChange(): Promise<void>;
}

export function Approvals({ run: { id, approvals }, onChange }: Props) {
  const waiting = approvals.map((call) => call.id).join();
  const isSettled = useSettled(waiting, SETTLE_MS, '') === waiting;
  return (
    <>
      {approvals.map((call) => (
        <Approval key={call.id} id={id} call={call} isSettled={isSettled} onChange={onChange} />
      ))}
    </>
  );
}

type ApprovalProps = { id: string; call: PendingApproval; isSettled: boolean } & Pick<Props, 'onChange'>;

function Approval({ id, call, isSettled, onChange }: ApprovalProps) {
  const { values, set, clear } = useForm(`deny ${call.id} ${id}`, { reason: '' });
  const { busy, error, perform } = useAction({ reason: 'Reason for denying' });
  const decide = (send: () => Promise<unknown>) =>
    perform(async () => {
      if (!isSettled) return;
      await send();
      clear();
      focusPage();
      await onChange();
    });
  const approve = (always?: boolean) => decide(() => order(id, 'approve', { call: call.id, always }));
  const deny = decide(() => order(id, 'deny', { call: call.id, reason: textIn(values.reason) }));
  return (
    <form class="callout attention approval" aria-label={`Call ${call.id}`} onSubmit={deny}>
      <h2>
        Allow{' '}
        <code>
          <Revealed text={call.tool} />
        </code>
        ?{' '}
        <small>
          Call {call.id}
          {call.id.includes('/') && ', by a sub-agent'}
        </small>
      </h2>
      {call.why && (
        <p>
          <Revealed text={call.why} />
        </p>
      )}
      <Arguments args={call.args} />
      {hasInvisible(call.args) && (
        <p class="failure">These arguments hold invisible characters, shown by their codes.</p>
      )}
      <Failure message={error} />
      <div class="buttons">
        <button type="button" class="primary" aria-disabled={busy || !isSettled} onClick={approve()}>
          Approve
        </button>
        {call.always && (
          <button type="button" aria-disabled={busy || !isSettled} onClick={approve(true)}>
            Allow {call.always} for this run
          </button>
        )}
        <button type="submit" aria-disabled={busy || !isSettled}>
          Deny
        </button>
        <input
          aria-label="Reason for denying"
          placeholder="Reason for denying (optional)"
          value={values.reason}
          onInput={(event) => set({ reason: event.currentTarget.value })}
        />
      </div>
    </form>
  );
}
