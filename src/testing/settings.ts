import { Rejection } from './errors.js';
import type { Model } from './models.js';
import type { MessageRequest, PromptRequest } from './request.js';

const BINDING_BETA = 'thinking-binding-controls-2026-08-01';

/** A request's settings, with the model's defaults filled in. */
export interface Settings {
  thinks: boolean;
  showsThinking: boolean;
  dropsUnboundThinking: boolean;
  /** Messages are read from the cache only by a request for which this is the same. */
  cacheScope: string;
}

/** Rejects the settings that this model does not take. */
export function readSettings(request: PromptRequest | MessageRequest, model: Model, betas: string): Settings {
  checkTools(request, model);
  checkReasoning(request, model);
  if ('max_tokens' in request) checkOutputLimit(request, model);

  const { thinking, tool_choice, output_config } = request;
  const on = thinking?.type === 'adaptive' || thinking?.type === 'enabled' ? thinking : undefined;
  if (on?.block_binding && !betas.includes(BINDING_BETA)) {
    throw new Rejection('thinking.block_binding: Extra inputs are not permitted');
  }
  const type = thinking?.type ?? model.thinkingTypes[0];
  const display = on?.display ?? model.defaultDisplay;
  const budget = on?.type === 'enabled' && on.budget_tokens;
  return {
    thinks: type === 'adaptive' || type === 'enabled',
    showsThinking: display === 'summarized',
    dropsUnboundThinking: on?.block_binding?.prefix_mismatch_behavior === 'drop_block',
    cacheScope: JSON.stringify([tool_choice, output_config?.effort ?? model.defaultEffort, type, display, budget]),
  };
}

function checkTools({ tools, tool_choice }: PromptRequest, model: Model): void {
  const names = new Set(tools.map(({ name }) => name));
  if (names.size < tools.length) throw new Rejection('tools: Tool names must be unique');
  if (tool_choice.type === 'auto' || tool_choice.type === 'none') return;
  if (!model.allowsForcedTool)
    throw new Rejection(`tool_choice: "${tool_choice.type}" is not supported on ${model.id}`);
  if (tool_choice.type === 'tool' ? !names.has(tool_choice.name) : names.size === 0) {
    throw new Rejection('tool_choice: no such tool in `tools`');
  }
}

function checkReasoning({ thinking, output_config }: PromptRequest, model: Model): void {
  if (!model.claude && !model.openai && (thinking || output_config)) {
    throw new Rejection(`${thinking ? 'thinking' : 'output_config'}: not supported on ${model.id}`);
  }
  if (thinking && !model.thinkingTypes.includes(thinking.type)) {
    throw new Rejection(`thinking.type: "${thinking.type}" is not supported on ${model.id}`);
  }
  if (output_config?.effort && !model.efforts.includes(output_config.effort)) {
    throw new Rejection(`output_config.effort: "${output_config.effort}" is not supported on ${model.id}`);
  }
}

function checkOutputLimit({ max_tokens, thinking }: MessageRequest, model: Model): void {
  if (max_tokens > model.maxOutput) {
    throw new Rejection(`max_tokens: ${max_tokens} > ${model.maxOutput}, the most that ${model.id} can write`);
  }
  if (thinking?.type === 'enabled' && thinking.budget_tokens >= max_tokens) {
    throw new Rejection('`max_tokens` must be greater than `thinking.budget_tokens`');
  }
}
