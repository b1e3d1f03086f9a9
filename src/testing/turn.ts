import type { Speech } from './conversation.js';
import { readPicture } from './pictures.js';
import { imagesIn, textOf } from './prefix.js';
import type { PromptRequest } from './request.js';
import type { ToolResult, Turn } from './types.js';

/** The run adds this to the last result of a step. It is no part of what the tool gave, so a script that repeats a result is spared it. */
const COVERAGE = /\n\[Coverage so far, [^\n]*]$/;

/** What a script is told about the conversation. */
export function describeTurn(
  request: PromptRequest,
  conversation: Speech[],
): Omit<Turn, 'index' | 'provider' | 'request' | 'signal'> {
  const userTurns = conversation.filter(({ role }) => role === 'user');
  const lastTexts = texts(userTurns.at(-1));
  const results = resultsByTurn(conversation);
  return {
    kind: kindOf(request, lastTexts.at(-1) ?? ''),
    tools: request.tools.map(({ name }) => name),
    depth: conversation.filter(({ role }) => role === 'assistant').length,
    opening: texts(userTurns[0]).join('\n'),
    userText: lastTexts.join('\n'),
    pictures: (userTurns.at(-1)?.blocks ?? []).flatMap(({ block }) => imagesIn(block)).map(readPicture),
    results: results.at(-1) ?? [],
    allResults: results.flat(),
  };
}

function texts(speech: Speech | undefined): string[] {
  return speech?.blocks.flatMap(({ block }) => (block.type === 'text' ? [block.text] : [])) ?? [];
}

function kindOf({ system, tools }: PromptRequest, lastText: string): Turn['kind'] {
  if (lastText.startsWith('STOP:')) return 'wrap_up';
  if (lastText.startsWith('CHECKPOINT:')) return 'compaction';
  if (lastText.startsWith('REVIEW:')) return 'review';
  if (lastText.startsWith('SURVEY:')) return 'survey';
  if (lastText.startsWith('FORMAT:')) return 'format';
  return system.length > 0 || tools.some((tool) => 'input_schema' in tool) ? 'step' : 'helper';
}

function resultsByTurn(conversation: Speech[]): ToolResult[][] {
  const calls = new Map<string, { tool: string; args: unknown }>();
  const byTurn: ToolResult[][] = [];
  for (const { role, blocks } of conversation) {
    const results: ToolResult[] = [];
    for (const { block } of blocks) {
      if (block.type === 'tool_use') calls.set(block.id, { tool: block.name, args: block.input });
      if (block.type !== 'tool_result') continue;
      const call = calls.get(block.tool_use_id);
      const text = textOf(block).replace(COVERAGE, '');
      if (call) results.push({ ...call, text, isError: block.is_error === true, source: /^\[(S\d+)]/.exec(text)?.[1] });
    }
    if (role === 'user') byTurn.push(results);
  }
  return byTurn;
}
