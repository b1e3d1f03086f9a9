import { withoutTags } from '../../../report/steps.js';
import { describeQuestion, statusName } from '../../../report/summary.js';
import type { ServerInfo } from '../../../schema/api.js';
import { isOpen } from '../../../schema/names.js';
import type { RunStatus } from '../../../schema/result.js';
import { plural, printable } from '../../../workflows/rules/text.js';
import type { ListedRun } from '../list/runs.js';
import { withQuery } from '../shared/api.js';
import { Badge, Message, When } from '../shared/parts.js';
import { useResource } from '../shared/resource.js';
import { Link, runPage } from '../shared/router.js';
import { Approvals } from './approvals.js';
import { Meters, usedSoFar } from './budget.js';
import { Controls, Orders, Trouble, UnsentHint } from './controls.js';
import { isDelegation, PlanList, Prose, StepView } from './step.js';
import type { Entry } from './story.js';
import { useStory } from './use-story.js';

const SUB_AGENT_POLL_MS = 2000;
const LONG_TITLE_CHARS = 90;
const LIVE_CHARS = 400;

interface Props {
  run: RunStatus;
  server: ServerInfo | undefined;
  onChange(): Promise<void>;
  onFork(step: number): void;
}

/** A run as it happens. The newest step is first, so that nothing needs to scroll by itself. */
export function Activity({ run, server, onChange, onFork }: Props) {
  const { id } = run;
  const { entries, live, planned, earlier } = useStory(run, onChange);
  const open = isOpen(run.status);
  const latest = entries.at(-1);
  const subAgents = useSubAgents(id, open ? latest : undefined);
  return (
    <main class="activity">
      <Heading run={run} />
      <div class="panel">
        <Meters used={usedSoFar(run, latest, subAgents)} budget={run.budget} />
        {open ? (
          <Controls run={run} onChange={onChange} />
        ) : (
          <p class="ended">
            <b>{statusName(run.status)}.</b>
            <Link class="button primary" href={runPage(id, 'report')}>
              Read the report
            </Link>
          </p>
        )}
      </div>
      {open ? <Orders run={run} /> : <UnsentHint run={run} />}
      {open && <Trouble run={run} server={server} onChange={onChange} />}
      <Approvals run={run} onChange={onChange} />
      {run.notices.map((notice) => (
        <p class="small">
          <Message text={notice} />
        </p>
      ))}
      {planned?.plan && (
        <section>
          <h2>Plan, as of step {planned.step.step.toLocaleString('en-US')}</h2>
          <PlanList plan={planned.plan} />
        </section>
      )}
      <section>
        <h2>Steps, newest first</h2>
        {open && <Now run={run} latest={latest} live={live} />}
        {!open && run.lastStep === 0 && <p class="small">The run ended before its first step.</p>}
        <ol class="timeline">
          {entries.toReversed().map((entry) => (
            <StepView
              key={entry.key}
              id={id}
              entry={entry}
              current={open && entry === latest ? { run, subAgents } : undefined}
              onFork={onFork}
            />
          ))}
        </ol>
        {earlier && (
          <button type="button" aria-disabled={earlier.isLoading} onClick={earlier.show}>
            {earlier.isLoading ? 'Loading…' : 'Show earlier steps'}
          </button>
        )}
      </section>
    </main>
  );
}

/** The sub-agents of the step in hand. */
function useSubAgents(id: string, entry: Entry | undefined): ListedRun[] {
  const prefix = `${id}~${entry?.step.step}.`;
  const working = entry?.step.calls.some((call) => isDelegation(call) && !call.result);
  const url = working ? withQuery('/api/runs', { subAgents: true, words: prefix }) : undefined;
  const { data = [] } = useResource<ListedRun[]>(url, { every: () => SUB_AGENT_POLL_MS });
  return data.filter((run) => run.id.startsWith(prefix));
}

function Heading({ run }: { run: RunStatus }) {
  const { title, rest, earlier } = describeQuestion(run);
  return (
    <header>
      <h1 dir="auto" class={title.length > LONG_TITLE_CHARS ? 'long' : undefined}>
        {printable(title)}
      </h1>
      {rest && <Prose class="question" text={rest} />}
      {earlier.map((question) => (
        <Prose class="question" text={`Earlier question: ${question}`} />
      ))}
      <p class="facts">
        <Badge run={run} />
        <When iso={run.startedAt} />
        <span>{run.model}</span>
        <code>{printable(run.id)}</code>
        {Object.entries(run.tags ?? {}).map((pair) => (
          <span class="chip">{printable(pair.join('='))}</span>
        ))}
      </p>
    </header>
  );
}

function describeNow({ status, reason, served, approvals, retrying }: RunStatus, latest: Entry | undefined): string {
  if (served === false) return 'Waiting for a worker';
  if (reason === 'cancel') return 'Being cancelled';
  if (status === 'paused') return 'Paused';
  if (approvals.length > 0) return 'Waiting for your decision';
  if (status === 'waiting') return 'Waiting';
  if (retrying) return `Trying again: ${retrying}`;
  if (reason === 'wrap-up') return 'Wrapping up';
  const pending = latest?.step.calls.filter(({ result }) => !result) ?? [];
  if (pending.length === 0) return 'Thinking';
  return `Waiting for ${plural(pending.length, pending.every(isDelegation) ? 'sub-agent' : 'call')}`;
}

/** Its height is fixed, so that the steps below stay still while the model writes. */
function Now({ run, latest, live }: { run: RunStatus; latest: Entry | undefined; live: string }) {
  const working = run.status === 'running' && run.served !== false;
  const doing = printable(describeNow(run, latest));
  return (
    <div class={working ? 'now working' : 'now'}>
      <b title={doing}>{doing}</b>
      <div>
        <p dir="auto">{working && printable(live ? withoutTags(live).slice(-LIVE_CHARS) : (run.retrying ?? ''))}</p>
      </div>
    </div>
  );
}
