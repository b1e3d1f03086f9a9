import { useEffect, useRef } from 'preact/hooks';
import type { ServerInfo, Started } from '../../../schema/api.js';
import type { Preset } from '../../../schema/names.js';
import type { RunInput } from '../../../schema/options.js';
import { formatUsd } from '../../../workflows/rules/format.js';
import { plural } from '../../../workflows/rules/text.js';
import { post } from '../shared/api.js';
import { Field, numberIn, TextField } from '../shared/fields.js';
import { useForm } from '../shared/form.js';
import { useAction, useTitle } from '../shared/hooks.js';
import { Failure, Message } from '../shared/parts.js';
import { Link, navigate, runPage, SURVEY_PAGE } from '../shared/router.js';
import { MoreOptions, NO_OPTIONS, OPTION_LABELS, toRunOptions } from './options.js';

const PRESETS: Record<Preset, [name: string, purpose: string]> = {
  research: ['Research', 'Searches, reads and answers'],
  plan: ['Plan', 'Writes a plan and works through it'],
  deep: ['Deep', 'Sub-agents and a reviewed report'],
  code: ['Code', 'Reads code and its history'],
};

const BLANK = { question: '', preset: 'research' as Preset, usd: '', steps: '', ...NO_OPTIONS };
const LABELS = { question: 'Question', maxUsd: 'Budget in dollars', maxSteps: 'Step limit', ...OPTION_LABELS };

interface Props {
  server: ServerInfo;
  /** The person came here to ask, so the question gets the focus. */
  asked: boolean;
  isFirst: boolean;
  titled(title: string): string;
  onStart(): void;
}

export function AskPage({ server, asked, isFirst, titled, onStart }: Props) {
  const { values, set, bind, submit, busy, error } = useForm('question', BLANK, LABELS);
  const { question, preset, usd, steps } = values;
  const form = useRef<HTMLFormElement>(null);
  useTitle(titled('Ask'));
  useEffect(() => {
    if (asked) form.current?.querySelector('textarea')?.focus();
  }, [asked]);

  const defaults = server.presets.find(({ name }) => name === preset)?.budget;
  const cap = numberIn(usd) ?? defaults?.usd ?? undefined;
  const open = ({ id }: Started) => {
    navigate(runPage(id));
    onStart();
  };
  const start = submit((key) => {
    // The cap on show is always sent, so that a model with no known price is refused rather than run without it.
    const input: RunInput = { question, preset, maxUsd: cap, maxSteps: numberIn(steps), ...toRunOptions(values) };
    return post<Started>('/api/runs', input, key);
  }, open);

  return (
    <main class="ask">
      <h1>What do you want to find out?</h1>
      <p class="small other-way">
        To ask the same of each document and miss none, <Link href={SURVEY_PAGE}>start a survey</Link>.
      </p>
      {server.worker === 'no_key' && <DemoOffer advice={server.advice} onStart={open} />}
      <form ref={form} onSubmit={start}>
        <TextField label={LABELS.question} rows={4} required {...bind('question')} />
        <fieldset class="presets">
          <legend>Preset</legend>
          {server.presets.map(({ name }) => (
            <label>
              <input type="radio" name="preset" checked={name === preset} onChange={() => set({ preset: name })} />
              <b>{PRESETS[name][0]}</b>
              <small>{PRESETS[name][1]}</small>
            </label>
          ))}
        </fieldset>
        <div class="row">
          <Field
            label={LABELS.maxUsd}
            step="any"
            min="0.0001"
            placeholder={String(defaults?.usd ?? 'No cap')}
            {...bind('usd')}
          />
          <Field label={LABELS.maxSteps} step="1" min="1" placeholder={String(defaults?.steps)} {...bind('steps')} />
        </div>
        <MoreOptions server={server} options={values} onChange={set} />
        <Failure message={error} />
        <div class="commit">
          <p role="status">
            <WorstCase usd={cap} steps={numberIn(steps) ?? defaults?.steps ?? 0} />
          </p>
          <button type="submit" class="primary" aria-disabled={busy}>
            {busy ? 'Starting…' : 'Start research'}
          </button>
        </div>
      </form>
      <p class="small">
        {server.worker === 'hosted' && (
          <>
            It reads <code>{server.root}</code> with {values.model.trim() || server.model}.{' '}
          </>
        )}
        {server.worker === 'elsewhere' && <Message text={`${server.advice ?? ''} `} />}
        You can close this page: the run goes on.
      </p>
      {isFirst && server.worker !== 'no_key' && <DemoOffer advice={null} onStart={open} />}
    </main>
  );
}

function WorstCase({ usd, steps }: { usd: number | undefined; steps: number }) {
  if (usd === undefined) return <b>No dollar cap: this model has no known price.</b>;
  if (!(usd > 0 && steps > 0)) return <b>The budget must be more than 0.</b>;
  return (
    <>
      <b>Costs at most {formatUsd(usd)}</b>
      <small>At that cost, or after {plural(steps, 'step')}, it reports what it has found.</small>
    </>
  );
}

function DemoOffer({ advice, onStart }: { advice: string | null; onStart(started: Started): void }) {
  const { busy, error, perform } = useAction();
  return (
    <div class="callout">
      <h2>{advice ? 'There is no API key' : 'New here?'}</h2>
      {advice && (
        <p>
          <Message text={advice} />
        </p>
      )}
      <p>The demo is a real run with a scripted model. It needs no key and costs nothing.</p>
      <Failure message={error} />
      <button type="button" aria-disabled={busy} onClick={perform(async () => onStart(await post('/api/demo')))}>
        {busy ? 'Starting…' : 'Run the demo'}
      </button>
    </div>
  );
}
