import type Anthropic from '@anthropic-ai/sdk';
import type { StopReason } from '../../../workflows/rules/run/protocol.js';
import type { Completion } from '../../provider.js';
import { sendable } from '../../reply.js';

const STOP_REASONS = new Map<unknown, StopReason>(
  Object.entries({
    end_turn: 'end_turn',
    stop_sequence: 'stop_sequence',
    tool_use: 'tool_use',
    pause_turn: 'pause_turn',
    max_tokens: 'max_tokens',
    model_context_window_exceeded: 'model_context_window_exceeded',
    refusal: 'refusal',
    schema_enforcement_failed: 'unknown',
  } satisfies Record<Anthropic.StopReason, StopReason>),
);

/** Anthropic does not bill a refusal in these categories if it comes before any output. No field says so. */
const FREE_REFUSALS: unknown[] = ['cyber', 'cryptanalysis', 'general_harms', null];

/** The text of a search result is encrypted. Only what the model cites comes back readable. */
function readSearch({ content }: Anthropic.Message): Completion['search'] {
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

export function readReply(message: Anthropic.Message): Completion {
  const stopReason = STOP_REASONS.get(message.stop_reason) ?? 'unknown';
  if (stopReason !== 'refusal') {
    return { kind: 'reply', stopReason, content: sendable(message.content), search: readSearch(message) };
  }
  const category = message.stop_details?.category;
  const unbilled = message.content.length === 0 && !message.usage?.output_tokens && FREE_REFUSALS.includes(category);
  return { kind: 'reply', stopReason, content: [], refusal: category ?? undefined, unbilled };
}
