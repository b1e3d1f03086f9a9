import { randomBytes } from 'node:crypto';
import { type Client, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { z } from 'zod';
import { totalsOf } from '../core/budget/ledger.js';
import { parseWith } from '../core/run/options.js';
import { workflowStartOptions } from '../core/run/progress.js';
import { type Memo, WORKFLOW_TYPE, type WorkflowInput } from '../core/run/protocol.js';

const SLUG_WORDS = 4;
const SLUG_CHARS = 28;

const idSchema = z
  .string({ error: 'must be a text' })
  .regex(/^[^\s\p{C}-][^\s\p{C}]*$/u, 'must have no spaces or control characters, and not start with "-"')
  .refine((id) => Buffer.byteLength(id) <= 200, 'is over the limit of 200 bytes');

export const parseId = (id: unknown) => parseWith(idSchema, id, 'id');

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
  input: WorkflowInput;
  /** The id belongs to a closed run that this one continues. */
  extending?: boolean;
}

/** Starts the workflow. Returns false, and starts nothing, if the id is taken. */
export async function launch(client: Client, { id, taskQueue, input, extending }: Launch): Promise<boolean> {
  const state = 'state' in input ? input.state : undefined;
  const options = workflowStartOptions(
    'state' in input ? input.state : { ...input, setup: input, startedAt: new Date().toISOString() },
  );
  const { steps, tokens, usd } = state ? totalsOf(state.ledger) : { steps: 0, tokens: 0, usd: 0 };
  try {
    await client.workflow.start(WORKFLOW_TYPE, {
      ...options,
      memo: { ...options.memo, progress: { status: 'running', steps, tokens, usd } } satisfies Memo,
      workflowId: id,
      taskQueue,
      args: [input],
      workflowIdReusePolicy: extending ? 'ALLOW_DUPLICATE' : 'REJECT_DUPLICATE',
    });
    return true;
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
    throw error;
  }
}
