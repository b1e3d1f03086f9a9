import { MAX_CALLS_PER_STEP, MAX_REPLY_BYTES } from '../workflows/rules/conversation/context.js';
import { type Block, blocksOf, textOf } from '../workflows/rules/conversation/messages.js';
import type { StopReason } from '../workflows/rules/run/protocol.js';
import { headBytes, jsonBytes } from '../workflows/rules/text.js';
import type { Completion } from './provider.js';

const OVERSIZED_TEXT_BYTES = 100_000;

/** A reply's blocks as plain JSON, less what an API would reject if it came back: blank text, or thinking last. */
export function sendable(content: object[]): Block[] {
  const wellFormed = (_key: string, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value);
  const blocks: Block[] = JSON.parse(JSON.stringify(content, wellFormed));
  const kept = blocks.filter((block) => block.type !== 'text' || block.text.trim() !== '');
  return kept.slice(0, kept.findLastIndex((block) => !block.type.endsWith('thinking')) + 1);
}

/** The reply as history can hold it. Of one that is too large, only the start of its text is kept. */
export function fitReply({ stopReason, content }: Completion): { stopReason: StopReason; content: Block[] } {
  if (jsonBytes(content) <= MAX_REPLY_BYTES && blocksOf(content, 'tool_use').length <= MAX_CALLS_PER_STEP) {
    return { stopReason, content };
  }
  const text = headBytes(textOf(content), OVERSIZED_TEXT_BYTES);
  return { stopReason: 'oversized', content: text ? [{ type: 'text', text }] : [] };
}
