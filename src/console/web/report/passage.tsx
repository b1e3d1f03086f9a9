import { useLayoutEffect, useRef } from 'preact/hooks';
import {
  describeDoubts,
  describePlace,
  describeProblem,
  inContext,
  PICTURE_ALT,
  pictureUrl,
} from '../../../report/quotes.js';
import type { SourcePassage } from '../../../schema/citation.js';
import { printable } from '../../../workflows/rules/text.js';
import { runUrl } from '../shared/api.js';
import { Dialog, Failure } from '../shared/parts.js';
import { useResource } from '../shared/resource.js';

const DOCUMENT = /^https?:|\.(?:txt|md|pdf|docx?|odt|rtf|pptx?|epub|eml|msg|html?)(?::\d+)?$/i;

interface Props {
  id: string;
  round: number | undefined;
  number: number;
  onClose(): void;
}

/** A footnote's quote, highlighted in the text that the run read. */
export function Passage({ id, round, number, onClose }: Props) {
  const { data, error } = useResource<SourcePassage>(runUrl(id, `/citations/${number}`, { round }));
  return (
    <Dialog title={`Footnote ${number}`} kind="sheet" onClose={onClose}>
      <Failure message={error?.message} />
      {data ? <Source {...data} /> : !error && <p class="empty">Loading the passage…</p>}
    </Dialog>
  );
}

export function Source({ citation, text, highlight }: SourcePassage) {
  const mark = useRef<HTMLElement>(null);
  useLayoutEffect(() => mark.current?.scrollIntoView({ block: 'center' }), []);
  const { before, quoted, after } =
    text === null
      ? inContext(citation)
      : {
          before: text.slice(0, highlight?.from),
          quoted: highlight ? text.slice(highlight.from, highlight.to) : '',
          after: highlight ? text.slice(highlight.to) : '',
        };
  return (
    <>
      {citation.verified ? <Place citation={citation} /> : <Problem citation={citation} />}
      {citation.pictures?.map((picture) => (
        <img class="seen" src={pictureUrl(picture)} alt={PICTURE_ALT} />
      ))}
      {describeDoubts(citation).map(({ label, text }) => (
        <p dir="auto">
          <b>{label}:</b> {printable(text)}
        </p>
      ))}
      {(text !== null || citation.verified) && (
        <>
          <h3 class="eyebrow">
            {text === null ? 'Only this much of the source is still stored' : 'As the run read it'}
          </h3>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
          <pre class={DOCUMENT.test(citation.location ?? '') ? 'passage document' : 'passage'} tabIndex={0}>
            {printable(before)}
            {quoted && <mark ref={mark}>{printable(quoted)}</mark>}
            {printable(after)}
          </pre>
        </>
      )}
    </>
  );
}

function Place({ citation }: Pick<SourcePassage, 'citation'>) {
  const { name, href, details } = describePlace(citation);
  return (
    <p class="facts">
      {citation.seen ? <span class="badge">Seen</span> : <span class="badge done">Checked</span>}
      {href ? (
        <a href={href} target="_blank" rel="noreferrer">
          {printable(name)}
        </a>
      ) : (
        <code>{printable(name)}</code>
      )}
      {details.map((detail) => (
        <span>{detail}</span>
      ))}
    </p>
  );
}

function Problem({ citation }: Pick<SourcePassage, 'citation'>) {
  return (
    <div class="callout attention">
      <p>
        <b>Unverified:</b> {printable(describeProblem(citation))}
      </p>
      <p dir="auto">“{printable(citation.quote)}”</p>
      {citation.nearest && <p dir="auto">The nearest passage: “{printable(citation.nearest)}”</p>}
    </div>
  );
}
