import type { Client } from '@temporalio/client';
import {
  applyMemorySignal,
  type MEMORY_SIGNALS,
  MEMORY_WORKFLOW_TYPE,
  memoryId,
  type Note,
} from '../workflows/rules/run/memory.js';
import { decode, eventsOf, isNotFound, untilSignalsRecorded } from './history/events.js';

/** A scratchpad's notes, oldest first. They are read from its history, so no worker is needed. */
export async function readMemory(client: Client, name: string): Promise<Note[]> {
  const owner = { workflowId: memoryId(name) };
  let notes: Note[] = [];
  try {
    await untilSignalsRecorded(client, owner);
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

export async function signalMemory(
  client: Client,
  { name, taskQueue }: { name: string; taskQueue: string },
  signal: keyof typeof MEMORY_SIGNALS,
  note?: Note,
): Promise<void> {
  const options = { workflowId: memoryId(name), taskQueue, args: [], signal, signalArgs: note ? [note] : [] };
  await client.workflow.signalWithStart(MEMORY_WORKFLOW_TYPE, options);
}
