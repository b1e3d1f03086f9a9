// Temporal's raw history, page by page.

import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, isGrpcServiceError, WorkflowNotFoundError } from '@temporalio/client';
import { defaultPayloadConverter, type Payload, type SerializationContext } from '@temporalio/common';
import type { temporal } from '@temporalio/proto';
import { DoggedError } from '../../schema/errors.js';
import { oneLine } from '../../workflows/rules/text.js';

export type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

/** One Temporal run. Without `runId`, the latest of that id. */
export interface Execution {
  workflowId: string;
  runId?: string;
}

export interface ReadOptions {
  /** Wait for new events, through server restarts, until the Temporal run closes. */
  wait?: boolean;
  signal?: AbortSignal;
  pageSize?: number;
}

const utf8 = new TextDecoder();
const GRPC_NOT_FOUND = 5;
/** Cancelled, unknown, deadline exceeded, resource exhausted, aborted, internal, unavailable. */
const GRPC_TRANSIENT = [1, 2, 4, 8, 10, 13, 14];
const TASK_STARTED = 2;
const SETTLE_MS = 15_000;
const POLL_MS = 50;
const RETRY_MS = 1000;
/** About five steps. A page that is too large is slow to fail, because the SDK tries it again several times. */
const PAGE_SIZE = 32;
const LARGEST_PAGE_SIZE = 256;
/** Pages double while the history grows by less than this in one. */
const SMALL_PAGE_BYTES = 300_000;

/** The run, or its history, has been deleted or has expired. */
export function isNotFound(error: unknown): boolean {
  if (isGrpcServiceError(error)) return (error.code as number) === GRPC_NOT_FOUND;
  return error instanceof WorkflowNotFoundError || (error instanceof DoggedError && error.code === 'not_found');
}

export function unlessNotFound(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
}

export function noSuchRun(id: string): DoggedError {
  return new DoggedError('not_found', `There is no run "${oneLine(id, 200)}". \`dogged list\` shows the runs.`);
}

/** The SDK never removes the listener that it adds to a signal, so each call gets a signal of its own. */
async function abortable<Result>(
  client: Client,
  signal: AbortSignal | undefined,
  call: () => Promise<Result>,
): Promise<Result> {
  if (!signal) return call();
  signal.throwIfAborted();
  const own = new AbortController();
  const abort = () => own.abort();
  signal.addEventListener('abort', abort);
  return client.withAbortSignal(own.signal, call).finally(() => signal.removeEventListener('abort', abort));
}

/** Each workflow task records the size of the history before it. */
function isSmall(events: HistoryEvent[]): boolean {
  const sizes = events.flatMap((event) => event.workflowTaskStartedEventAttributes?.historySizeBytes ?? []).map(Number);
  return sizes.length > 1 && Math.max(...sizes) - Math.min(...sizes) < SMALL_PAGE_BYTES;
}

export async function* eventsOf(
  client: Client,
  execution: Execution,
  options: ReadOptions = {},
): AsyncGenerator<HistoryEvent> {
  const { wait = false, signal } = options;
  const request = { namespace: client.options.namespace, execution, waitNewEvent: wait };
  let maximumPageSize = options.pageSize ?? PAGE_SIZE;
  let mayGrow = options.pageSize === undefined;
  let nextPageToken: Uint8Array | undefined;

  async function recover(error: unknown): Promise<undefined> {
    if (!isGrpcServiceError(error)) throw error;
    if (isNotFound(error)) throw noSuchRun(execution.workflowId);
    mayGrow = false;
    // Pages are counted in events, and a client takes 4 MB at a time unless it was told otherwise.
    if (error.details.includes('larger than max') && maximumPageSize > 1)
      maximumPageSize = Math.ceil(maximumPageSize / 4);
    else if (wait && GRPC_TRANSIENT.includes(error.code)) await sleep(RETRY_MS, undefined, { signal });
    else throw error;
  }

  for (;;) {
    const page = await abortable(client, signal, () =>
      client.workflowService.getWorkflowExecutionHistory({ ...request, maximumPageSize, nextPageToken }),
    ).catch(recover);
    if (!page) continue;
    const events = page.history?.events ?? [];
    if (mayGrow && isSmall(events)) maximumPageSize = Math.min(2 * maximumPageSize, LARGEST_PAGE_SIZE);
    yield* events;
    if (page.nextPageToken.length === 0) return;
    nextPageToken = page.nextPageToken;
  }
}

/** Temporal keeps a signal out of history for as long as a workflow task is under way. */
export async function untilSignalsRecorded(client: Client, execution: Execution): Promise<void> {
  const request = { namespace: client.options.namespace, execution };
  for (const deadline = Date.now() + SETTLE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const { pendingWorkflowTask } = await client.workflowService.describeWorkflowExecution(request);
    if (pendingWorkflowTask?.state !== TASK_STARTED) return;
  }
}

export function timeOf(time: HistoryEvent['eventTime']): number {
  return Number(time?.seconds ?? 0) * 1000 + Math.floor((time?.nanos ?? 0) / 1e6);
}

/** Reads a payload of a workflow, or of one of its activities, through the client's converter and codecs. */
export async function decode<Value>(
  client: Client,
  owner: { workflowId: string; activityId?: string | null },
  payload: Payload | null | undefined,
): Promise<Value | undefined> {
  if (!payload) return undefined;
  const { payloadCodecs, payloadConverter } = client.options.loadedDataConverter;
  const { workflowId, activityId } = owner;
  const { namespace } = client.options;
  const context: SerializationContext = activityId
    ? { type: 'activity', namespace, workflowId, activityId, isLocal: false }
    : { type: 'workflow', namespace, workflowId };
  try {
    let payloads = [payload];
    for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads, context);
    const [plain] = payloads;
    // The SDK turns bytes into text in JavaScript, which slows the reading of a long run.
    if (payloadConverter === defaultPayloadConverter && utf8.decode(plain?.metadata?.encoding) === 'json/plain')
      return JSON.parse(utf8.decode(plain?.data ?? undefined));
    return plain && payloadConverter.fromPayload<Value>(plain, context);
  } catch (cause) {
    throw undecodable(workflowId, cause);
  }
}

export function undecodable(id: string, cause: unknown): DoggedError {
  const message = `The history of "${id}" cannot be decoded. Give the data converter that it was written with (\`dataConverter\`).`;
  return new DoggedError('usage', message, { cause });
}
