import { createHash, hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import type { Block } from './request.js';

type Thinking = Extract<Block, { type: 'thinking' }>;

export const shortHash = (text: string): string => hash('sha256', text).slice(0, 24);

/** JSON in which key order and cache marks make no difference. */
export const canonical = (value: object): string => stringify({ ...value, cache_control: undefined }) as string;

/** What the model reads of a block, or writes to make it. Tokens are counted on this. */
export function textOf(block: Block): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'thinking':
      return block.thinking;
    case 'image':
      return '';
    case 'tool_use':
    case 'server_tool_use':
      return block.name + stringify(block.input);
    case 'tool_result':
      return block.content.map(textOf).join('\n');
    default:
      return canonical(block);
  }
}

export const imagesIn = (block: Block) =>
  (block.type === 'tool_result' ? block.content : [block]).filter((each) => each.type === 'image');

/**
 * A running hash of everything that the model has read, against which thinking is signed.
 *
 * Thinking blocks stay out of the hash, as the oldest and the newest may be left out later. Each signature names
 * the thinking block before it instead, and counts them, which exposes a gap in the middle or a block put back.
 */
export class Prefix {
  readonly #content = createHash('sha256');
  #lastThought = '';
  #thoughts = 0;

  constructor(private readonly model: string) {}

  addText(label: string, text: string): void {
    this.#content.update(`${label}:${text.length}:`).update(text);
  }

  addBlock(role: string, block: Block, text = textOf(block)): void {
    if (block.type === 'thinking') {
      this.#lastThought = block.signature.slice(-24);
      this.#thoughts++;
      return;
    }
    const id = block.type === 'tool_result' ? `${block.tool_use_id}:${!block.is_error}` : 'id' in block && block.id;
    this.addText(`${role}:${block.type}:${id}`, text);
    for (const { source } of imagesIn(block)) this.addText('image', source.data);
  }

  /** Identifies the content so far, without its thinking. */
  digest(): string {
    return this.#content.copy().digest('hex').slice(0, 24);
  }

  /** Identifies all that was read so far, and by which model. */
  cacheKey(): string {
    return `${this.model}:${this.digest()}:${this.#thoughts}:${this.#lastThought}`;
  }

  /** Holds no secret and no state, so any server gives and accepts the same signature. */
  sign(thinking: string): string {
    const claims = [this.digest(), this.#lastThought, this.#thoughts, this.model].join('~');
    return `${claims}~${shortHash(claims + thinking)}`;
  }

  /** Whether the block may come next. */
  judge({ thinking, signature }: Thinking): 'valid' | 'altered' | 'other_model' | 'unbound' {
    const claims = signature.slice(0, -25);
    if (signature !== `${claims}~${shortHash(claims + thinking)}`) return 'altered';
    const [digest, lastThought, thoughts, model] = claims.split('~');
    if (model !== this.model) return 'other_model';
    const follows = this.#thoughts === 0 || (lastThought === this.#lastThought && this.#thoughts <= Number(thoughts));
    return follows && digest === this.digest() ? 'valid' : 'unbound';
  }
}
