// What the embedded server's namespace needs beyond Temporal's defaults. Each returns whether it had to change it.
import type { Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { STATUS_ATTRIBUTE } from '../../../workflows/rules/run/progress.js';

const RETENTION = msToTs('3650 days');
const KEYWORD = 2;

/** By default a closed run is deleted after a day. */
export async function extendRetention({ workflowService }: Connection, namespace: string): Promise<boolean> {
  const { config } = await workflowService.describeNamespace({ namespace });
  if (Number(config?.workflowExecutionRetentionTtl?.seconds) >= Number(RETENTION.seconds)) return false;
  await workflowService.updateNamespace({ namespace, config: { workflowExecutionRetentionTtl: RETENTION } });
  return true;
}

/** Runs work without it, so a refusal is left for `doctor` to report. A user can have taken all ten keywords. */
export async function addStatusAttribute({ operatorService }: Connection, namespace: string): Promise<boolean> {
  const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
  if (STATUS_ATTRIBUTE.name in customAttributes) return false;
  return operatorService
    .addSearchAttributes({ namespace, searchAttributes: { [STATUS_ATTRIBUTE.name]: KEYWORD } })
    .then(
      () => true,
      () => false,
    );
}
