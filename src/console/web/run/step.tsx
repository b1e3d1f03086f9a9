import { Component } from 'preact';
import { useState } from 'preact/hooks';
import { describeError, stepName, withoutTags } from '../../../report/steps.js';
import { isOpen } from '../../../schema/names.js';
import type { Step, StepCall } from '../../../schema/report.js';
import type { RunStatus } from '../../../schema/result.js';
import { describeCall } from '../../../workflows/rules/conversation/messages.js';
import { formatCost, formatDuration, formatUsd } from '../../../workflows/rules/format.js';
import { DELEGATE, subAgentId } from '../../../workflows/rules/run/protocol.js';
import { head, plural, printable } from '../../../workflows/rules/text.js';
import type { ListedRun } from '../list/runs.js';
import { Badge, Fold } from '../shared/parts.js';
import { Link, runPage } from '../shared/router.js';
import { Arguments } from './arguments.js';
import type { PlanItem } from './plan.js';
import type { Entry } from './story.js';

const PROSE_CHARS = 400;
const CALL_CHARS = 240;
const WRITINGS: Record<Step['kind'], string> = {
  step: 'Wrote an answer',
  wrap_up: 'Wrote up what it had found',
  compaction: 'Summarised its work so far',
  review: 'Reviewed the report',
  format: 'Wrote the structured output',
};

export const isDelegation = ({ tool }: StepCall) => tool === DELEGATE;

/** What is known of the step in hand, beyond its events. */
interface Current {
  run: RunStatus;
  subAgents: ListedRun[];
}

interface Props {
  id: string;
  entry: Entry;
  current: Current | undefined;
  onFork(step: number): void;
}

export class StepView extends Component<Props> {
  /** Keeps a page of a thousand steps quick. */
  override shouldComponentUpdate({ entry, current }: Props): boolean {
    return entry !== this.props.entry || current !== this.props.current;
  }

  render({ id, entry: { step, said, plan, told }, current, onFork }: Props) {
    const cost = step.calls.reduce((sum, call) => sum + (call.usd ?? 0), step.usd ?? 0);
    const canFork = step.kind === 'step' && !(current && step.calls.some(({ result }) => !result));
    return (
      <li>
        {told.toReversed().map(({ by, text }) => (
          <div class={`aside ${by}`}>
            <b>{by === 'user' ? 'You said' : 'The model was warned'}</b>
            <Prose text={text} />
          </div>
        ))}
        <div class="step-head">
          <h3>{stepName(step)}</h3>
          <small>
            {formatDuration(step.latencySeconds)} · {formatUsd(cost)}
          </small>
          {canFork && (
            <button
              type="button"
              class="link"
              aria-label={`Fork from step ${step.step}`}
              onClick={() => onFork(step.step)}
            >
              Fork from here
            </button>
          )}
        </div>
        <Prose class="thinking" text={step.thinking} />
        {step.calls.length === 0 && said ? (
          <Fold class="call-row" summary={<span>{WRITINGS[step.kind]}</span>}>
            <p class="prose" dir="auto">
              {printable(withoutTags(said))}
            </p>
          </Fold>
        ) : (
          <Prose text={withoutTags(said)} />
        )}
        {plan && (
          <Fold class="call-row" summary={<span>Wrote a plan of {plural(plan.length, 'part')}</span>}>
            <PlanList plan={plan} />
          </Fold>
        )}
        {step.calls.map((call) => (
          <CallView key={call.id} id={id} call={call} current={current} />
        ))}
      </li>
    );
  }
}

function callState(
  { id, result }: StepCall,
  current: Current | undefined,
  child?: ListedRun,
): [kind: string, label: string] {
  if (result && !result.isError) return ['finished', ''];
  if (result) return [describeError(result) === 'failed' ? 'failed' : 'held', describeError(result)];
  if (!current) return ['held', 'no result'];
  // The run takes in a denial, and a sub-agent's report, only once the step's other calls have ended.
  if (child && !isOpen(child.status)) return ['finished', 'ended'];
  const { run } = current;
  if (run.approvals.some((call) => call.id === id)) return ['held', 'needs approval'];
  if (run.orders.some(({ order, call }) => order === 'deny' && call === id)) return ['held', 'denied'];
  if (run.served === false) return ['held', 'waits for a worker'];
  return run.status === 'paused' ? ['held', 'no result yet'] : ['pending', 'working'];
}

function CallView({ id, call, current }: { id: string; call: StepCall; current: Current | undefined }) {
  const childId = subAgentId(id, call.id);
  const child = current?.subAgents.find((run) => run.id === childId);
  const [kind, label] = callState(call, current, child);
  const hasPage = isDelegation(call) && (child || call.usd || call.result?.isError === false);
  const summary = (
    <>
      <span>
        <b>{isDelegation(call) ? 'Sub-agent' : printable(call.tool)}</b>{' '}
        {printable(describeCall(call.tool, call.args, CALL_CHARS).slice(call.tool.length))}
      </span>
      <small>{label}</small>
    </>
  );
  return (
    <>
      <Fold class={`call-row ${kind}`} summary={summary}>
        <Arguments args={call.args} />
        {call.result && <pre class="result">{printable(call.result.text)}</pre>}
      </Fold>
      {hasPage && (
        <p class="facts sub-agent">
          <Link href={runPage(childId)}>Open sub-agent {call.id}</Link>
          {child && !call.result && (
            <>
              <Badge run={child} />
              <span>{plural(child.steps, 'step')}</span>
              <span>{formatCost(child)}</span>
              <span class="action">{printable(child.lastAction ?? '')}</span>
            </>
          )}
        </p>
      )}
    </>
  );
}

/** A long text shows its start, and the rest on request. */
export function Prose({ text, class: kind = '' }: { text: string; class?: string }) {
  const [isWhole, setWhole] = useState(false);
  const whole = printable(text.trim());
  if (!whole) return null;
  const isLong = whole.length > PROSE_CHARS * 1.25;
  return (
    <p class={`prose ${kind}`} dir="auto">
      {isLong && !isWhole ? `${head(whole, PROSE_CHARS).trimEnd()}… ` : `${whole} `}
      {isLong && (
        <button type="button" class="link" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Less' : 'More'}
        </button>
      )}
    </p>
  );
}

export function PlanList({ plan }: { plan: PlanItem[] }) {
  return (
    <ol class="plan">
      {plan.map(({ text, done }) => (
        <li class={done ? 'done' : undefined} dir="auto">
          {done && <span class="unseen">Done: </span>}
          {printable(text)}
        </li>
      ))}
    </ol>
  );
}
