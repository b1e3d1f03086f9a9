import { StringDecoder } from 'node:string_decoder';
import { shortHash, textOf } from './prefix.js';
import { countTokens, type Prompt } from './prompt.js';
import type { Block, MessageRequest } from './request.js';
import type { MessageReply } from './types.js';

/** A call that was cut off keeps the JSON written so far, which only a stream shows. */
export interface Written {
  block: Block;
  partialJson?: string;
}

export interface Output {
  content: Written[];
  stopReason: string;
  tokens: number;
  thinkingTokens: number;
  /** Results of server tools, which the model reads within the request. */
  extraInputTokens: number;
  searches: number;
}

const NO_OUTPUT = { content: [], tokens: 0, thinkingTokens: 0, extraInputTokens: 0, searches: 0 };
/** A refusal in any other category is free if it comes before any output. */
const BILLED_REFUSALS = ['bio', 'frontier_llm', 'reasoning_extraction'];

function refusesAtOnce({ stopReason, refusalCategory, text, thinking, calls, content, outputTokens }: MessageReply) {
  const refuses = stopReason ? stopReason === 'refusal' : refusalCategory !== undefined;
  return refuses && ![text, thinking, calls, content, outputTokens].some(Boolean);
}

export const isFreeRefusal = (reply: MessageReply) =>
  refusesAtOnce(reply) && !BILLED_REFUSALS.includes(reply.refusalCategory ?? '');

const isServerResult = ({ type }: Block) => type.endsWith('_tool_result');

/** Turns a scripted reply into what the API would have sent, and adds that to the prompt's prefix. */
export function writeReply(
  reply: MessageReply,
  request: MessageRequest,
  prompt: Prompt,
  bytesPerToken: number,
): Output {
  const tokensOf = (blocks: Block[]) => blocks.reduce((sum, b) => sum + countTokens(textOf(b), bytesPerToken), 0);
  if (refusesAtOnce(reply)) return { ...NO_OUTPUT, stopReason: 'refusal' };
  const draft = draftBlocks(reply, request, prompt);
  const natural = tokensOf(draft.filter((block) => !isServerResult(block)));
  const limit = Math.min(request.max_tokens, prompt.model.contextWindow - prompt.tokens);
  const length = reply.outputTokens === 'max' ? Math.max(natural, limit) : (reply.outputTokens ?? Math.max(natural, 1));
  const content =
    length > limit
      ? cut(draft, Math.floor((natural * limit) / length), bytesPerToken)
      : draft.map((block) => ({ block }));

  const blocks = content.map(({ block }) => block);
  const tokens = Math.min(length, limit);
  const overflow = limit < request.max_tokens ? 'model_context_window_exceeded' : 'max_tokens';
  return {
    stopReason: length > limit ? overflow : (reply.stopReason ?? naturalStop(reply, blocks)),
    tokens,
    thinkingTokens: Math.min(tokens, tokensOf(blocks.filter(({ type }) => type === 'thinking'))),
    extraInputTokens: tokensOf(blocks.filter(isServerResult)),
    searches: reply.searches ?? blocks.filter((b) => b.type === 'server_tool_use' && b.name === 'web_search').length,
    content: content.map((written) => ({ ...written, block: seal(written.block, prompt) })),
  };
}

function draftBlocks(reply: MessageReply, request: MessageRequest, { prefix, settings }: Prompt): Block[] {
  const digest = prefix.digest();
  const calls = (reply.calls ?? []).map(({ tool, args }, index) => ({
    type: 'tool_use',
    id: `toolu_${shortHash(`${digest}:${index}`)}`,
    name: tool,
    input: args ?? {},
    caller: { type: 'direct' },
  }));
  // Unchecked, so that a script can also send what a well-behaved model would not.
  const blocks = [
    ...(settings.thinks ? [{ type: 'thinking', thinking: reply.thinking ?? '', signature: '' }] : []),
    ...(reply.content ?? []),
    ...(reply.text ? [{ type: 'text', text: reply.text, citations: null }] : []),
    ...calls,
  ] as Block[];
  return request.tool_choice.type === 'none' ? blocks.filter(({ type }) => type !== 'tool_use') : blocks;
}

function naturalStop(reply: MessageReply, blocks: Block[]): string {
  if (reply.refusalCategory) return 'refusal';
  return blocks.some(({ type }) => type === 'tool_use') ? 'tool_use' : 'end_turn';
}

function cut(blocks: Block[], tokens: number, bytesPerToken: number): Written[] {
  const kept: Written[] = [];
  let left = tokens;
  for (const block of blocks) {
    const cost = isServerResult(block) ? 0 : countTokens(textOf(block), bytesPerToken);
    if (cost > left) return [...kept, ...startOf(block, Math.floor(left * bytesPerToken))];
    kept.push({ block });
    left -= cost;
  }
  return kept;
}

function startOf(block: Block, bytes: number): Written[] {
  // The decoder holds back a character that was split.
  const head = (text: string, length: number) => new StringDecoder().write(Buffer.from(text).subarray(0, length));
  const start = head(textOf(block), bytes);
  if (!start) return [];
  if (block.type === 'text') return [{ block: { ...block, text: start } }];
  if (block.type === 'thinking') return [{ block: { ...block, thinking: start } }];
  if (block.type !== 'tool_use' && block.type !== 'server_tool_use') return [];
  const partialJson = head(JSON.stringify(block.input), Math.max(0, bytes - block.name.length));
  return [{ block: { ...block, input: {} }, partialJson }];
}

function seal(block: Block, { prefix, settings }: Prompt): Block {
  let sealed = block;
  if (block.type === 'thinking') {
    const thinking = settings.showsThinking ? block.thinking : '';
    sealed = { type: 'thinking', thinking, signature: prefix.sign(thinking) };
  }
  prefix.addBlock('assistant', sealed);
  return sealed;
}
