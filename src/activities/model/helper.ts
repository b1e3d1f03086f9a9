import { NO_SPEND, type Spend } from '../../core/budget/ledger.js';
import { blocksOf } from '../../core/conversation/messages.js';
import type { ToolRequest } from '../../core/run/protocol.js';
import { utf8Bytes } from '../../core/text.js';
import { helperReserve } from '../../core/tools/rules.js';
import { type HelperReply, type HelperRequest, RetryableToolError, ToolError } from '../tools/define.js';
import type { Gateway } from './gateway.js';
import { readSearch, replyOf } from './reply.js';

const PROMPT_OVERHEAD_TOKENS = 1000;

/** One tool attempt's use of the helper model, within what the run has set aside for it. */
export class HelperAccount {
  /** The most that has been spent. */
  spend: Spend = NO_SPEND;

  constructor(
    private readonly gateway: Gateway,
    private readonly grant: ToolRequest['helper'],
  ) {}

  async ask({ prompt, maxTokens, search }: HelperRequest, signal: AbortSignal): Promise<HelperReply> {
    const { grant } = this;
    if (!grant) throw new ToolError("the run's budget has no room for this paid call.");
    const { model, use } = grant;
    const fits = utf8Bytes(prompt) + PROMPT_OVERHEAD_TOKENS <= use.inputTokens && maxTokens <= use.outputTokens;
    if (!fits || this.spend !== NO_SPEND) throw new ToolError('the request is larger than what was set aside for it.');
    const worst = helperReserve(grant);
    const sent = await this.gateway.send({
      model,
      worst,
      signal,
      params: {
        model: model.id,
        max_tokens: maxTokens,
        messages: [{ role: 'user', content: prompt.toWellFormed() }],
        ...(search && {
          tools: [{ type: 'web_search_20250305', name: 'web_search', max_uses: 1, allowed_domains: search.domains }],
        }),
        ...(model.efforts.length > 0 && { output_config: { effort: 'low' } }),
      },
      onSend: () => {
        this.spend = worst;
      },
    });
    this.spend = sent.spend;
    if (sent.kind === 'message') {
      const { content, stopReason } = replyOf(sent.message);
      const text = blocksOf(content, 'text')
        .map((block) => block.text)
        .join('');
      return { text, stopReason, usage: sent.spend, search: readSearch(sent.message) };
    }
    if (sent.kind === 'passing') throw new RetryableToolError(sent.detail, { afterMs: sent.afterMs });
    throw sent.kind === 'lost' ? new RetryableToolError(sent.detail) : new ToolError(sent.detail);
  }
}
