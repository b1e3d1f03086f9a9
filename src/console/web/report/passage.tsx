import type { SourcePassage } from '../../../schema/citation.js';
import { runUrl } from '../shared/api.js';
import { Dialog, Failure } from '../shared/parts.js';
import { useResource } from '../shared/resource.js';
import { Evidence } from './evidence.js';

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
      {data ? <Evidence id={id} round={round} {...data} /> : !error && <p class="empty">Loading the passage…</p>}
    </Dialog>
  );
}
