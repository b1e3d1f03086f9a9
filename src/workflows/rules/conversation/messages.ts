import type { Origin, Seen } from '../../../schema/tool-output.js';
import type { CallFingerprint } from '../calls/loop-detector.js';
import { oneLine } from '../text.js';

// These are the blocks of Anthropic's API, which other providers translate. `meta` is ours, and is never sent.

interface Written {
  /** What another provider needs back untouched, such as a signature. Only the model that wrote it can read it. */
  opaque?: Record<string, unknown>;
}

export interface TextBlock extends Written {
  type: 'text';
  text: string;
  /** Why the model was told this. Absent on its own text and on the opening message. */
  meta?: 'steering' | 'notice' | 'instruction';
}

export interface ThinkingBlock extends Written {
  type: 'thinking' | 'redacted_thinking';
  thinking?: string;
}

export interface CallBlock extends Written {
  type: 'tool_use';
  id: string;
  name: string;
  /** The model's own text, if that was not a JSON object. */
  input: unknown;
}

export interface ResultBlock {
  type: 'tool_result';
  tool_use_id: string;
  content: string;
  is_error?: true;
  meta: {
    sighting: CallFingerprint;
    /** The quotable text is the `chars` characters that follow the label's line. */
    source?: { id: string; origin: Origin; chars: number };
    /** What the call showed of files, or failed on, beyond what its origin tells. */
    seen?: Seen;
  };
}

export type Block = TextBlock | ThinkingBlock | CallBlock | ResultBlock;

export interface Message {
  role: 'user' | 'assistant';
  content: Block[];
}

export interface Call {
  /** `STEP.POSITION`: short enough for a person to type. */
  id: string;
  useId: string;
  tool: string;
  args: unknown;
}

export function blocksOf<Type extends Block['type']>(content: Block[], type: Type) {
  return content.filter((block): block is Block & { type: Type } => block.type === type);
}

export function textOf(content: Block[]): string {
  return blocksOf(content, 'text')
    .map((block) => block.text)
    .join('\n\n');
}

export function thinkingOf(content: Block[]): string {
  return blocksOf(content, 'thinking')
    .flatMap((block) => block.thinking || [])
    .join('\n\n');
}

/** Every API wants an object back, whatever the model wrote. */
export const inputObject = ({ input }: CallBlock) => (typeof input === 'string' ? { invalid_json: input } : input);

export function callsOf(content: Block[], step: number): Call[] {
  return blocksOf(content, 'tool_use').map((block, index) => ({
    id: `${step}.${index + 1}`,
    useId: block.id,
    tool: block.name,
    args: block.input,
  }));
}

/** A call in one line, as in `grep "dispatch" in src`. */
export function describeCall(tool: string, args: unknown, maxChars = 100): string {
  const entries = typeof args === 'object' && args !== null ? Object.entries(args) : [];
  const parts = entries.map(([name, value]) => {
    if (name === 'path' && typeof value === 'string') return tool === 'grep' ? `in ${value}` : value;
    return typeof value === 'string' ? JSON.stringify(value) : `${name}=${JSON.stringify(value)}`;
  });
  return oneLine([tool, ...parts].join(' '), maxChars);
}
