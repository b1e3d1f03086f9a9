import { randomBytes } from 'node:crypto';
import { type Client, isGrpcServiceError, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import type { RunInput } from '../schema/options.js';
import type { ParsedSurvey } from '../schema/survey.js';
import { totalsOf } from '../workflows/rules/budget/ledger.js';
import { RUNNING_ATTRIBUTES, stateInput, workflowStartOptions } from '../workflows/rules/run/progress.js';
import { type Memo, WORKFLOW_TYPE, type WorkflowInput } from '../workflows/rules/run/protocol.js';
import { SURVEY_TYPE } from '../workflows/rules/survey/protocol.js';
import { progressOf, surveyTitle } from '../workflows/rules/survey/tally.js';
import { bindRun } from './queue-claims.js';

const GRPC_INVALID_ARGUMENT = 3;
const SLUG_WORDS = 4;
const SLUG_CHARS = 28;

/** An id that hints at the question. No codec encrypts ids, so with one the question stays out of it. */
export function idFor(client: Client, question: string, suffix = randomBytes(4).toString('hex').slice(0, 6)): string {
  const encrypted = client.options.loadedDataConverter.payloadCodecs.length > 0;
  const plain = question.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const words = encrypted ? [] : (plain.match(/[a-z0-9]+/g) ?? []);
  const slug = words.slice(0, SLUG_WORDS).join('-').slice(0, SLUG_CHARS).replace(/-$/, '');
  return `${slug || 'run'}-${suffix}`;
}

interface Launch {
  id: string;
  taskQueue: string;
  input: WorkflowInput | ParsedSurvey;
  /** The id belongs to a closed run that this one continues. */
  extending?: boolean;
}

/** The Temporal UI shows fields in this order. */
function questionFirst(input: Launch['input']): object {
  if ('state' in input) return { ...input, ...stateInput(input.state) };
  const { question, ...rest } = input;
  return { question, ...rest };
}

/** What a run that has no state yet is known by. */
export function identityOf(input: RunInput | ParsedSurvey, startedAt: string) {
  const isSurvey = 'columns' in input;
  return {
    question: isSurvey ? surveyTitle(input) : input.question,
    setup: input,
    startedAt,
    survey: isSurvey ? input : undefined,
  };
}

/** How a server refuses a search attribute, in words that vary. Any other invalid argument is refused again. */
function lacksAttribute({ cause }: Error): boolean {
  return isGrpcServiceError(cause) && (cause.code as number) === GRPC_INVALID_ARGUMENT;
}

/** Starts the workflow. Returns false, and starts nothing, if the id is taken. */
export async function launch(client: Client, { id, taskQueue, input, extending }: Launch): Promise<boolean> {
  const state = 'state' in input ? input.state : undefined;
  const identity = 'state' in input ? input.state : identityOf(input, new Date().toISOString());
  const options = workflowStartOptions(identity);
  const survey = identity.survey && progressOf(state?.survey ?? {}, true);
  const { steps, tokens, usd } = state ? totalsOf(state.ledger) : { steps: 0, tokens: 0, usd: 0 };
  const start = (typedSearchAttributes?: typeof RUNNING_ATTRIBUTES) =>
    client.workflow.start(survey ? SURVEY_TYPE : WORKFLOW_TYPE, {
      ...options,
      memo: { ...options.memo, progress: { status: 'running', steps, tokens, usd, survey } } satisfies Memo,
      typedSearchAttributes,
      workflowId: id,
      taskQueue,
      args: [questionFirst(input)],
      workflowIdReusePolicy: extending ? 'ALLOW_DUPLICATE' : 'REJECT_DUPLICATE',
    });
  await bindRun(taskQueue, id);
  try {
    await start(RUNNING_ATTRIBUTES).catch((error) => (lacksAttribute(error) ? start() : Promise.reject(error)));
    return true;
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
    throw error;
  }
}
