// The ways to go on from a run: a follow-up, more budget, and a fork.
import type { Status } from '../../../schema/names.js';
import type { RunStatus } from '../../../schema/result.js';
import { formatDuration, formatTokens, formatUsd } from '../../../workflows/rules/format.js';
import { plural } from '../../../workflows/rules/text.js';
import { order } from '../shared/api.js';
import { Field, numberIn, TextField, textIn } from '../shared/fields.js';
import { type Form, useForm } from '../shared/form.js';
import { Dialog, Failure } from '../shared/parts.js';
import { ASK_PAGE, Link, navigate, runPage } from '../shared/router.js';

const TITLES = { 'follow-up': 'Ask a follow-up', budget: 'Add budget', resume: 'Go on' };
export type Extension = keyof typeof TITLES;
export const isExtension = (name: string | null): name is Extension => Object.hasOwn(TITLES, name ?? '');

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

const BLANK = { text: '', usd: '', steps: '', tokens: '', time: '', model: '' };
type Values = typeof BLANK;

const labelsFor = (verb: string, text: string) => ({
  text,
  maxUsd: `${verb} dollars`,
  maxSteps: `${verb} steps`,
  maxTokens: `${verb} tokens`,
  maxTime: `${verb} time`,
  model: 'Model',
});

const toOptions = ({ text, usd, steps, tokens, time, model }: Values) => ({
  text: textIn(text),
  maxUsd: numberIn(usd),
  maxSteps: numberIn(steps),
  maxTokens: numberIn(tokens),
  maxTime: textIn(time),
  model: textIn(model),
});

/** As much again of the budget that ran out. */
function suggest({ status, reason, budget }: RunStatus): Values {
  const again = { ...budget, time: budget.seconds && `${budget.seconds}s` };
  const ranOut = Object.entries(again).find(([name, amount]) => status === 'exhausted' && name === reason && amount);
  return ranOut ? { ...BLANK, [ranOut[0]]: String(ranOut[1]) } : BLANK;
}

interface AmountProps extends Pick<DialogProps, 'run' | 'models'> {
  /** The amounts add to the run's budget. Otherwise they replace it. */
  adds?: boolean;
  labels: ReturnType<typeof labelsFor>;
  form: Form<Values>;
}

function AmountFields({ run, models, adds, labels, form: { bind } }: AmountProps) {
  const { budget } = run;
  const field = (name: keyof Values, label: string, limit: keyof typeof budget, format: (amount: number) => string) => {
    const ceiling = budget[limit];
    const now =
      ceiling !== null && (adds ? `${format(Math.max(0, ceiling - run[limit]))} left` : `Now ${format(ceiling)}`);
    return { label, hint: now || 'No limit now', ...bind(name) };
  };
  return (
    <>
      <div class="row">
        <Field step="any" min="0.0001" {...field('usd', labels.maxUsd, 'usd', formatUsd)} />
        <Field step="1" min="1" {...field('steps', labels.maxSteps, 'steps', (steps) => plural(steps, 'step'))} />
        {budget.tokens !== null && (
          <Field step="1" min="1" {...field('tokens', labels.maxTokens, 'tokens', formatTokens)} />
        )}
        {budget.seconds !== null && (
          <Field placeholder="30m" {...field('time', labels.maxTime, 'seconds', formatDuration)} />
        )}
      </div>
      <Field label={labels.model} placeholder={run.model} choices={models} {...bind('model')} />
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
  models: string[] | undefined;
  onDone(): unknown;
  onClose(): void;
}

/** `after` is the round that the person saw when they opened it. The same order after another round is a new one. */
export function ExtendDialog({
  run,
  models,
  kind,
  after,
  onDone,
  onClose,
}: DialogProps & { kind: Extension; after: number }) {
  const asks = kind === 'follow-up';
  const labels = labelsFor('Add', asks ? 'Follow-up question' : 'New instruction (optional)');
  const form = useForm(`${kind} ${run.id}`, suggest(run), labels);
  const { values, busy, error } = form;
  const extend = form.submit(
    (key) => order(run.id, 'extend', { ...toOptions(values), followUp: asks }, `${key}-${after}`),
    onDone,
  );
  const added = numberIn(values.usd);
  const left = run.budget.usd === null ? added : Math.max(0, run.budget.usd - run.usd + (added ?? 0));
  return (
    <Dialog title={TITLES[kind]} onClose={onClose}>
      <form onSubmit={extend}>
        <p class="small">The run goes on with all that it has read, and writes a new report.</p>
        {run.status === 'exhausted' && <p class="small">{run.detail}</p>}
        <TextField label={labels.text} rows={3} autofocus required={asks} {...form.bind('text')} />
        <AmountFields run={run} models={models} adds labels={labels} form={form} />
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

export function ForkDialog({ run, models, at, onDone, onClose }: DialogProps & { at: number }) {
  const labels = labelsFor('Limit on', 'What to do differently (optional)');
  const form = useForm(`fork ${run.id}`, BLANK, labels);
  const { values, busy, error } = form;
  const fork = form.submit(
    (key) => order(run.id, 'fork', { at, ...toOptions(values), followUp: false }, key),
    ({ id }) => {
      onClose();
      navigate(runPage(id));
      onDone();
    },
  );
  const cap = numberIn(values.usd) ?? run.budget.usd;
  return (
    <Dialog title={`Fork from step ${at.toLocaleString('en-US')}`} onClose={onClose}>
      <form onSubmit={fork}>
        <p class="small">
          A new run starts with all that this one knew after that step. Its budget counts what was spent until then.
        </p>
        <TextField label={labels.text} rows={3} autofocus {...form.bind('text')} />
        <AmountFields run={run} models={models} labels={labels} form={form} />
        <Failure message={error} />
        <Commit worstCase={cap !== null && `Costs at most ${formatUsd(cap)}`} label="Start the fork" busy={busy} />
      </form>
    </Dialog>
  );
}
