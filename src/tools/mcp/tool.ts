import { type CallToolResult, ProtocolError, SdkError, SdkErrorCode } from '@modelcontextprotocol/client';
import { untilAborted } from '../../platform/abort.js';
import { RetryableToolError, ToolError } from '../../schema/errors.js';
import { isObject, type JsonObject } from '../../schema/json-schema.js';
import { clip } from '../clip.js';
import { coerceArguments } from '../coerce.js';
import type { Tool } from '../define.js';
import type { Connection } from './connection.js';
import { toToolOutput } from './content.js';
import { adaptSchema } from './schema.js';
import type { ListedTool, Session } from './session.js';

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
