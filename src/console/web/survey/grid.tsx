// A page of a survey's rows. The server sorts and filters them, by what the address says.
import { useEffect } from 'preact/hooks';
import { CHECK_NAMES, cellOf, grouped, ROW_NAMES, showValues } from '../../../report/survey/words.js';
import type { RowPage } from '../../../schema/api.js';
import { CELL_CHECKS } from '../../../schema/names.js';
import type { SurveyCell, SurveyColumn, SurveyRow } from '../../../schema/survey.js';
import { oneLine, plural, printable } from '../../../workflows/rules/text.js';
import { type Query, runUrl } from '../shared/api.js';
import { useSettled } from '../shared/hooks.js';
import { Failure } from '../shared/parts.js';
import { useResource } from '../shared/resource.js';
import { changeAddress, useLocation, useNumberInAddress } from '../shared/router.js';

const PAGE_CELLS = 1500;
const PAGE_ROWS = 100;
const CELL_CHARS = 240;
const TYPING_MS = 150;
const POLL_MS = 1500;
const NO_FILTERS = { find: undefined, where: undefined, check: undefined, in: undefined };

const filter = (change: Query) => changeAddress({ ...change, page: undefined });

interface Props {
  id: string;
  columns: SurveyColumn[];
  items: number;
  /** The rows are still being filled. */
  open: boolean;
}

export function Grid({ id, columns, items, open }: Props) {
  const query = useLocation();
  const [page = 1, setPage] = useNumberInAddress('page');
  const limit = Math.min(PAGE_ROWS, Math.ceil(PAGE_CELLS / columns.length));
  const offset = Math.max(0, page - 1) * limit;
  const given = (name: string) => query.get(name) ?? undefined;
  const url = runUrl(id, '/rows', {
    words: given('find'),
    where: query.getAll('where'),
    check: given('check'),
    column: given('in'),
    sort: given('sort'),
    descending: given('descending'),
    offset,
    limit,
  });
  const { data, error, refresh } = useResource<RowPage & { from: string }>(useSettled(url, TYPING_MS), {
    read: async (response) => ({ ...(await response.json()), from: new URL(response.url).search }),
    every: () => (open ? POLL_MS : undefined),
  });
  useEffect(() => void (data && refresh()), [open, items, columns.length]);

  // The last rows stay in view until those that the address asks for have come.
  const isStale = data?.from !== new URL(url, location.href).search;
  const isFiltered = Object.keys(NO_FILTERS).some((name) => query.has(name));
  const pages = Math.max(1, Math.ceil((data?.total ?? 0) / limit));
  return (
    <>
      <div class="filters">
        <input
          type="search"
          aria-label="Find an item or a value"
          placeholder="Find an item or a value"
          value={given('find') ?? ''}
          onInput={(event) => filter({ find: event.currentTarget.value })}
        />
        {CELL_CHECKS.map((check) => (
          <button
            type="button"
            class={`chip ${data?.checks[check] ? check : ''} ${check === given('check') ? 'chosen' : ''}`}
            aria-pressed={check === given('check')}
            onClick={() => filter(check === given('check') ? { check: undefined, in: undefined } : { check })}
          >
            {data && grouped(data.checks[check])} {CHECK_NAMES[check]}
          </button>
        ))}
        {query.has('check') && (
          <select
            aria-label="In column"
            value={given('in') ?? ''}
            onChange={(event) => filter({ in: event.currentTarget.value })}
          >
            <option value="">in any column</option>
            {columns.map(({ name }) => (
              <option value={name}>in {name}</option>
            ))}
          </select>
        )}
        {isFiltered && (
          <button type="button" class="link" onClick={() => filter(NO_FILTERS)}>
            Clear filters
          </button>
        )}
      </div>
      {error && (!error.isTransient || error.code === 'internal') && <Failure message={error.message} />}
      <div class="grid" key={offset} aria-busy={isStale}>
        <table>
          <thead>
            <tr>
              <Heading query={query} />
              {columns.map((column) => (
                <Heading query={query} column={column} />
              ))}
            </tr>
          </thead>
          <tbody>
            {error?.code !== 'usage' &&
              data?.rows.map((row) => <Row key={row.item} row={row} columns={columns} open={open} query={query} />)}
          </tbody>
        </table>
        {!data && !error && <p class="empty">Loading the rows…</p>}
        {data?.rows.length === 0 && <p class="empty">{items > 0 ? 'No row matches.' : 'There are no rows yet.'}</p>}
      </div>
      {data && (
        <nav class="pager" aria-label="Pages of rows">
          <span role="status" aria-busy={isStale}>
            {data.total > limit &&
              data.rows.length > 0 &&
              `${grouped(offset + 1)}–${grouped(Math.min(data.total, offset + limit))} of `}
            {plural(data.total, isFiltered ? 'matching row' : 'row')}
          </span>
          {(pages > 1 || page > 1) &&
            Object.entries({ First: 1, Previous: Math.min(pages, page - 1), Next: page + 1, Last: pages }).map(
              ([label, to]) => (
                <button
                  type="button"
                  aria-disabled={isStale}
                  disabled={to === page || to < 1 || to > pages}
                  onClick={() => isStale || setPage(to)}
                >
                  {label}
                </button>
              ),
            )}
        </nav>
      )}
    </>
  );
}

/** Without a column, it is that of the items. */
function Heading({ query, column }: { query: URLSearchParams; column?: SurveyColumn }) {
  const isSorted = (query.get('sort') ?? undefined) === column?.name;
  const order = query.has('descending') ? 'descending' : 'ascending';
  const sort = () => filter({ sort: column?.name, descending: (isSorted && order === 'ascending') || undefined });
  return (
    <th scope="col" aria-sort={isSorted ? order : undefined} class={column?.type === 'number' ? 'right' : undefined}>
      <button type="button" title={column?.question} onClick={sort}>
        {printable(column?.name ?? 'Item')}
      </button>
      {column && <ColumnFilter column={column} all={query.getAll('where')} />}
    </th>
  );
}

function ColumnFilter({ column: { name, type, choices }, all }: { column: SurveyColumn; all: string[] }) {
  const own = all.find((each) => each.startsWith(`${name}:`));
  const field = {
    'aria-label': `Filter ${name}`,
    value: own?.slice(name.length + 1) ?? '',
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      filter({ where: [...all.filter((each) => each !== own), ...(value ? [`${name}:${value}`] : [])] }),
  };
  const offered = type === 'boolean' ? ['Yes', 'No'] : choices;
  if (!offered)
    return (
      <input type="search" placeholder={type === 'number' || type === 'date' ? 'Filter < = >' : 'Filter'} {...field} />
    );
  return (
    <select {...field}>
      <option value="">Any</option>
      {offered.map((choice) => (
        <option value={`=${choice}`}>{choice}</option>
      ))}
    </select>
  );
}

function Row({
  row,
  columns,
  open,
  query,
}: { row: SurveyRow; query: URLSearchParams } & Pick<Props, 'columns' | 'open'>) {
  const { item, status, reason } = row;
  const isAwaited = open && status === 'not_reached';
  return (
    <tr>
      <th scope="row" dir="auto">
        {printable(item)}
        {status !== 'read' && !isAwaited && (
          <small class={status} title={reason}>
            {ROW_NAMES[status]}
            {reason && status !== 'not_reached' && `: ${printable(oneLine(reason, CELL_CHARS / 2))}`}
          </small>
        )}
      </th>
      {columns.map(({ name, type }) => {
        const cell = cellOf(row, name);
        if (isAwaited && cell.check === 'unknown') return <td class="awaited">…</td>;
        return (
          <td class={`${cell.check} ${type === 'number' ? 'right' : ''}`}>
            <button
              type="button"
              aria-expanded={query.get('item') === item && query.get('column') === name}
              onClick={() => changeAddress({ item, column: name })}
            >
              <Value cell={cell} />
            </button>
          </td>
        );
      })}
    </tr>
  );
}

function Value({ cell }: { cell: SurveyCell }) {
  const { value, check, review } = cell;
  if (value === null && check !== 'flagged') return <i>{CHECK_NAMES[check]}</i>;
  return (
    <>
      <span dir="auto">{printable(oneLine(showValues(cell), CELL_CHARS))}</span>
      {check === 'flagged' ? (
        <b class="tag">{cell.others?.length ? 'disagree' : 'flagged'}</b>
      ) : review && review !== 'supported' ? (
        <b class="tag opinion">doubted</b>
      ) : (
        <b class="tick" role="img" aria-label="quoted">
          ✓
        </b>
      )}
    </>
  );
}
