import { z } from 'zod';
import type { HelperReply, HelperRequest } from '../models/provider.js';
import { ToolError } from '../schema/errors.js';
import type { GridTable, ToolOutput } from '../schema/tool-output.js';
import type { Destination } from '../workflows/rules/run/privacy.js';
import type { HelperUse, ToolSpec } from '../workflows/rules/run/state.js';
import { coerceArguments } from './coerce.js';

export type { HelperUse };

export interface ToolContext {
  /** Aborts on a time-out, on cancellation, and when the worker stops. */
  signal: AbortSignal;
  /** The same on every attempt of one call, and different for every other call. */
  idempotencyKey: string;
  runId: string;
  /** The tags that the run was started with. */
  tags?: Readonly<Record<string, string>>;
  /** The room for `text` and `note` together. A longer result is cut. At least 200. */
  maxChars: number;
}

/** @internal What built-in tools get besides. */
export interface BuiltInContext extends ToolContext {
  /** The run's own narrowing of the domains that the worker allows. */
  domains?: string[];
  /** A tool that `alsoFetches` may not. */
  offline?: true;
  /** The helper model's context window, in tokens. */
  helperWindow?: number;
  /**
   * Call it once, or again only if the API refused. It throws `ToolError` when the budget cannot cover the request or the API refuses it, and
   * `RetryableToolError` for a fault that may pass.
   */
  askHelper(request: HelperRequest): Promise<HelperReply>;
  /** The rows of the survey whose result has this label, and what a reader must know of them. */
  readGrid?(label: string): Promise<GridTable | undefined>;
  /** Says what a slow call is doing, to those who follow the run. Each text replaces the one before. */
  progress(text: string): void;
  /** A tool that `namesDestination` calls it before each request. It throws to hold the call. */
  beforeSending?(destination: Destination): void;
  /** Adds a notice to the run's result. */
  notify?(text: string): void;
  /** Tells the run that a search engine returned these addresses. */
  vouchFor?(addresses: string[]): void;
}

export interface ToolSettings {
  /** Letters, digits, `_` and `-`; at most 64. */
  name: string;
  /** Tells the model what the tool does and when to call it. */
  description: string;
  /** For one attempt. Default 60 seconds. */
  timeoutMs?: number;
  /** With a policy, any error but `ToolError` is retried. Without, only `RetryableToolError` and network faults. */
  retry?: { attempts: number; initialDelayMs?: number };
  /** Each call waits for a person's approval. */
  approval?: boolean;
  /** The tool is never retried. After a crash in mid-call, the model is told that the outcome is unknown. */
  sideEffects?: boolean;
  /** Calling it again and again with an unchanged result is normal, so the loop detector ignores it. */
  polling?: boolean;
  /** Its results and errors make a run private. Default true. */
  readsPrivate?: boolean;
  /** Its arguments reach someone else, so in a private run each call waits for approval. */
  sendsOut?: boolean;
  /** @internal */
  reads?: ToolSpec['reads'];
  /** @internal */
  usesRoot?: true;
}

export interface ToolDefinition<Schema extends z.ZodType, Context = ToolContext> extends ToolSettings {
  schema: Schema;
  /** Returns a text, a `toolOutput(...)`, or any other value, which the model sees as JSON. */
  run(args: z.output<Schema>, context: Context): unknown;
}

export interface Tool extends ToolSettings {
  inputSchema: Record<string, unknown>;
  /** @internal */
  helperUse?: HelperUse;
  /** @internal It sends text out, and says where to with `beforeSending`. */
  namesDestination?: true;
  /** @internal What it fetches for a `url` is public. */
  alsoFetches?: true;
  /** @internal Checks the model's arguments and runs the tool. */
  call(args: unknown, context: BuiltInContext): Promise<ToolOutput>;
}

const OUTPUT = Symbol.for('dogged.toolOutput');

/** Marks a result as a text with a note or an origin, as opposed to data that happens to have a `text` field. */
export function toolOutput(output: ToolOutput): ToolOutput {
  return Object.defineProperty({ ...output }, OUTPUT, { value: true });
}

function toOutput(value: unknown): ToolOutput {
  if (typeof value === 'string') return { text: value };
  if (typeof value === 'object' && value !== null && OUTPUT in value) return value as unknown as ToolOutput;
  return { text: JSON.stringify(value, (_key, item) => (typeof item === 'bigint' ? String(item) : item)) ?? '' };
}

const definitionSchema = z.strictObject({
  name: z.string().regex(/^[\w-]{1,64}$/, 'use 1 to 64 letters, digits, "_" or "-"'),
  description: z.string().trim().min(1, 'say what the tool does and when to call it'),
  schema: z.instanceof(z.ZodType, { error: 'expected a zod 4 schema, such as z.object({})' }),
  run: z.custom((value) => typeof value === 'function', 'expected a function'),
  timeoutMs: z.number().positive().max(86_400_000).optional(),
  retry: z.strictObject({ attempts: z.int().min(1).max(100), initialDelayMs: z.number().min(1).optional() }).optional(),
  approval: z.boolean().optional(),
  sideEffects: z.boolean().optional(),
  polling: z.boolean().optional(),
  readsPrivate: z.boolean().optional(),
  sendsOut: z.boolean().optional(),
  usesRoot: z.literal(true).optional(),
  reads: z.enum(['path', 'url']).optional(),
});

function describeIssues(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => (path.length ? `${path.join('.')}: ${message}` : message)).join('; ');
}

function checkedInputSchema(definition: ToolDefinition<z.ZodType, BuiltInContext>): Record<string, unknown> {
  const checked = definitionSchema.safeParse(definition);
  if (!checked.success) throw new Error(describeIssues(checked.error));
  if (definition.sideEffects && definition.retry)
    throw new Error('a tool with side effects cannot have a retry policy');
  const { $schema: _dialect, ...schema } = z.toJSONSchema(definition.schema, { io: 'input' });
  if (schema.type !== 'object') throw new Error('schema: the top level must be z.object({...})');
  return schema;
}

/** @internal */
export function defineBuiltInTool<Schema extends z.ZodType>(
  definition: ToolDefinition<Schema, BuiltInContext>,
  helperUse?: HelperUse,
): Tool {
  let inputSchema: Record<string, unknown>;
  try {
    inputSchema = checkedInputSchema(definition);
  } catch (error) {
    throw new Error(`Tool "${definition.name}" is not valid: ${(error as Error).message}`);
  }
  const { schema, run: _run, ...settings } = definition;
  return {
    ...settings,
    inputSchema,
    helperUse,
    async call(args, context) {
      // A schema may accept more than it declares, so a call that is valid as it stands is left alone.
      const asGiven = await schema.safeParseAsync(args);
      const parsed = asGiven.success ? asGiven : await schema.safeParseAsync(coerceArguments(args, inputSchema));
      if (!parsed.success) {
        throw new ToolError(
          `bad arguments for ${settings.name}: ${describeIssues(parsed.error)}. Fix them and call again.`,
        );
      }
      return toOutput(await definition.run(parsed.data, context));
    },
  };
}

/** Defines a tool for a worker. A definition that the API would reject throws here. */
export const defineTool: <Schema extends z.ZodType>(definition: ToolDefinition<Schema>) => Tool = defineBuiltInTool;
