import type Anthropic from '@anthropic-ai/sdk';
import { MAX_CALLS_PER_STEP, MAX_REPLY_BYTES } from '../../core/conversation/context.js';
import { type Block, blocksOf, textOf } from '../../core/conversation/messages.js';
import { OVERSIZED, type Reply } from '../../core/conversation/reply.js';
import { headBytes, jsonBytes } from '../../core/text.js';
import type { HelperReply } from '../tools/define.js';

const OVERSIZED_TEXT_BYTES = 100_000;

/** The reply's blocks as plain JSON, less what the API would reject if it came back: blank text, or thinking last. */
function contentOf(message: Anthropic.Message): Block[] {
  const wellFormed = (_key: string, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value);
  const blocks: Block[] = JSON.parse(JSON.stringify(message.content, wellFormed));
  const kept = blocks.filter((block) => block.type !== 'text' || block.text.trim() !== '');
  return kept.slice(0, kept.findLastIndex((block) => !block.type.endsWith('thinking')) + 1);
}

export function replyOf(message: Anthropic.Message): Omit<Reply, 'spend'> {
  const stopReason = (message.stop_reason ?? 'unknown') as Reply['stopReason'];
  if (stopReason === 'refusal') {
    return { kind: 'reply', stopReason, content: [], refusal: message.stop_details?.category ?? undefined };
  }
  const content = contentOf(message);
  if (jsonBytes(content) <= MAX_REPLY_BYTES && blocksOf(content, 'tool_use').length <= MAX_CALLS_PER_STEP) {
    return { kind: 'reply', stopReason, content };
  }
  const text = headBytes(textOf(content), OVERSIZED_TEXT_BYTES);
  return { kind: 'reply', stopReason: OVERSIZED, content: text ? [{ type: 'text', text }] : [] };
}

/** The text of a search result is encrypted. Only what the model cites comes back readable. */
export function readSearch({ content }: Anthropic.Message): HelperReply['search'] {
  const outcome = content.find((block) => block.type === 'web_search_tool_result')?.content;
  if (!outcome) return undefined;
  if (!Array.isArray(outcome)) return { error: outcome.error_code };
  const citations = content
    .flatMap((block) => (block.type === 'text' && block.citations) || [])
    .filter((citation) => citation.type === 'web_search_result_location');
  const results = outcome.map(({ title, url }) => {
    const cited = citations.filter((citation) => citation.url === url).map((citation) => citation.cited_text);
    return { title, url, snippet: [...new Set(cited)].join(' […] ') };
  });
  return { results };
}
