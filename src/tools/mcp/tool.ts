import { isDeepStrictEqual } from 'node:util';
import {
  type CallToolResult,
  type ContentBlock,
  ProtocolError,
  SdkError,
  SdkErrorCode,
} from '@modelcontextprotocol/client';
import { parseBody } from '../../models/api-error.js';
import { untilAborted } from '../../platform/abort.js';
import { RetryableToolError, ToolError } from '../../schema/errors.js';
import { isObject, type JsonObject } from '../../schema/json-schema.js';
import { CUT, type ToolOutput } from '../../schema/tool-output.js';
import { oneLine, plural } from '../../workflows/rules/text.js';
import { clip } from '../clip.js';
import { coerceArguments } from '../coerce.js';
import type { Tool } from '../define.js';
import type { Connection } from './connection.js';
import { adaptSchema } from './schema.js';
import type { ListedTool, Session } from './session.js';

const MAX_ERROR_CHARS = 2000;

function described(kind: string, mimeType: string | undefined, base64: string): string {
  return `${kind} (${mimeType ?? 'unknown type'}, ${plural(Buffer.byteLength(base64, 'base64'), 'byte')})`;
}

function read(block: ContentBlock): { text?: string; omitted?: string } {
  switch (block.type) {
    case 'text':
      return { text: block.text };
    case 'image':
    case 'audio':
      return { omitted: described(block.type, block.mimeType, block.data) };
    case 'resource_link':
      return { text: [`${block.name} <${block.uri}>`, block.description].filter(Boolean).join(': ') };
    case 'resource': {
      const { resource } = block;
      if ('text' in resource) return { text: resource.text };
      return { omitted: described(resource.uri, resource.mimeType, resource.blob) };
    }
  }
}

/** The structured content, unless it only repeats the other content, bare or wrapped as in `{ "result": … }`. */
function structuredText({ structuredContent: data, content }: CallToolResult, texts: string[]): string | undefined {
  if (data === undefined || data === null) return undefined;
  const parsed = texts.map(parseBody);
  const shown = [content, parsed, texts.join('\n'), ...parsed];
  const fields = isObject(data) ? Object.values(data) : [];
  const forms = fields.length === 1 ? [data, ...fields] : [data];
  if (content.length > 0 && forms.some((form) => shown.some((each) => isDeepStrictEqual(form, each)))) return undefined;
  const base64 = content.flatMap((block) => Object(block).data ?? Object(block).resource?.blob ?? []);
  return JSON.stringify(data, (_key, value) => (value && base64.includes(value) ? CUT : value));
}

/** A result's text, with a note on the content that is not text. Throws `ToolError` if the server reported an error. */
function toToolOutput(result: CallToolResult, maxChars: number): ToolOutput {
  const blocks = result.content.map(read);
  const omitted = blocks.flatMap((block) => block.omitted ?? []);
  const texts = blocks.flatMap((block) => block.text || []);
  const text = [...texts, structuredText(result, texts)].filter(Boolean).join('\n');
  if (result.isError) throw new ToolError(clip(text, MAX_ERROR_CHARS) || 'The tool failed and gave no reason.');
  if (omitted.length > 0)
    return { text, note: oneLine(`Not text, so not shown: ${omitted.join('; ')}.`, maxChars / 2) };
  return text ? { text } : { text, note: 'The call succeeded and returned nothing.' };
}

const MAX_DESCRIPTION_CHARS = 4000;

function isReadOnly(listed: ListedTool): boolean {
  return listed.annotations?.readOnlyHint === true;
}

/** A restart is shared with other calls, so an abort stops only the waiting for it. */
function liveSession(connection: Connection, signal: AbortSignal): Promise<Session> {
  signal.throwIfAborted();
  return untilAborted(signal, connection.live());
}

async function callServer(
  connection: Connection,
  listed: ListedTool,
  args: JsonObject,
  signal: AbortSignal,
): Promise<CallToolResult> {
  const session = await liveSession(connection, signal).catch((error: Error) => {
    signal.throwIfAborted();
    throw isReadOnly(listed)
      ? new RetryableToolError(error.message)
      : new ToolError(`${error.message} The call was not made.`);
  });
  try {
    return await session.call(listed, args, signal);
  } catch (error) {
    signal.throwIfAborted();
    const reason = session.explain(error);
    if (error instanceof ProtocolError) throw new ToolError(`${connection.label} answered with an error: ${reason}.`);
    const failure = `${connection.label} failed during the call: ${reason}.`;
    if (!isReadOnly(listed)) {
      throw new ToolError(`${failure} The outcome is unknown: check whether it took effect before calling again.`);
    }
    const wouldRepeat = error instanceof SdkError && error.code === SdkErrorCode.InvalidResult;
    throw wouldRepeat ? new ToolError(failure) : new RetryableToolError(failure);
  }
}

/** A model has no other place for what a server says of all its tools, so one of them carries it. */
export function withInstructions(tool: Tool, connection: Connection, instructions: string | undefined): Tool {
  if (!instructions?.trim()) return tool;
  const text = clip(instructions.trim(), MAX_DESCRIPTION_CHARS).toWellFormed();
  return { ...tool, description: `${tool.description}\n\nAbout all the tools of ${connection.label}:\n${text}` };
}

export function mcpTool(name: string, listed: ListedTool, connection: Connection): Tool {
  const { autoApprove = false, timeoutMs } = connection.server;
  const approved = Array.isArray(autoApprove) ? autoApprove.includes(listed.name) : autoApprove;
  const description = listed.description?.trim() || `The tool "${listed.name}" of ${connection.label}.`;
  const { inputSchema, toServerArguments } = adaptSchema(listed.inputSchema);
  return {
    name,
    description: clip(description, MAX_DESCRIPTION_CHARS).toWellFormed(),
    inputSchema,
    timeoutMs,
    approval: !isReadOnly(listed) && !approved,
    sideEffects: !isReadOnly(listed),
    sendsOut: listed.annotations?.openWorldHint === true,
    async call(given, { signal, maxChars }) {
      const args = coerceArguments(given, inputSchema);
      if (!isObject(args)) throw new ToolError(`bad arguments for ${name}: expected an object.`);
      return toToolOutput(await callServer(connection, listed, toServerArguments(args), signal), maxChars);
    },
  };
}
