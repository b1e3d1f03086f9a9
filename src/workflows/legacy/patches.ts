// Every change that a stored history may predate. Where `isPatched` is false, the workflow does what it did then.
import { patched } from '@temporalio/workflow';

type Patch =
  /** Quotes are checked in an activity. Before: in the workflow, by the frozen checker in this folder. */
  'checks-in-activity';

export const isPatched = (patch: Patch) => patched(patch);
