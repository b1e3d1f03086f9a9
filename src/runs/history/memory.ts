import type { Client } from '@temporalio/client';
import { applyMemorySignal, memoryId, type Note } from '../../workflows/rules/run/memory.js';
import { decode, eventsOf, isNotFound, untilSignalsRecorded } from './events.js';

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
