// Setting a search attribute that the server lacks would fail every workflow task. So whether to is never part of a
// run's state, which can move to another server: each Temporal run is started with the attribute, or asks.
import { upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import type { Status } from '../../schema/names.js';
import { activities } from '../activities.js';
import { isPatched } from '../legacy/patches.js';
import { STATUS_ATTRIBUTE } from '../rules/run/progress.js';
import type { Run } from '../run.js';

const storedStatus = () => workflowInfo().typedSearchAttributes.get(STATUS_ATTRIBUTE);

/** dogged's client, which also sets the first progress, and a sub-agent's parent have set it already if they could. */
export function mustAskForAttribute({ state, published }: Run): boolean {
  const wasTried = !workflowInfo().continuedFromExecutionRunId && (published || state.parent);
  return !wasTried && storedStatus() === undefined && isPatched('progress-on-change');
}

export const serverHasAttribute = () =>
  activities(`look for ${STATUS_ATTRIBUTE.name}`, 3)
    ['dogged.findStatusAttribute']()
    .catch(() => false);

export const isIndexed = (run: Run) => run.attributeFound || storedStatus() !== undefined;

/** Null removes it. */
export function indexStatus(run: Run, status: Status | null): void {
  if (isIndexed(run) && storedStatus() !== status && isPatched('progress-on-change'))
    upsertSearchAttributes([{ key: STATUS_ATTRIBUTE, value: status }]);
}
