import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { applyMemorySignal, memoryId, type Note } from '../core/run/memory.js';
import { decode, type Execution, eventsOf, isNotFound } from './events.js';

const TASK_STARTED = 2;
const SETTLE_MS = 15_000;
const POLL_MS = 50;

/** Temporal keeps a signal out of history for as long as a workflow task is under way. */
async function untilSettled(client: Client, execution: Execution): Promise<void> {
  const request = { namespace: client.options.namespace, execution };
  for (const deadline = Date.now() + SETTLE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const { pendingWorkflowTask } = await client.workflowService.describeWorkflowExecution(request);
    if (pendingWorkflowTask?.state !== TASK_STARTED) return;
  }
}

/** A scratchpad's notes, oldest first. They are read from its history, so no worker is needed. */
export async function readMemory(client: Client, name: string): Promise<Note[]> {
  const owner = { workflowId: memoryId(name) };
  let notes: Note[] = [];
  try {
    await untilSettled(client, owner);
    for await (const event of eventsOf(client, owner)) {
      const started = event.workflowExecutionStartedEventAttributes;
      const signal = event.workflowExecutionSignaledEventAttributes;
      if (started) notes = (await decode<Note[]>(client, owner, started.input?.payloads?.[0])) ?? [];
      if (!signal) continue;
      const payload = await decode(client, owner, signal.input?.payloads?.[0]).catch(() => null);
      notes = applyMemorySignal(notes, signal.signalName ?? '', payload);
    }
  } catch (error) {
    if (!isNotFound(error)) throw error;
  }
  return notes;
}
