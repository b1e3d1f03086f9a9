import type { RunStatus } from '../../../schema/result.js';
import { formatUsd } from '../../../workflows/rules/format.js';
import { plural } from '../../../workflows/rules/text.js';
import { order } from '../shared/api.js';
import { Field, numberIn, textIn } from '../shared/fields.js';
import { useForm } from '../shared/form.js';
import { Dialog, Failure } from '../shared/parts.js';
import { ColumnFields, NEW_COLUMN, toColumns } from './columns.js';

const BLANK = { columns: [NEW_COLUMN], usd: '', sample: '', steps: '', tokens: '', time: '' };
const LABELS = {
  maxUsd: 'Add dollars',
  sample: 'Only a sample of',
  maxSteps: 'Add items',
  maxTokens: 'Add tokens',
  maxTime: 'Add time',
};

export function ExtendSurvey({ run, onDone, onClose }: { run: RunStatus; onDone(): unknown; onClose(): void }) {
  const { id, budget, usd, survey, reason } = run;
  const { values, bind, set, submit, busy, error } = useForm(`extend survey ${id}`, BLANK, LABELS);
  const columns = toColumns(values.columns);
  const changes = {
    columns: columns.length > 0 ? columns : undefined,
    maxUsd: numberIn(values.usd),
    sample: numberIn(values.sample),
    maxSteps: numberIn(values.steps),
    maxTokens: numberIn(values.tokens),
    maxTime: textIn(values.time),
  };
  const left = budget.usd === null ? undefined : Math.max(0, budget.usd - usd);
  const most = left === undefined ? changes.maxUsd : left + (changes.maxUsd ?? 0);
  const unreached = survey?.progress.notReached;
  return (
    <Dialog title="Extend this survey" onClose={onClose}>
      <p class="small">
        It reads what is missing: {unreached ? `the ${plural(unreached, 'item')} not reached, ` : ''}new and changed
        items, and any column that you add here. One with an earlier column's name takes its place. What is known is not
        paid for again.
      </p>
      <form onSubmit={submit((key) => order(id, 'extend', changes, key), onDone)}>
        <ColumnFields columns={values.columns} onChange={(columns) => set({ columns })} />
        <div class="row">
          <Field
            label={LABELS.maxUsd}
            step="any"
            min="0.0001"
            hint={left === undefined ? 'No limit now' : `${formatUsd(left)} left`}
            {...bind('usd')}
          />
          <Field label={LABELS.sample} step="1" min="1" placeholder="All items" {...bind('sample')} />
          {reason === 'steps' && <Field label={LABELS.maxSteps} step="1" min="1" {...bind('steps')} />}
          {budget.tokens !== null && <Field label={LABELS.maxTokens} step="1" min="1" {...bind('tokens')} />}
          {budget.seconds !== null && <Field label={LABELS.maxTime} placeholder="30m" {...bind('time')} />}
        </div>
        <Failure message={error} />
        <div class="commit">
          <p role="status">
            <b>{most === undefined ? 'No dollar cap' : `Costs at most ${formatUsd(most)} more`}</b>
          </p>
          <button type="submit" class="primary" aria-disabled={busy}>
            {busy ? 'Starting…' : 'Go on'}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
