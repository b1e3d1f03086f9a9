import { CUT, CUT_NOTE, type Source } from '../../../schema/tool-output.js';
import { fingerprint } from '../fingerprint.js';
import { jsonBytes } from '../text.js';
import { type Block, blocksOf, type Message, type TextBlock } from './messages.js';

/** Append-only, because thinking signatures and the prompt cache both cover every earlier byte. */
export interface Conversation {
  messages: Message[];
  /** How many messages an earlier model call's input has already put into history. */
  recorded: number;
  /** The chained hash of those messages. */
  hash: string;
  bytes: number;
  /** The size that the API last reported, and the value of `bytes` at that moment. */
  measured: { tokens: number; bytes: number } | null;
}

/** What a model call's input holds of the conversation: the new messages, and a reference to the rest. */
export interface Delta {
  from: number;
  hash: string;
  added: Message[];
}

const MESSAGE_BYTES = jsonBytes({ role: 'assistant', content: [] }) + 1;

export function chainHash(hash: string, message: Message): string {
  return fingerprint([hash, message], 24);
}

export function openConversation(text: string): Conversation {
  const conversation: Conversation = { messages: [], recorded: 0, hash: '', bytes: 0, measured: null };
  append(conversation, 'user', [{ type: 'text', text }]);
  return conversation;
}

/** Adds blocks to the last message while that is a user's and is not recorded yet; otherwise starts a message. */
export function append(conversation: Conversation, role: Message['role'], blocks: Block[]): void {
  const { messages, recorded } = conversation;
  const last = messages.at(-1);
  if (role === 'user' && last?.role === 'user' && messages.length > recorded) last.content.push(...blocks);
  else messages.push({ role, content: [...blocks] });
  conversation.bytes += jsonBytes(blocks) + MESSAGE_BYTES;
}

export function tell(conversation: Conversation, meta: NonNullable<TextBlock['meta']>, text: string): void {
  append(conversation, 'user', [{ type: 'text', text, meta }]);
}

/** Hands over the messages that history does not hold yet. From now on they never change. */
export function takeDelta(conversation: Conversation): Delta {
  const { messages, recorded, hash } = conversation;
  const added = messages.slice(recorded);
  conversation.recorded = messages.length;
  conversation.hash = added.reduce(chainHash, hash);
  return { from: recorded, hash, added };
}

export function resultsOf({ messages }: Pick<Conversation, 'messages'>) {
  return messages.flatMap((message) => blocksOf(message.content, 'tool_result'));
}

/** What can be quoted. Where a general limit cut a result, the text ends in `CUT`, since that may be inside a word. */
export function sourcesOf(conversation: Pick<Conversation, 'messages'>): Source[] {
  return resultsOf(conversation).flatMap(({ content, meta: { source } }) => {
    if (!source) return [];
    const start = content.indexOf('\n') + 1;
    const end = start + source.chars;
    const mark = content.startsWith(`\n[${CUT_NOTE}`, end) ? CUT : '';
    return { id: source.id, origin: source.origin, text: content.slice(start, end) + mark };
  });
}
