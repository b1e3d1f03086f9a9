import { Rejection } from './errors.js';
import type { Model } from './models.js';
import type { Block, PromptRequest, Role } from './request.js';

/** Consecutive messages of one role, merged as the API does. Paths are for error messages. */
export interface Speech {
  role: Role;
  path: string;
  blocks: { block: Block; path: string }[];
}

const SPEAKER: Partial<Record<Block['type'], Role>> = {
  thinking: 'assistant',
  redacted_thinking: 'assistant',
  tool_use: 'assistant',
  server_tool_use: 'assistant',
  web_search_tool_result: 'assistant',
  web_fetch_tool_result: 'assistant',
  tool_result: 'user',
  document: 'user',
  image: 'user',
  search_result: 'user',
};

/** Merges the messages, and rejects a conversation that the API would. */
export function readConversation(request: PromptRequest, model: Model): Speech[] {
  const conversation = merge(request.messages);
  for (const [index, speech] of conversation.entries()) {
    for (const { block, path } of speech.blocks) checkBlock(block, path, speech.role, request, model);
    if (speech.role === 'system') checkSystemTurn(speech, conversation[index - 1], conversation[index + 1], model);
    if (speech.blocks.at(-1)?.block.type.endsWith('thinking')) {
      throw new Rejection(`${speech.path}: The final block in an assistant message cannot be \`thinking\``);
    }
  }
  checkClientCalls(conversation);
  checkServerCalls(conversation, request);
  return conversation;
}

function merge(messages: PromptRequest['messages']): Speech[] {
  const conversation: Speech[] = [];
  for (const [index, { role, content }] of messages.entries()) {
    const path = `messages.${index}`;
    if (content.length === 0) throw new Rejection(`${path}: all messages must have non-empty content`);
    let speech = conversation.at(-1);
    if (speech?.role !== role) {
      speech = { role, path, blocks: [] };
      conversation.push(speech);
    }
    for (const [at, block] of content.entries()) speech.blocks.push({ block, path: `${path}.content.${at}` });
  }
  return conversation;
}

function checkBlock(block: Block, path: string, role: Role, request: PromptRequest, model: Model): void {
  const reject = (why: string) => new Rejection(`${path}: ${why}`);
  if ((SPEAKER[block.type] ?? role) !== role) throw reject(`\`${block.type}\` blocks are not allowed in ${role} turns`);
  if (block.type === 'text' && role !== 'assistant' && block.citations?.length) {
    throw reject('citations are only allowed on assistant text');
  }
  if (block.type === 'tool_use' && request.tools.length === 0 && !model.openai) {
    throw reject('requests with `tool_use` or `tool_result` blocks must define `tools`');
  }
  if (block.type !== 'tool_result') return;
  if (block.status && block.is_error !== undefined) throw reject('`status` cannot be set together with `is_error`');
  if (block.is_error && block.content.length === 0) throw reject('content cannot be empty if `is_error` is true');
  if (block.is_error && block.content.some(({ type }) => type !== 'text')) {
    throw reject('all content must be type `text` if `is_error` is true');
  }
  if (block.content.some((inner) => inner.cache_control)) {
    throw reject('cache_control may not be specified within `tool_result.content`');
  }
}

function checkSystemTurn({ path }: Speech, before: Speech | undefined, after: Speech | undefined, model: Model): void {
  if (!model.allowsSystemRole) throw new Rejection(`${path}: role "system" is not supported on ${model.id}`);
  if (before?.role !== 'user' || after?.role === 'user') {
    throw new Rejection(`${path}: a "system" message must follow a user turn, and must not be followed by one`);
  }
}

/** Each call is answered once, at the start of the next turn. */
function checkClientCalls(conversation: Speech[]): void {
  const seen = new Set<string>();
  const open = new Map<string, string>();
  const requireAnswers = () => {
    const [path] = open.values();
    if (!path) return;
    const ids = [...open.keys()].join(', ');
    throw new Rejection(
      `${path}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${ids}`,
    );
  };
  for (const { role, blocks } of conversation) {
    for (const { block, path } of blocks) {
      if (block.type === 'tool_result') {
        if (open.delete(block.tool_use_id)) continue;
        throw new Rejection(
          `${path}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${block.tool_use_id}`,
        );
      }
      if (role !== 'assistant') requireAnswers();
      if (block.type !== 'tool_use' && block.type !== 'server_tool_use') continue;
      if (seen.has(block.id)) throw new Rejection(`${path}: \`tool_use\` ids must be unique`);
      seen.add(block.id);
      if (block.type === 'tool_use') open.set(block.id, path);
    }
    if (role !== 'assistant') requireAnswers();
  }
  requireAnswers();
}

/** A server call may get its result in a later reply. Until then, the user may only answer client calls. */
function checkServerCalls(conversation: Speech[], { tools }: PromptRequest): void {
  const open = new Map<string, { name: string; path: string }>();
  for (const { role, blocks } of conversation) {
    for (const { block, path } of blocks) {
      if (block.type === 'server_tool_use') open.set(block.id, { name: block.name, path });
      if (block.type === 'tool_result') continue;
      if ('tool_use_id' in block && !open.delete(String(block.tool_use_id))) {
        throw new Rejection(`${path}: unexpected \`tool_use_id\` found in \`${block.type}\` blocks`);
      }
      if (role !== 'assistant' && open.size > 0) {
        throw new Rejection(`${path}: only \`tool_result\` blocks may follow an unresolved \`server_tool_use\``);
      }
    }
  }
  for (const { name, path } of open.values()) {
    if (tools.some((tool) => tool.name === name)) continue;
    throw new Rejection(`${path}: \`server_tool_use\` is unresolved, but no ${name} tool was provided`);
  }
}
