import { useState } from 'preact/hooks';
import { describeEstimate } from '../../../report/survey/words.js';
import type { ServerInfo, Started } from '../../../schema/api.js';
import type { SurveyEstimate, SurveyInput } from '../../../schema/survey.js';
import { formatUsd } from '../../../workflows/rules/format.js';
import { post } from '../shared/api.js';
import { Field, numberIn, textIn } from '../shared/fields.js';
import { useForm } from '../shared/form.js';
import { useAction, useTitle } from '../shared/hooks.js';
import { Failure, Message } from '../shared/parts.js';
import { navigate, runPage } from '../shared/router.js';
import { ColumnFields, NEW_COLUMN, toColumns } from './columns.js';

const BLANK = {
  question: '',
  source: 'files' as 'files' | 'rows',
  files: '',
  rows: '',
  columns: [NEW_COLUMN],
  usd: '',
  sample: '',
  model: '',
  review: true,
  batch: false,
};
const LABELS = {
  question: 'Title',
  files: 'Which files',
  rows: 'Which table',
  maxUsd: 'Budget in dollars',
  sample: 'Try it on a sample of',
  model: 'Model',
};
const SOURCES = [
  ['files', 'Files', 'A row for each document'],
  ['rows', "A table's rows", 'Such as abstracts in a CSV or a workbook'],
] as const;
const SWITCHES = [
  ['review', 'Have a second model review each value'],
  ['batch', 'Send it as a batch: half the price, and up to a day'],
] as const;

interface Props {
  server: ServerInfo;
  titled(title: string): string;
  onStart(): void;
}

export function NewSurvey({ server, titled, onStart }: Props) {
  const form = useForm('survey', BLANK, LABELS);
  const { values, bind, set } = form;
  const estimating = useAction(LABELS);
  const [estimate, setEstimate] = useState<{ of: string; found: SurveyEstimate }>();
  useTitle(titled('New survey'));

  const usual = server.presets[0]?.budget.usd ?? undefined;
  // The cap on show is always sent, so that a model with no known price is refused rather than run without it.
  const input: SurveyInput = {
    question: textIn(values.question),
    [values.source]: textIn(values[values.source]),
    columns: toColumns(values.columns),
    maxUsd: numberIn(values.usd) ?? usual,
    sample: numberIn(values.sample),
    model: textIn(values.model),
    review: values.review,
    batch: values.batch,
  };
  // The cap changes no figure of an estimate, and is what people change on seeing one.
  const asked = JSON.stringify({ ...input, maxUsd: undefined });
  const askEstimate = estimating.perform(async () =>
    setEstimate({ of: asked, found: await post('/api/surveys/estimate', input) }),
  );
  const start = form.submit(
    (key) => post<Started>('/api/surveys', input, key),
    ({ id }) => {
      navigate(runPage(id));
      onStart();
    },
  );

  return (
    <main class="ask new-survey">
      <h1>What do you want to know of each one?</h1>
      <p class="small">Every item is read whole, and each answer comes with a quote that is checked against it.</p>
      {server.worker === 'no_key' && (
        <p class="callout">
          <b>There is no API key.</b> <Message text={server.advice ?? ''} />
        </p>
      )}
      <form onSubmit={start}>
        <fieldset class="presets">
          <legend>Items</legend>
          {SOURCES.map(([source, name, purpose]) => (
            <label>
              <input type="radio" name="source" checked={source === values.source} onChange={() => set({ source })} />
              <b>{name}</b>
              <small>{purpose}</small>
            </label>
          ))}
        </fieldset>
        <Field
          label={LABELS[values.source]}
          required={values.source === 'rows'}
          placeholder={values.source === 'rows' ? 'e.g. abstracts.csv' : 'All, or a pattern such as 2024/**/*.pdf'}
          hint={`Under ${server.root}`}
          {...bind(values.source)}
        />
        <ColumnFields required columns={values.columns} onChange={(columns) => set({ columns })} />
        <div class="row">
          <Field
            label={LABELS.maxUsd}
            step="any"
            min="0.0001"
            placeholder={String(usual ?? 'No cap')}
            {...bind('usd')}
          />
          <Field label={LABELS.sample} step="1" min="1" placeholder="All items" {...bind('sample')} />
          <Field label={LABELS.model} placeholder={server.model} choices={server.models} {...bind('model')} />
        </div>
        <Field label={LABELS.question} placeholder="Optional. The model is told it too" {...bind('question')} />
        <div class="checks">
          {SWITCHES.map(([name, label]) => (
            <label>
              <input type="checkbox" checked={values[name]} onChange={() => set({ [name]: !values[name] })} />
              {label}
            </label>
          ))}
        </div>
        <div role="status">
          {estimate?.of === asked && <Estimate {...estimate.found} maxUsd={input.maxUsd ?? null} />}
        </div>
        <Failure message={form.error ?? estimating.error} />
        <div class="commit">
          <p>
            <b>{input.maxUsd === undefined ? 'No dollar cap' : `Costs at most ${formatUsd(input.maxUsd)}`}</b>
            <small>At the cap it stops and keeps its rows. An estimate is free.</small>
          </p>
          <button
            type="button"
            aria-disabled={estimating.busy}
            onClick={(event) => event.currentTarget.form?.reportValidity() && askEstimate(event)}
          >
            {estimating.busy ? 'Measuring…' : 'Estimate'}
          </button>
          <button type="submit" class="primary" aria-disabled={form.busy}>
            {form.busy ? 'Starting…' : 'Start survey'}
          </button>
        </div>
      </form>
    </main>
  );
}

function Estimate(estimate: SurveyEstimate) {
  const { size, cost, warning } = describeEstimate(estimate);
  return (
    <div class={warning ? 'callout attention' : 'callout'}>
      <h2>{size}</h2>
      {[cost, ...(warning ? [warning] : []), ...estimate.notices].map((text) => (
        <p>
          <Message text={text} />
        </p>
      ))}
    </div>
  );
}
