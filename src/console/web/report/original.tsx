import { type ComponentChildren, Fragment } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { isFigure } from '../../../report/answer/widths.js';
import { citedFiles, quoteKey } from '../../../report/excerpt.js';
import type { Citation } from '../../../schema/citation.js';
import type { Original as Reply } from '../../../schema/original.js';
import { printable } from '../../../workflows/rules/text.js';
import { runUrl } from '../shared/api.js';
import { Message } from '../shared/parts.js';
import { useResource } from '../shared/resource.js';
import { changeAddress, useLocation } from '../shared/router.js';

interface Props {
  id: string;
  round?: number;
  citation: Citation;
}

const MAX_FILES = 10;
const SIZE = new Intl.NumberFormat('en', { notation: 'compact', style: 'unit', unit: 'byte', unitDisplay: 'narrow' });

/** Brings the quote to the middle of its own frame, and leaves all around that where it is. */
export function useCentred(changes: unknown[] = []) {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = frame.current;
    const centre = () => {
      const target = element?.querySelector('mark') ?? element?.querySelector('rect.quoted, .quoted td:not(:empty)');
      if (!element || !target) return element?.scrollTo(0, 0);
      const [outer, inner] = [element.getBoundingClientRect(), target.getBoundingClientRect()];
      const above = Math.max(element.querySelector('thead')?.clientHeight ?? 8, (outer.height - inner.height) / 2);
      const isInView = inner.left >= outer.left && inner.right <= outer.right;
      element.scrollBy(isInView ? 0 : inner.left - outer.left - outer.width / 6, inner.top - outer.top - above);
    };
    // A frame shrinks when the original arrives beside it.
    const observer = new ResizeObserver(centre);
    if (element) observer.observe(element);
    return () => observer.disconnect();
  }, changes);
  return frame;
}

/** The files behind a quote, as they are now: each to download, and a page or a sheet at the quote's place. */
export function Original(props: Props) {
  const files = citedFiles(props.citation);
  return (
    <>
      {files.slice(0, MAX_FILES).map(({ path }) => (
        <File key={`${path} ${quoteKey(props.citation)}`} {...props} path={path} />
      ))}
      {files.length > MAX_FILES && <p class="small">And {files.length - MAX_FILES} more files.</p>}
    </>
  );
}

function File({ id, round, citation, path }: Props & { path: string }) {
  const quote = quoteKey(citation);
  // A survey's cell can have several quotes, so the address says whose page was turned.
  const [turned, leaf] = useLocation().get('leaf')?.split('.') ?? [];
  const page = (turned === quote && Number(leaf)) || undefined;
  const setPage = (number: number) =>
    changeAddress({ leaf: number === citation.page ? undefined : `${quote}.${number}` });
  useEffect(() => () => void (location.search.includes(`leaf=${quote}.`) && changeAddress({ leaf: undefined })), []);
  const { data, error } = useResource<Reply>(runUrl(id, '/original', { path, quote, page, round }));
  const wanted = page ?? citation.page ?? 1;
  const warning = [
    data?.changed && 'This file has changed since the run read it. This is how it is now.',
    data?.withheld,
    error?.message,
  ];
  return (
    <>
      <div class="original-head">
        <h3 class="eyebrow">{citation.inputs ? printable(path) : 'The original'}</h3>
        {data?.page && data.page.pages > 1 && <Pager {...data.page} number={wanted} onTurn={setPage} />}
        {data && !data.withheld && (
          <a href={runUrl(id, '/file', { path, round })} download>
            Download <small>{SIZE.format(data.bytes).replace('BB', 'GB')}</small>
          </a>
        )}
        {!data && !error && <small>Opening…</small>}
      </div>
      {[...warning, data?.problem && `It cannot be shown: ${data.problem}`].filter(Boolean).map((text) => (
        <p class="small warn" role="status">
          <Message text={`${text}`} />
        </p>
      ))}
      {data?.page && (!error || data.page.number === wanted) && (
        <Page {...data.page} path={path} isCited={data.page.number === citation.page && !citation.seen} />
      )}
      {data?.sheet && <Sheet {...data.sheet} citation={citation} isMarked={!data.changed} />}
    </>
  );
}

function Pager({ number, pages, onTurn }: { number: number; pages: number; onTurn(page: number): void }) {
  return (
    <span class="pager">
      <button
        type="button"
        class="quiet"
        aria-label="Previous page"
        disabled={number <= 1}
        onClick={() => onTurn(number - 1)}
      >
        ‹
      </button>
      Page {number} of {pages}
      <button
        type="button"
        class="quiet"
        aria-label="Next page"
        disabled={number >= pages}
        onClick={() => onTurn(number + 1)}
      >
        ›
      </button>
    </span>
  );
}

function Page({
  number,
  image,
  width,
  height,
  marks,
  path,
  isCited,
}: NonNullable<Reply['page']> & { path: string; isCited: boolean }) {
  const [isZoomed, setZoomed] = useState(false);
  const frame = useCentred([image, isZoomed]);
  return (
    <>
      {isCited && marks.length === 0 && <p class="small">The quote could not be placed on this picture of the page.</p>}
      <div class="original" ref={frame}>
        <button type="button" class="leaf" aria-pressed={isZoomed} title="Zoom" onClick={() => setZoomed(!isZoomed)}>
          <img src={image} width={width} height={height} alt={`Page ${number} of ${printable(path)}`} />
          <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
            {marks.map(({ left, top, right, bottom }) => (
              <rect class="quoted" x={left} y={top} width={right - left} height={bottom - top} />
            ))}
          </svg>
        </button>
      </div>
    </>
  );
}

export const Cell = ({ text, children }: { text: string; children: ComponentChildren }) => (
  <td dir="auto" class={isFigure(text) ? 'whole' : text.length > 30 ? 'broad' : undefined}>
    {children}
  </td>
);

function Sheet({
  rows,
  lastRow,
  citation,
  isMarked,
}: NonNullable<Reply['sheet']> & { citation: Citation; isMarked: boolean }) {
  const frame = useCentred();
  const columns = Math.max(...rows.map(({ cells }) => cells.length));
  const gap = (text: string) => (
    <tr class="gap">
      <th />
      <td colSpan={columns}>{text}</td>
    </tr>
  );
  const lastShown = rows.at(-1)?.row ?? 0;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <div class="original" ref={frame} tabIndex={0}>
      <table aria-label={`Sheet ${citation.sheet}`}>
        <tbody>
          {rows.map(({ row, cells }, index) => (
            <Fragment key={row}>
              {index > 0 && row > (rows[index - 1]?.row ?? row) + 1 && gap('⋮')}
              <tr class={isMarked && row === citation.row ? 'quoted' : undefined}>
                <th scope="row">{row}</th>
                {cells.map((cell) => (
                  <Cell text={cell}>{printable(cell) || undefined}</Cell>
                ))}
              </tr>
            </Fragment>
          ))}
          {lastShown < lastRow && gap(`The sheet goes on to row ${lastRow.toLocaleString('en-US')}.`)}
        </tbody>
      </table>
    </div>
  );
}
