import { type Breakpoint, findBreakpoints, LOOK_BACK, type Position } from './cache.js';
import { readConversation, type Speech } from './conversation.js';
import { Rejection } from './errors.js';
import type { Model } from './models.js';
import { countPicture } from './pictures.js';
import { canonical, imagesIn, Prefix, textOf } from './prefix.js';
import type { Block, CacheMark, PromptRequest } from './request.js';
import { readSettings, type Settings } from './settings.js';

/** A valid request, as the model read it. */
export interface Prompt {
  model: Model;
  settings: Settings;
  conversation: Speech[];
  prefix: Prefix;
  tokens: number;
  breakpoints: Breakpoint[];
  /** By block index: the places that a breakpoint can reach. */
  positions: Map<number, Position>;
}

/** A tool, a system block or a message block, in the order in which they are read. */
interface Part {
  section: string;
  path: string;
  text: string;
  mark: CacheMark | null | undefined;
  block?: Block;
}

export const countTokens = (text: string, bytesPerToken: number): number =>
  Math.ceil(Buffer.byteLength(text) / bytesPerToken);

export function readPrompt(request: PromptRequest, model: Model, betas: string, bytesPerToken: number): Prompt {
  const settings = readSettings(request, model, betas);
  const conversation = readConversation(request, model);
  const parts = listParts(request, conversation);
  const breakpoints = findBreakpoints(parts, request.cache_control, model);
  const prefix = new Prefix(model.id);
  const positions = new Map<number, Position>();
  let tokens = 0;

  for (const [index, { section, path, text, block }] of parts.entries()) {
    if (block?.type === 'thinking' && !keepsThinking(prefix.judge(block), path, model, settings)) continue;
    if (block) prefix.addBlock(section, block, text);
    else prefix.addText(section, text);
    tokens += countTokens(text, bytesPerToken);
    for (const image of block ? imagesIn(block) : []) {
      if (section !== 'user') throw new Rejection(`${path}: only a user's message can hold an image`);
      tokens += countPicture(image, model);
    }
    if (breakpoints.some(({ at }) => index <= at && index > at - LOOK_BACK)) {
      positions.set(index, { tokens, key: prefix.cacheKey() + (block ? settings.cacheScope : '') });
    }
  }
  return { model, settings, conversation, prefix, tokens, breakpoints, positions };
}

function listParts({ tools, system }: PromptRequest, conversation: Speech[]): Part[] {
  const preamble = (section: string, index: number, text: string, mark: Part['mark']): Part => ({
    section,
    path: `${section}.${index}`,
    text,
    mark,
  });
  return [
    ...tools.map((tool, index) => preamble('tools', index, canonical(tool), tool.cache_control)),
    ...system.map((block, index) => preamble('system', index, block.text, block.cache_control)),
    ...conversation.flatMap(({ role, blocks }) =>
      blocks.map(({ block, path }) => {
        const mark = 'cache_control' in block ? block.cache_control : undefined;
        return { section: role, path, text: textOf(block), mark, block };
      }),
    ),
  ];
}

function keepsThinking(verdict: ReturnType<Prefix['judge']>, path: string, model: Model, settings: Settings): boolean {
  const invalid = `${path}: Invalid \`signature\` in \`thinking\` block.`;
  if (verdict === 'altered') throw new Rejection(`${invalid} Thinking blocks cannot be modified.`);
  if (verdict === 'other_model' && model.openai) throw new Rejection(`${invalid} Another model wrote it.`);
  if (verdict === 'other_model') return false;
  if (verdict === 'valid' || !model.bindsThinking) return true;
  if (settings.dropsUnboundThinking) return false;
  throw new Rejection(`${invalid} The block is bound to a different conversation.`);
}
