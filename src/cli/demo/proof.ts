// What two independent records say was done: the scripted server's requests, and Temporal's history.
import type { Client } from '@temporalio/client';
import { eventsOf } from '../../runs/history/events.js';
import type { Report } from '../../schema/report.js';
import type { ScriptedModel } from '../../testing/types.js';
import { FATAL_STEP } from './script.js';

export interface Proof {
  /** How often the model was asked for each step. */
  requestsByStep: number[];
  /** Each attempt at a tool call. `worker` counts from 1. */
  toolRuns: { tool: string; worker: number }[];
  /** Requests and tool runs beyond one each, apart from the request that the kill cut off. */
  repeated: number;
}

async function countToolRuns(client: Client, id: string, tools: string[], pids: number[]): Promise<Proof['toolRuns']> {
  const names = new Map<string, string>();
  const runs: Proof['toolRuns'] = [];
  for await (const event of eventsOf(client, { workflowId: id })) {
    names.set(String(event.eventId), event.activityTaskScheduledEventAttributes?.activityType?.name ?? '');
    const started = event.activityTaskStartedEventAttributes;
    const tool = names.get(String(started?.scheduledEventId)) ?? '';
    if (!started || !tools.includes(tool)) continue;
    // A worker's identity is PID@HOST.
    const worker = pids.indexOf(Number.parseInt(started.identity ?? '', 10)) + 1;
    runs.push(...Array.from({ length: started.attempt ?? 1 }, () => ({ tool, worker })));
  }
  return runs;
}

export async function prove(client: Client, report: Report, model: ScriptedModel, pids: number[]): Promise<Proof> {
  const asked = model.requests.map(({ messages }) => messages.filter(({ role }) => role === 'assistant').length + 1);
  const requestsByStep = report.timeline.map(({ step }) => asked.filter((each) => each === step).length);
  const calls = report.timeline.flatMap((step) => step.calls.map(({ tool }) => tool));
  const toolRuns = await countToolRuns(client, report.id, calls, pids);
  const askedAgain = requestsByStep.map((count, index) => count - (index + 1 === FATAL_STEP ? 2 : 1));
  const repeated = askedAgain.reduce((sum, count) => sum + Math.abs(count), Math.abs(toolRuns.length - calls.length));
  return { requestsByStep, toolRuns, repeated };
}

export function describeProof({ requestsByStep, toolRuns }: Proof): string[] {
  const requests = requestsByStep.map(
    (count, index) => `step ${index + 1} ×${count}${index + 1 === FATAL_STEP ? ' (one cut off by the kill)' : ''}`,
  );
  const byWorker = [...new Set(toolRuns.map(({ worker }) => worker))].map((worker) => {
    const tools = toolRuns.filter((run) => run.worker === worker).map(({ tool }) => tool);
    return `worker ${worker} ran ${tools.join(', ')}`;
  });
  return [`The model's server was asked for ${requests.join(', ')}.`, `In Temporal's history, ${byWorker.join('; ')}.`];
}
