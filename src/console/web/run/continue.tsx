// The ways to go on from a run: a follow-up, more budget, and a fork.
import { useState } from 'preact/hooks';
import type { Status } from '../../../schema/names.js';
import type { RunStatus } from '../../../schema/result.js';
import { formatDuration, formatTokens, formatUsd } from '../../../workflows/rules/format.js';
import { plural } from '../../../workflows/rules/text.js';
import { order } from '../shared/api.js';
import { Field, numberIn, TextField, textIn } from '../shared/fields.js';
import { useAction, useDraft } from '../shared/hooks.js';
import { Dialog, Failure } from '../shared/parts.js';
import { ASK_PAGE, Link, navigate, runPage } from '../shared/router.js';

const TITLES = { 'follow-up': 'Ask a follow-up', budget: 'Add budget', resume: 'Go on' };
export type Extension = keyof typeof TITLES;

const ADVICE: Partial<Record<Status, string>> = {
  exhausted: 'The budget ran out before the work was done.',
  stuck: 'The run kept finding nothing new. Tell it what to try.',
  stopped: 'The run was wrapped up early. It can go on from where it stopped.',
  cancelled: 'The run was cancelled. It can go on from where it stopped.',
  refused: 'The model refused. Put the question another way, or choose another model.',
  failed: 'The run failed. Fix the cause below, and it can go on from where it stopped.',
};

export function Ending({ run, onExtend }: { run: RunStatus; onExtend(kind: Extension): void }) {
  if (run.status === 'done') return null;
  const kind = run.status === 'exhausted' ? 'budget' : 'resume';
  return run.reason === 'settings' ? (
    <p class="callout ended">
      The run could not start with these settings.
      <Link class="button primary" href={ASK_PAGE}>
        Ask again
      </Link>
    </p>
  ) : (
    <p class="callout ended">
      {ADVICE[run.status]}
      <button type="button" class="primary" onClick={() => onExtend(kind)}>
        {TITLES[kind]}
      </button>
    </p>
  );
}

type Amounts = Record<'usd' | 'steps' | 'tokens' | 'time' | 'model', string>;
const NO_AMOUNTS: Amounts = { usd: '', steps: '', tokens: '', time: '', model: '' };

const toOptions = ({ usd, steps, tokens, time, model }: Amounts, text: string) => ({
  text: textIn(text),
  maxUsd: numberIn(usd),
  maxSteps: numberIn(steps),
  maxTokens: numberIn(tokens),
  maxTime: textIn(time),
  model: textIn(model),
});

/** As much again of the budget that ran out. */
function suggest({ status, reason, budget }: RunStatus): Amounts {
  const again = { ...budget, time: budget.seconds && `${budget.seconds}s` };
  const ranOut = Object.entries(again).find(([name, amount]) => status === 'exhausted' && name === reason && amount);
  return ranOut ? { ...NO_AMOUNTS, [ranOut[0]]: String(ranOut[1]) } : NO_AMOUNTS;
}

interface AmountProps {
  run: RunStatus;
  /** The amounts add to the run's budget. Otherwise they replace it. */
  adds?: boolean;
  amounts: Amounts;
  onChange(amounts: Amounts): void;
}

function AmountFields({ run, adds, amounts, onChange }: AmountProps) {
  const { budget } = run;
  const field = (name: keyof Amounts, noun: string, limit: keyof typeof budget, format: (amount: number) => string) => {
    const ceiling = budget[limit];
    const now =
      ceiling !== null && (adds ? `${format(Math.max(0, ceiling - run[limit]))} left` : `Now ${format(ceiling)}`);
    return { label: `${adds ? 'Add' : 'Limit on'} ${noun}`, hint: now || 'No limit now', ...bind(name) };
  };
  const bind = (name: keyof Amounts) => ({
    value: amounts[name],
    onValue: (value: string) => onChange({ ...amounts, [name]: value }),
  });
  return (
    <>
      <div class="row">
        <Field step="any" min="0.0001" {...field('usd', 'dollars', 'usd', formatUsd)} />
        <Field step="1" min="1" {...field('steps', 'steps', 'steps', (steps) => plural(steps, 'step'))} />
        {budget.tokens !== null && <Field step="1" min="1" {...field('tokens', 'tokens', 'tokens', formatTokens)} />}
        {budget.seconds !== null && <Field placeholder="30m" {...field('time', 'time', 'seconds', formatDuration)} />}
      </div>
      <Field label="Model" placeholder={run.model} {...bind('model')} />
    </>
  );
}

function Commit({ worstCase, label, busy }: { worstCase: string | false; label: string; busy: boolean }) {
  return (
    <div class="commit">
      <p role="status">
        <b>{worstCase || 'No dollar cap'}</b>
      </p>
      <button type="submit" class="primary" aria-disabled={busy}>
        {busy ? 'Starting…' : label}
      </button>
    </div>
  );
}

interface DialogProps {
  run: RunStatus;
  onDone(): unknown;
  onClose(): void;
}

export function ExtendDialog({ run, kind, onDone, onClose }: DialogProps & { kind: Extension }) {
  const [text, setText] = useDraft(run.id);
  const [amounts, setAmounts] = useState(suggest(run));
  const { busy, error, perform } = useAction();
  const extend = perform(async () => {
    await order(run.id, 'extend', toOptions(amounts, text));
    setText('');
    await onDone();
  });
  const asks = kind === 'follow-up';
  const added = numberIn(amounts.usd);
  const left = run.budget.usd === null ? added : Math.max(0, run.budget.usd - run.usd + (added ?? 0));
  return (
    <Dialog title={TITLES[kind]} onClose={onClose}>
      <form onSubmit={extend}>
        <p class="small">The run goes on with all that it has read, and writes a new report.</p>
        <TextField
          label={asks ? 'Follow-up question' : 'New instruction (optional)'}
          rows={3}
          autofocus
          required={asks}
          value={text}
          onValue={setText}
        />
        <AmountFields run={run} adds amounts={amounts} onChange={setAmounts} />
        <Failure message={error} />
        <Commit
          worstCase={left !== undefined && `Costs at most ${formatUsd(left)} more`}
          label={asks ? 'Ask' : 'Go on'}
          busy={busy}
        />
      </form>
    </Dialog>
  );
}

export function ForkDialog({ run, at, onDone, onClose }: DialogProps & { at: number }) {
  const [text, setText] = useDraft(`${run.id} fork`);
  const [amounts, setAmounts] = useState(NO_AMOUNTS);
  const { busy, error, perform } = useAction();
  const fork = perform(async () => {
    const { id } = await order(run.id, 'fork', { at, ...toOptions(amounts, text) });
    setText('');
    navigate(runPage(id));
    onDone();
  });
  const cap = numberIn(amounts.usd) ?? run.budget.usd;
  return (
    <Dialog title={`Fork from step ${at.toLocaleString('en-US')}`} onClose={onClose}>
      <form onSubmit={fork}>
        <p class="small">
          A new run starts with all that this one knew after that step. Its budget counts what was spent until then.
        </p>
        <TextField label="What to do differently (optional)" rows={3} autofocus value={text} onValue={setText} />
        <AmountFields run={run} amounts={amounts} onChange={setAmounts} />
        <Failure message={error} />
        <Commit worstCase={cap !== null && `Costs at most ${formatUsd(cap)}`} label="Start the fork" busy={busy} />
      </form>
    </Dialog>
  );
}
