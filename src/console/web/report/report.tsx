import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import type { ReportFormat } from '../../../schema/names.js';
import type { RunResult } from '../../../schema/result.js';
import { runUrl } from '../shared/api.js';
import { Failure } from '../shared/parts.js';
import { useResource } from '../shared/resource.js';
import { addressWith, isPlainClick, navigate, runPage, useNumberInAddress } from '../shared/router.js';
import { Passage } from './passage.js';

const FORMATS: Record<ReportFormat, string> = {
  docx: 'Word',
  html: 'Web page',
  md: 'Markdown',
  json: 'JSON',
  xlsx: 'Excel',
  csv: 'CSV',
};

interface Props {
  id: string;
  /** Each follow-up begins a round. By default, the latest. */
  round: number | undefined;
  rounds: number;
}

/** The report as the server renders it for every page. Its footnotes open their sources. */
export function ReportView({ id, round, rounds }: Props) {
  const url = runUrl(id, '/report', { format: 'fragment', round });
  const { data: markup, error } = useResource(url, { read: (response) => response.text() });
  const [footnote, setFootnote] = useNumberInAddress('note');
  const opener = useRef<Element>(null);
  const body = useRef<HTMLDivElement>(null);

  // Where a report on its own gives a command, the console has a page.
  useLayoutEffect(() => {
    for (const line of body.current?.querySelectorAll<HTMLElement>('[data-run]') ?? []) {
      const link = { href: runPage(line.dataset.run ?? ''), textContent: 'Read its own report' };
      line.replaceChildren(Object.assign(document.createElement('a'), link));
    }
  }, [markup]);

  useEffect(() => {
    const followLink = (event: MouseEvent) => {
      const link = event.target instanceof Element ? event.target.closest('a') : null;
      const href = link?.getAttribute('href') ?? '';
      if (href.startsWith('/?') && isPlainClick(event)) {
        event.preventDefault();
        return navigate(href);
      }
      if (link && !href.startsWith('#')) link.target = '_blank';
      const number = /^#quote-(\d+)$/.exec(href)?.[1];
      if (!link || !number) return;
      event.preventDefault();
      opener.current = link;
      setFootnote(Number(number));
    };
    const element = body.current;
    element?.addEventListener('click', followLink);
    return () => element?.removeEventListener('click', followLink);
  }, []);

  useEffect(() => {
    const link = footnote ? opener.current : null;
    link?.setAttribute('aria-expanded', 'true');
    return () => link?.removeAttribute('aria-expanded');
  }, [footnote]);

  // The report's own notes open by the address's fragment. A dialog over one closes first.
  useEffect(() => {
    const closeNote = ({ key }: KeyboardEvent) => {
      if (key !== 'Escape' || document.querySelector('dialog[open]')) return;
      body.current?.querySelector<HTMLElement>(':target > .close')?.click();
    };
    addEventListener('keydown', closeNote);
    return () => removeEventListener('keydown', closeNote);
  }, []);

  return (
    <>
      {error && (!error.isTransient || error.code === 'internal') && <Failure message={error.message} />}
      {!markup && (error?.isTransient ?? true) && <p class="empty">Loading the report…</p>}
      {rounds > 1 && (
        <select
          class="rounds"
          aria-label="Report"
          value={round ?? ''}
          onChange={(event) => navigate(addressWith({ round: event.currentTarget.value }))}
        >
          <option value="">
            Latest report, {rounds} of {rounds}
          </option>
          {Array.from({ length: rounds - 1 }, (_, index) => rounds - 1 - index).map((earlier) => (
            <option value={earlier}>
              Earlier report, {earlier} of {rounds}
            </option>
          ))}
        </select>
      )}
      <div class="report" ref={body} dangerouslySetInnerHTML={{ __html: markup ?? '' }} />
      {footnote !== undefined && (
        <Passage key={footnote} id={id} round={round} number={footnote} onClose={() => setFootnote(undefined)} />
      )}
    </>
  );
}

/** Whether it is a survey, or its answer has a table, or cites a query. */
const hasData = ({ answer, citations, survey }: RunResult) =>
  survey !== undefined ||
  /^[\s>]*\|?[ :]*-+[ :]*\|/m.test(answer ?? '') ||
  citations.some(({ location }) => location?.startsWith('sql '));

export function Downloads({ id, round }: Omit<Props, 'rounds'>) {
  const { data: run } = useResource<RunResult>(runUrl(id));
  const formats = Object.entries(FORMATS).filter(
    ([format]) => round || (run && hasData(run)) || !/csv|xlsx/.test(format),
  );
  const menu = useRef<HTMLDetailsElement>(null);
  const close = () => menu.current?.removeAttribute('open');
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    addEventListener('click', ({ target }) => menu.current?.contains(target as Node) || close(), { signal });
    addEventListener('keydown', ({ key }) => key === 'Escape' && close(), { signal });
    return () => leaving.abort();
  }, []);
  return (
    <details class="menu" ref={menu}>
      <summary class="button">Download</summary>
      <div>
        {formats.map(([format, label]) => (
          <a href={runUrl(id, '/report', { format, round, download: true })} download onClick={close}>
            {label} <small>.{format}</small>
          </a>
        ))}
      </div>
    </details>
  );
}
