import { useLayoutEffect, useRef } from 'preact/hooks';
import { grouped, itemsDone } from '../../../report/survey/words.js';
import type { Parsed, Sent } from '../../../schema/api.js';
import { isOpen } from '../../../schema/names.js';
import { formatCost } from '../../../workflows/rules/format.js';
import { plural, printable } from '../../../workflows/rules/text.js';
import { withQuery } from '../shared/api.js';
import { useSettled } from '../shared/hooks.js';
import { Badge, Failure, needsPerson, When } from '../shared/parts.js';
import { useResource } from '../shared/resource.js';
import { ASK_PAGE, changeAddress, Link, runPage, useLocation } from '../shared/router.js';

export type ListedRun = Parsed<'GET /api/runs', 'reply'>[number];

const POLL_MS = 2000;
const TYPING_MS = 200;
const PAGE = 50;
const MAX_ROWS = 1000;
const MAX_TAGS = 4;
const NO_FILTER = { search: '', status: '', tag: [] as string[] };
const STATUSES = {
  'All runs': '',
  Waiting: 'waiting,paused',
  Running: 'running',
  Done: 'done',
  Partial: 'exhausted,stuck,stopped',
  Cancelled: 'cancelled',
  Failed: 'failed,refused',
};
const GROUPS = ['Need you', 'Running', 'Ended'];

const groupOf = (run: ListedRun) => (needsPerson(run) ? 0 : isOpen(run.status) ? 1 : 2);

export function useRunList() {
  const address = useLocation();
  const filter = {
    search: address.get('search') ?? '',
    status: address.get('status') ?? '',
    tag: address.getAll('tag'),
  };
  const limit = Number(address.get('limit')) || PAGE;
  const query = {
    status: filter.status,
    tag: filter.tag,
    words: useSettled(filter.search, TYPING_MS).trim(),
    waitingFirst: true,
    limit,
  } satisfies Sent<'GET /api/runs', 'query'>;
  const resource = useResource(withQuery('/api/runs', query), {
    every: () => POLL_MS,
    read: async (response) => ({
      runs: (await response.json()) as ListedRun[],
      hasMore: response.headers.has('x-next-cursor'),
      isFiltered: Boolean(query.status || query.words || query.tag.length),
    }),
  });
  const narrow = (change: Partial<typeof filter>) => changeAddress({ ...change, limit: undefined });
  const showMore = limit < MAX_ROWS ? () => changeAddress({ limit: Math.min(MAX_ROWS, limit * 2) }) : undefined;
  const isEmpty = resource.data?.runs.length === 0 && !resource.data.isFiltered;
  return { ...resource, filter, narrow, showMore, isEmpty };
}

type List = ReturnType<typeof useRunList>;

export function RunList({ list, current }: { list: List; current: string | null }) {
  const { data, error, filter, narrow, showMore } = list;
  const runs = data?.runs.toSorted((one, other) => groupOf(one) - groupOf(other)) ?? [];
  const addTag = (tag: string) => narrow({ tag: [...new Set([...filter.tag, tag])] });

  // A row that moves to another group would lose the focus.
  const pane = useRef<HTMLElement>(null);
  const focused = document.activeElement;
  const heldFocus = pane.current?.contains(focused);
  useLayoutEffect(() => {
    const lost = heldFocus && document.activeElement === document.body;
    if (lost && focused instanceof HTMLElement) focused.focus({ preventScroll: true });
  });

  return (
    <nav class="runs" aria-label="Runs" ref={pane}>
      <Filters list={list} />
      <Failure message={error && !error.isTransient ? error.message : undefined} />
      {!data && !error && <p class="empty">Loading…</p>}
      {list.isEmpty && (
        <p class="empty">
          No runs yet. <Link href={ASK_PAGE}>Ask a question</Link> to start one.
        </p>
      )}
      {data?.isFiltered && runs.length === 0 && (
        <p class="empty" role="status">
          No run matches.{' '}
          <button type="button" class="link" onClick={() => narrow(NO_FILTER)}>
            Clear the filters
          </button>
        </p>
      )}
      <ul>
        {runs.map((run, index) => {
          const above = runs[index - 1];
          return (
            <li key={run.id}>
              {(!above || groupOf(above) !== groupOf(run)) && <h2 class="eyebrow">{GROUPS[groupOf(run)]}</h2>}
              <Row run={run} isCurrent={run.id === current} onTag={addTag} />
            </li>
          );
        })}
      </ul>
      {data?.hasMore && (
        <p class="empty">
          {showMore ? (
            <button type="button" onClick={showMore}>
              Show older runs
            </button>
          ) : (
            `These are the first ${plural(MAX_ROWS, 'run')}. Search to find older ones.`
          )}
        </p>
      )}
    </nav>
  );
}

function Filters({ list: { filter, narrow } }: { list: List }) {
  return (
    <search>
      <input
        type="search"
        aria-label="Search by words or tag=value"
        placeholder="Words or tag=value"
        value={filter.search}
        onInput={(event) => narrow({ search: event.currentTarget.value })}
      />
      <select
        aria-label="Status"
        value={filter.status}
        onChange={(event) => narrow({ status: event.currentTarget.value })}
      >
        {Object.entries(STATUSES).map(([label, statuses]) => (
          <option value={statuses}>{label}</option>
        ))}
      </select>
      {filter.tag.map((tag) => (
        <button
          type="button"
          class="chip chosen"
          aria-label={`Stop filtering by ${tag}`}
          onClick={() => narrow({ tag: filter.tag.filter((other) => other !== tag) })}
        >
          ✕ {printable(tag)}
        </button>
      ))}
    </search>
  );
}

function Row({ run, isCurrent, onTag }: { run: ListedRun; isCurrent: boolean; onTag(tag: string): void }) {
  const tags = Object.entries(run.tags ?? {}).map((pair) => pair.join('='));
  return (
    <div class="run-row">
      <Link href={runPage(run.id)} aria-current={isCurrent ? 'page' : undefined}>
        <span dir="auto">{printable(run.question || run.id)}</span>
      </Link>
      <p class="facts">
        <Badge run={run} />
        <span>
          {run.survey
            ? `${grouped(itemsDone(run.survey))} of ${plural(run.survey.items, 'item')}`
            : plural(run.steps, 'step')}
        </span>
        <span>{formatCost(run)}</span>
        <When iso={run.startedAt} />
      </p>
      {tags.length > 0 && (
        <p class="facts">
          {tags.slice(0, MAX_TAGS).map((tag) => (
            <button type="button" class="chip" aria-label={`Filter by ${tag}`} onClick={() => onTag(tag)}>
              {printable(tag)}
            </button>
          ))}
          {tags.length > MAX_TAGS && `${tags.length - MAX_TAGS} more`}
        </p>
      )}
    </div>
  );
}
