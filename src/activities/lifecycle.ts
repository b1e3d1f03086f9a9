import { ApplicationFailure, Context } from '@temporalio/activity';
import { checkSchema } from '../evidence/output-schema.js';
import { unlessNotFound } from '../runs/history/events.js';
import { readMemory, signalMemory } from '../runs/memory.js';
import { settle } from '../runs/settle.js';
import { firstState, type Offer } from '../runs/setup/first-state.js';
import { surveyState } from '../runs/surveys/setup.js';
import { DoggedError } from '../schema/errors.js';
import { parseRunInput } from '../schema/options.js';
import type { RunResult } from '../schema/result.js';
import { parseSurveyInput } from '../schema/survey.js';
import { listRoot } from '../tools/files/coverage.js';
import { describeRoot } from '../tools/files/overview.js';
import type { Root } from '../tools/files/root.js';
import { describeNotes } from '../workflows/rules/run/memory.js';
import { type Conclusion, INVALID_INPUT } from '../workflows/rules/run/protocol.js';
import type { RunState } from '../workflows/rules/run/state.js';
import { SURVEY_TYPE } from '../workflows/rules/survey/protocol.js';
import { withHeartbeat } from './heartbeat.js';
import type { Tracing } from './tracing/index.js';

async function memoryNamed(name: string, question: string) {
  const notes = await readMemory(Context.current().client, name);
  return { name, notes: describeNotes(notes, question, Date.now()) };
}

/** Bad input fails its activity for good. */
export const refusal = (error: unknown) =>
  error instanceof DoggedError
    ? ApplicationFailure.create({ message: error.message, type: INVALID_INPUT, nonRetryable: true, category: 'BENIGN' })
    : error;

/** The activities at a run's start and end. */
export function lifecycleActivities(offer: Offer, root: Root, tracing: Tracing | undefined) {
  return {
    prepare: (raw: unknown): Promise<RunState> =>
      withHeartbeat(async ({ signal }) => {
        try {
          if (Context.current().info.workflowType === SURVEY_TYPE)
            return surveyState(parseSurveyInput(raw), offer, {
              root: { path: root.absolute, files: 0 },
              trace: tracing?.newLink(),
            });
          const input = parseRunInput(raw);
          await checkSchema(input.schema);
          const memory = input.memory ? await memoryNamed(input.memory, input.question) : undefined;
          const [overview, { paths, atLeast }] = await Promise.all([
            describeRoot(root, signal),
            listRoot(root, signal),
          ]);
          return firstState(input, offer, {
            memory,
            overview,
            root: { path: root.absolute, files: paths.length, atLeast },
            trace: tracing?.newLink(),
          });
        } catch (error) {
          throw refusal(error);
        }
      }),

    conclude: ({ memory, trace }: Conclusion): Promise<void> =>
      withHeartbeat(async () => {
        const { client, info } = Context.current();
        const now = new Date().toISOString();
        if (memory)
          await signalMemory(client, { name: memory.name, taskQueue: info.taskQueue }, 'remember', {
            ...memory.note,
            date: now.slice(0, 10),
            time: now.slice(11, 19),
          });
        // Last, so that an attempt that fails leaves no span.
        if (trace) tracing?.run(trace);
      }),

    /** What a sub-agent that ended with no result had found and spent. Nothing, if its history is gone. */
    salvage: (id: string): Promise<(RunResult & Partial<Pick<RunState, 'ledger' | 'privacy' | 'seen'>>) | undefined> =>
      withHeartbeat(async () => {
        const reading = await settle(Context.current().client, { workflowId: id }).catch(unlessNotFound);
        return (
          reading && {
            ...reading.result,
            ledger: reading.state?.ledger,
            privacy: reading.state?.privacy,
            seen: reading.state?.seen,
          }
        );
      }),
  };
}
