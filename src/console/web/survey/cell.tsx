import { CHECK_NAMES, cellOf, describeColumn, showValues } from '../../../report/survey/words.js';
import type { RowPage } from '../../../schema/api.js';
import type { SurveyColumn, SurveyRow } from '../../../schema/survey.js';
import { printable } from '../../../workflows/rules/text.js';
import { Evidence } from '../report/evidence.js';
import { runUrl } from '../shared/api.js';
import { Dialog, Failure } from '../shared/parts.js';
import { useResource } from '../shared/resource.js';

const OPINIONS = {
  supported: 'the quotes support this value',
  partly: 'the quotes support only a part of this value',
  unsupported: 'the quotes do not support this value',
  contradicted: 'the quotes contradict this value',
};

interface Props {
  id: string;
  item: string;
  column: SurveyColumn;
  onClose(): void;
}

/** It asks for its own row, which need not be on the page behind it. */
export function CellProof({ id, item, column, onClose }: Props) {
  const { data, error } = useResource<RowPage>(runUrl(id, '/rows', { item }));
  const [row] = data?.rows ?? [];
  return (
    <Dialog title={printable(column.name)} kind="sheet" onClose={onClose}>
      <div class="cell-proof">
        <p class="facts">
          <code>{printable(item)}</code>
          <span dir="auto">
            {printable(column.question)} ({printable(describeColumn(column))})
          </span>
        </p>
        <Failure message={error?.message} />
        {row ? (
          <Proof id={id} row={row} column={column} />
        ) : (
          !error && <p class="empty">{data ? 'This survey has no such item.' : 'Loading the cell…'}</p>
        )}
      </div>
    </Dialog>
  );
}

function Proof({ id, row, column }: { id: string; row: SurveyRow; column: SurveyColumn }) {
  const cell = cellOf(row, column.name);
  const { value, check, problem, review, citations } = cell;
  return (
    <>
      <p class="cell-value" dir="auto">
        {value === null ? <i>{CHECK_NAMES[check]}</i> : printable(showValues(cell))}
      </p>
      {check === 'not_found' && (
        <p>{problem ? 'All of its text' : 'The whole item'} was read, and the model found no answer in it.</p>
      )}
      {problem && (
        <p class="callout attention">
          <b>{check === 'flagged' ? 'Flagged:' : 'Why:'}</b> {printable(problem)}
        </p>
      )}
      {row.status === 'partial' && row.reason !== problem && (
        <p class="callout">
          <b>Read in part:</b> {printable(row.reason ?? '')}
        </p>
      )}
      {review && (
        <p class={review === 'supported' ? 'small' : 'opinion'}>A model's opinion, not a check: {OPINIONS[review]}.</p>
      )}
      {citations.map((citation) => (
        <section>
          <Evidence id={id} citation={citation} />
        </section>
      ))}
    </>
  );
}
