import type { Client } from '@temporalio/client';
import { type MEMORY_SIGNALS, MEMORY_WORKFLOW_TYPE, memoryId, type Note } from '../workflows/rules/run/memory.js';

export async function signalMemory(
  client: Client,
  { name, taskQueue }: { name: string; taskQueue: string },
  signal: keyof typeof MEMORY_SIGNALS,
  note?: Note,
): Promise<void> {
  const options = { workflowId: memoryId(name), taskQueue, args: [], signal, signalArgs: note ? [note] : [] };
  await client.workflow.signalWithStart(MEMORY_WORKFLOW_TYPE, options);
}
