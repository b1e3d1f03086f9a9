import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ReportFormat } from '../../../schema/names.js';
import type { RunResult } from '../../../schema/result.js';
import { runUrl } from '../shared/api.js';
import { numberIn } from '../shared/fields.js';
import { Failure } from '../shared/parts.js';
import { useResource } from '../shared/resource.js';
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
  onRound(round: number | undefined): void;
}

/** The report as the server renders it for every page. Its footnotes open their sources. */
export function ReportView({ id, round, onRound }: Props) {
  const url = runUrl(id, '/report', { format: 'fragment', round });
  const { data: markup, error } = useResource(url, { read: (response) => response.text() });
  const [footnote, setFootnote] = useState<{ number: number; link: Element }>();
  const [rounds, setRounds] = useState(1);
  const body = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const shown = Number(body.current?.querySelector('footer')?.dataset.round ?? 1);
    setRounds((known) => Math.max(known, shown));
  }, [markup]);

  useEffect(() => {
    const followLink = (event: MouseEvent) => {
      const link = event.target instanceof Element ? event.target.closest('a') : null;
      const href = link?.getAttribute('href') ?? '';
      if (link && !href.startsWith('#')) link.target = '_blank';
      const number = /^#quote-(\d+)$/.exec(href)?.[1];
      if (!link || !number) return;
      event.preventDefault();
      setFootnote({ number: Number(number), link });
    };
    const element = body.current;
    element?.addEventListener('click', followLink);
    return () => element?.removeEventListener('click', followLink);
  }, []);

  useEffect(() => {
    footnote?.link.setAttribute('aria-expanded', 'true');
    return () => footnote?.link.removeAttribute('aria-expanded');
  }, [footnote]);

  return (
    <>
      {error && (!error.isTransient || error.code === 'internal') && <Failure message={error.message} />}
      {!markup && (error?.isTransient ?? true) && <p class="empty">Loading the report…</p>}
      {rounds > 1 && (
        <select
          class="rounds"
          aria-label="Report"
          value={round ?? ''}
          onChange={(event) => onRound(numberIn(event.currentTarget.value))}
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
      {footnote && <Passage id={id} round={round} number={footnote.number} onClose={() => setFootnote(undefined)} />}
    </>
  );
}

/** Whether the answer has a table, or cites a query. */
const hasData = ({ answer, citations }: RunResult) =>
  /^[\s>]*\|?[ :]*-+[ :]*\|/m.test(answer ?? '') || citations.some(({ location }) => location?.startsWith('sql '));

export function Downloads({ id, round }: Omit<Props, 'onRound'>) {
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
