import { Component } from 'preact';
import { useState } from 'preact/hooks';
import { stepName, withoutTags } from '../../../report/steps.js';
import type { Step, StepCall } from '../../../schema/report.js';
import type { PendingApproval } from '../../../schema/result.js';
import { describeCall } from '../../../workflows/rules/conversation/messages.js';
import { formatDuration, formatUsd } from '../../../workflows/rules/format.js';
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
  approvals: PendingApproval[];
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

function callState({ id, result }: StepCall, current: Current | undefined): [kind: string, label: string] {
  if (result) return result.isError ? ['failed', 'failed'] : ['finished', ''];
  if (current?.approvals.some((call) => call.id === id)) return ['held', 'needs approval'];
  return current ? ['pending', 'working'] : ['held', 'no result'];
}

function CallView({ id, call, current }: { id: string; call: StepCall; current: Current | undefined }) {
  const [kind, label] = callState(call, current);
  const childId = subAgentId(id, call.id);
  const child = current?.subAgents.find((run) => run.id === childId);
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
              <span>{formatUsd(child.usd)}</span>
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
