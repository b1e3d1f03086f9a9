import { describeQuestion, describeStatus } from '../../../report/summary.js';
import { describeItems, describePace, itemsDone } from '../../../report/survey/words.js';
import type { ServerInfo } from '../../../schema/api.js';
import { isOpen } from '../../../schema/names.js';
import type { RunStatus } from '../../../schema/result.js';
import type { Survey } from '../../../schema/survey.js';
import { formatCost, formatDuration, formatUsd } from '../../../workflows/rules/format.js';
import { printable } from '../../../workflows/rules/text.js';
import { Downloads } from '../report/report.js';
import { Trouble } from '../run/controls.js';
import { order } from '../shared/api.js';
import { useAction } from '../shared/hooks.js';
import { Badge, Failure, Message } from '../shared/parts.js';
import { changeAddress, Link, parentOf, runPage, useLocation } from '../shared/router.js';
import { CellProof } from './cell.js';
import { ExtendSurvey } from './extend.js';
import { Grid } from './grid.js';

interface Props {
  run: RunStatus;
  survey: Survey;
  server: ServerInfo | undefined;
  onChange(): Promise<void>;
}

export function SurveyPage({ run, survey: { columns, progress }, server, onChange }: Props) {
  const { id, status, budget, notices } = run;
  const query = useLocation();
  const { busy, error, perform } = useAction();
  const open = isOpen(status);
  const isStopping = run.orders.some(({ order }) => order === 'wrap-up');
  const send = (verb: 'pause' | 'resume' | 'wrap-up' | 'cancel') => perform(() => order(id, verb).then(onChange));
  const setExtending = (is: boolean) => changeAddress({ do: is ? 'extend' : undefined });
  const item = query.get('item');
  const column = columns.find(({ name }) => name === query.get('column'));
  const parent = parentOf(id);
  const { why } = describeStatus(run);

  return (
    <main class="survey">
      <header>
        <h1 dir="auto">{printable(describeQuestion(run).title)}</h1>
        <div class="buttons">
          {open ? (
            <>
              <button type="button" aria-disabled={busy} onClick={send(status === 'paused' ? 'resume' : 'pause')}>
                {status === 'paused' ? 'Resume' : 'Pause'}
              </button>
              <button
                type="button"
                title="Its rows are kept, and it can go on later"
                aria-disabled={busy}
                onClick={send(isStopping ? 'cancel' : 'wrap-up')}
              >
                {isStopping ? 'Drop the calls in flight' : 'Stop here'}
              </button>
            </>
          ) : (
            run.reason !== 'settings' && (
              <button type="button" class={progress.notReached > 0 ? 'primary' : ''} onClick={() => setExtending(true)}>
                Extend
              </button>
            )
          )}
          <Downloads id={id} round={undefined} />
        </div>
      </header>
      <p class="facts" role="status">
        <Badge run={run} />
        <span>{open ? describePace(progress) : describeItems(progress)}</span>
        <span>
          {formatCost(run)}
          {budget.usd !== null && ` of ${formatUsd(budget.usd)}`}
        </span>
        <span>{formatDuration(run.seconds)}</span>
        <span>{run.model}</span>
        {parent && <Link href={runPage(parent)}>The run that asked this</Link>}
        {server?.temporalUrl && (
          <a href={`${server.temporalUrl}/${encodeURIComponent(id)}`} target="_blank" rel="noreferrer">
            Temporal UI ↗
          </a>
        )}
      </p>
      {open && <progress aria-label="Items done" max={progress.items || 1} value={itemsDone(progress)} />}
      <Failure message={error} />
      {open && <Trouble run={run} server={server} onChange={onChange} />}
      {[...(why && status !== 'waiting' && run.served !== false ? [why] : []), ...notices].map((text) => (
        <p class="remark">
          <Message text={text} />
        </p>
      ))}
      {columns.length > 0 && <Grid id={id} columns={columns} items={progress.items} open={open} />}
      {item !== null && column && (
        <CellProof
          key={`${item} ${column.name}`}
          id={id}
          item={item}
          column={column}
          onClose={() => changeAddress({ item: undefined, column: undefined })}
        />
      )}
      {!open && query.get('do') === 'extend' && (
        <ExtendSurvey
          run={run}
          onDone={() => onChange().then(() => setExtending(false))}
          onClose={() => setExtending(false)}
        />
      )}
    </main>
  );
}
