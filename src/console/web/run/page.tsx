import { useEffect, useRef } from 'preact/hooks';
import { describeQuestion } from '../../../report/summary.js';
import type { ServerInfo } from '../../../schema/api.js';
import { isOpen } from '../../../schema/names.js';
import type { RunStatus } from '../../../schema/result.js';
import { oneLine, printable } from '../../../workflows/rules/text.js';
import type { ListedRun } from '../list/runs.js';
import { Downloads, ReportView } from '../report/report.js';
import { runUrl } from '../shared/api.js';
import { useTitle } from '../shared/hooks.js';
import { Failure, focusPage, statusLabel } from '../shared/parts.js';
import { useResource } from '../shared/resource.js';
import {
  addressWith,
  changeAddress,
  Link,
  navigate,
  parentOf,
  runPage,
  useLocation,
  useNumberInAddress,
} from '../shared/router.js';
import { SurveyPage } from '../survey/page.js';
import { Activity } from './activity.js';
import { Ending, ExtendDialog, type Extension, ForkDialog, isExtension } from './continue.js';
import { UnsentHint } from './controls.js';

const OPEN_POLL_MS = 3000;
const MAX_TITLE_CHARS = 60;

interface Props {
  id: string;
  view: string | null;
  server: ServerInfo | undefined;
  /** The run's row in the list, which shows changes that were made elsewhere. */
  listed: ListedRun | undefined;
  titled(title: string): string;
  onChange(): void;
}

/** No event tells of someone else's order, or of a worker that comes or goes. */
const pollWhileOpen = ({ status }: RunStatus) => (isOpen(status) ? OPEN_POLL_MS : undefined);

export function RunPage({ id, view, server, listed, titled, onChange }: Props) {
  const { data: run, error, refresh } = useResource(runUrl(id), { every: pollWhileOpen });
  const extension = useLocation().get('do');
  const [after = 0] = useNumberInAddress('after');
  const [round] = useNumberInAddress('round');
  const [forkAt, setForkAt] = useNumberInAddress('fork');
  useTitle(titled(printable(oneLine(run ? describeQuestion(run).title : id, MAX_TITLE_CHARS))));
  useEffect(() => {
    if (run && listed && (isOpen(listed.status) || listed.status !== run.status || listed.usd !== run.usd))
      void refresh();
  }, [listed?.status, listed?.reason, listed?.served, listed && !isOpen(listed.status) && listed.usd]);

  const open = run && isOpen(run.status);
  const endedWhileInUse = useEndedWhileInUse(open);
  if (!run) return <Missing id={id} error={error} />;

  const showsSteps = open || (view ? view === 'steps' : endedWhileInUse);
  const changed = async () => {
    await refresh();
    onChange();
  };
  if (run.survey) return <SurveyPage run={run} survey={run.survey} server={server} onChange={changed} />;
  const setExtension = (kind?: Extension) => changeAddress({ do: kind, after: kind && run.round });
  const extended = async () => {
    await changed();
    setExtension(undefined);
    navigate(runPage(id));
    focusPage();
  };
  const parent = parentOf(id);
  return (
    <div class="run-page">
      <p class="unseen" role="status">
        {statusLabel(run)}
      </p>
      <div class="toolbar">
        {!open && (
          <nav class="tabs" aria-label="Views of this run">
            <Link href={addressWith({ view: 'report' })} aria-current={showsSteps ? undefined : 'page'}>
              Report
            </Link>
            <Link href={addressWith({ view: 'steps' })} aria-current={showsSteps ? 'page' : undefined}>
              Steps
            </Link>
          </nav>
        )}
        {!open && run.reason !== 'settings' && (
          <button type="button" onClick={() => setExtension('follow-up')}>
            Follow up
          </button>
        )}
        {!open && <Downloads id={id} round={round} />}
        {parent && <Link href={runPage(parent)}>← The run that asked this</Link>}
        {server?.temporalUrl && (
          <a class="outward" href={`${server.temporalUrl}/${encodeURIComponent(id)}`} target="_blank" rel="noreferrer">
            Temporal UI ↗
          </a>
        )}
      </div>
      {showsSteps ? (
        <Activity run={run} server={server} onChange={changed} onFork={setForkAt} />
      ) : (
        <>
          {(round ?? run.round) === run.round && <Ending run={run} onExtend={setExtension} />}
          <UnsentHint run={run} />
          <ReportView key={`${run.status} ${run.tokens}`} id={id} round={round} rounds={run.round} />
        </>
      )}
      {isExtension(extension) && (
        <ExtendDialog
          key={extension}
          run={run}
          models={server?.models}
          kind={extension}
          after={after}
          onDone={extended}
          onClose={() => setExtension(undefined)}
        />
      )}
      {forkAt !== undefined && (
        <ForkDialog
          run={run}
          models={server?.models}
          at={forkAt}
          onDone={onChange}
          onClose={() => setForkAt(undefined)}
        />
      )}
    </div>
  );
}

/** The report takes the place of the steps when a run ends, unless the person is reading them or writing. */
function useEndedWhileInUse(open: boolean | undefined): boolean {
  const last = useRef({ open, inUse: false });
  if (last.current.open && open === false) {
    const isReading = scrollY > 0 || document.querySelector('.activity details[open], dialog[open]') !== null;
    last.current.inUse = isReading || document.querySelector('.controls textarea:focus:valid') !== null;
  }
  last.current.open = open;
  return last.current.inUse;
}

function Missing({ id, error }: { id: string; error: ReturnType<typeof useResource>['error'] }) {
  if (!error || error.isTransient) {
    return (
      <main class="empty">
        <Failure message={error?.code === 'internal' ? error.message : undefined} />
        Loading the run…
      </main>
    );
  }
  return (
    <main>
      <h1>{error.code === 'not_found' ? 'No such run' : 'This run cannot be shown'}</h1>
      {error.code === 'not_found' ? (
        <p>
          No run has the id <code>{printable(id)}</code>. It may have been deleted, or have expired.
        </p>
      ) : (
        <Failure message={error.message} />
      )}
      <Link href="/">Choose another run</Link>
    </main>
  );
}
