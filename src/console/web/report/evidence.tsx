import { isProse, layOut, layOutContext, type Marked, type Piece } from '../../../report/excerpt.js';
import { describeDoubts, describePlace, describeProblem, PICTURE_ALT, pictureUrl } from '../../../report/quotes.js';
import type { Citation, SourcePassage } from '../../../schema/citation.js';
import { printable } from '../../../workflows/rules/text.js';
import { Cell, Original, useCentred } from './original.js';

interface Props extends Partial<SourcePassage> {
  id: string;
  round?: number;
  citation: Citation;
}

/** A quote's place, its original, and the text that the run read around it. With no `text`, that is its sentence or row. */
export function Evidence({ id, round, citation, text, highlight, edges }: Props) {
  const frame = useCentred();
  const pieces = typeof text === 'string' ? layOut(citation, text, highlight, edges) : layOutContext(citation);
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
      <Original id={id} round={round} citation={citation} />
      {(typeof text === 'string' || citation.verified) && (
        <>
          <h3 class="eyebrow">
            {text === null ? 'Only this much of the source is still stored' : 'As the run read it'}
          </h3>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
          <div class={isProse(citation) ? 'passage document' : 'passage'} ref={frame} tabIndex={0}>
            {pieces.map(drawPiece)}
          </div>
        </>
      )}
    </>
  );
}

const drawMarked = ([before, quoted, after]: Marked) => (
  <>
    {printable(before)}
    {quoted && <mark>{printable(quoted)}</mark>}
    {printable(after)}
  </>
);

function drawPiece(piece: Piece) {
  if ('text' in piece) return <pre>{drawMarked(piece.text)}</pre>;
  const [head, rows] = piece.hasHeader ? [piece.rows[0], piece.rows.slice(1)] : [undefined, piece.rows];
  return (
    <table>
      {head && (
        <thead>
          <tr>
            {head.map((cell) => (
              <th dir="auto">{drawMarked(cell)}</th>
            ))}
          </tr>
        </thead>
      )}
      <tbody>
        {rows.map((cells) => (
          <tr>
            {cells.map((cell) => (
              <Cell text={cell.join('')}>{drawMarked(cell)}</Cell>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Place({ citation }: { citation: Citation }) {
  const { name, href, details } = describePlace(citation);
  const isQuery = citation.inputs !== undefined;
  return (
    <>
      <p class="facts">
        {citation.seen ? <span class="badge">Seen</span> : <span class="badge done">Checked</span>}
        {href ? (
          <a href={href} target="_blank" rel="noreferrer">
            {printable(name)}
          </a>
        ) : (
          !isQuery && <code>{printable(name)}</code>
        )}
        {details.map((detail) => (
          <span>{detail}</span>
        ))}
      </p>
      {isQuery && (
        // Many footnotes can share one long query, so it takes one line until it is opened.
        <details class="query">
          <summary>
            <code>{printable(name)}</code>
          </summary>
        </details>
      )}
    </>
  );
}

function Problem({ citation }: { citation: Citation }) {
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
