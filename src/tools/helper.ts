import type { Gateway } from '../models/gateway.js';
import { PICTURE_TOKENS, standalonePrompt } from '../models/prompt.js';
import type { HelperReply, HelperRequest } from '../models/provider.js';
import { RetryableToolError, ToolError } from '../schema/errors.js';
import { NO_SPEND, type Spend } from '../workflows/rules/budget/ledger.js';
import { helperReserve } from '../workflows/rules/calls/rules.js';
import { advisesFallback } from '../workflows/rules/conversation/fallback.js';
import { blocksOf } from '../workflows/rules/conversation/messages.js';
import type { ToolRequest } from '../workflows/rules/run/protocol.js';
import { utf8Bytes } from '../workflows/rules/text.js';

const PROMPT_OVERHEAD_TOKENS = 1000;

/** One tool attempt's use of the helper model, within what the run has set aside for it. */
export class HelperAccount {
  /** The most that has been spent. */
  spend: Spend = NO_SPEND;
  /** True if the API lost the call, and false if it replied. */
  dropped?: boolean;
  /** The model declined, in a category for which its fallback is advised. */
  declined?: true;

  constructor(
    private readonly gateway: Gateway,
    private readonly grant: ToolRequest['helper'],
    private readonly isResting = false,
  ) {}

  /** `beforeSend` sees `spend` at its worst case. If it rejects, nothing is sent. */
  async ask(request: HelperRequest, signal: AbortSignal, beforeSend?: () => Promise<void>): Promise<HelperReply> {
    const { prompt, maxTokens, search, picture } = request;
    const { grant } = this;
    if (this.isResting) throw new ToolError('the API keeps losing these paid calls, so none is made for a while.');
    if (!grant) throw new ToolError("the run's budget has no room for this paid call.");
    const { model, use } = grant;
    const inputTokens = utf8Bytes(prompt) + PROMPT_OVERHEAD_TOKENS + (picture ? PICTURE_TOKENS : 0);
    const fits = inputTokens <= use.inputTokens && maxTokens <= use.outputTokens;
    if (!fits || this.spend !== NO_SPEND) throw new ToolError('the request is larger than what was set aside for it.');
    const worst = helperReserve(grant);
    const sent = await this.gateway
      .send({
        prompt: { ...standalonePrompt(model, prompt, maxTokens), search, picture },
        worst,
        signal,
        onSend: () => {
          this.spend = worst;
          return beforeSend?.();
        },
        onSpend: (known) => {
          this.spend = known;
        },
      })
      .catch((error) => {
        this.spend = NO_SPEND;
        throw error;
      });
    this.spend = sent.spend;
    this.dropped = sent.kind === 'lost' ? sent.dropped : sent.kind === 'reply' ? false : undefined;
    if (sent.kind === 'transient') throw new RetryableToolError(sent.detail, { afterMs: sent.afterMs });
    if (sent.kind === 'lost') throw new RetryableToolError(sent.detail);
    if (sent.kind !== 'reply') throw new ToolError(sent.detail);
    if (sent.stopReason === 'refusal') {
      this.declined = advisesFallback(sent.refusal) || undefined;
      const category = sent.refusal ? ` (${sent.refusal})` : '';
      throw new ToolError(`${model.id} declined this request${category}. Go on without it, and say what is missing.`);
    }
    const text = blocksOf(sent.content, 'text').map((block) => block.text);
    return { text: text.join(''), stopReason: sent.stopReason, usage: sent.spend, search: sent.search };
  }
}
