// A user's workflows, served by the same worker as the runs.
import { executeChild, proxyActivities } from '@temporalio/workflow';
import { research } from 'dogged/workflows';

export * from 'dogged/workflows';

const { publish } = proxyActivities({ startToCloseTimeout: '1m' });

export async function brief(question) {
  const { answer } = await executeChild(research, { args: [{ question, maxUsd: 1 }] });
  return publish(answer);
}
