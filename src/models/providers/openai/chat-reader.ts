// Chat Completions: the reply, as each kind of server streams it.
import type OpenAI from 'openai';
import type { Block } from '../../../workflows/rules/conversation/messages.js';
import type { StopReason } from '../../../workflows/rules/run/protocol.js';
import type { ApiError, Completion } from '../../provider.js';
import { sendable } from '../../reply.js';
import { callBlock, type Listener, listIn, type Reader, splitUsage, textIn } from './protocol.js';

type Detail = Record<string, unknown>;

interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: unknown };
  /** Gemini's signature. */
  extra_content?: unknown;
}

interface Delta {
  content?: unknown;
  refusal?: unknown;
  tool_calls?: CallDelta[];
  reasoning?: unknown;
  reasoning_content?: unknown;
  /** OpenRouter's. */
  reasoning_details?: Detail[];
  extra_content?: unknown;
}

interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null; error?: unknown }[];
  usage?: Partial<OpenAI.CompletionUsage> | null;
}

const CUT_SHORT = new Map<string, StopReason>([
  ['length', 'max_tokens'],
  ['model_length', 'model_context_window_exceeded'],
  ['content_filter', 'refusal'],
]);
/** Whether there are calls is read from the reply, since Gemini says `stop` either way. */
const WHOLE = /^(stop|tool_calls|function_call|eos|eos_token|end_turn|tool_use|stop_sequence)$/i;
const REASONING_FIELDS = ['reasoning_content', 'reasoning'] as const;

/** A detail is streamed in pieces, and its signature covers the whole. */
function addDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = { 'reasoning.text': 'text', 'reasoning.summary': 'summary' }[String(piece.type)];
  if (!field || !last || last.type !== piece.type || last.index !== piece.index || last.signature) {
    details.push({ ...piece });
    return;
  }
  const given = Object.fromEntries(Object.entries(piece).filter(([, value]) => value));
  Object.assign(last, given, { [field]: textIn(last[field]) + textIn(piece[field]) });
}

/**
 * Parts a local model's reasoning from its answer, where the server has not. A chat template may have written the
 * opening tag into the prompt. A tag in code or in a quote is the answer's own.
 */
function splitReasoning(content: string): { thinking: string; text: string } {
  const opening = /^\s*<(think|thinking)>/.exec(content);
  const closing = `</${opening?.[1] ?? 'think'}>`;
  const end = content.indexOf(closing);
  const thinking = content.slice(opening?.[0].length, end < 0 ? undefined : end);
  const isQuoted = thinking.split('`').length % 2 === 0 || /<think>|<(cite|ref)\s[^<]*$/.test(thinking);
  if (!opening && (end < 0 || isQuoted)) return { thinking: '', text: content };
  return { thinking: thinking.trim(), text: end < 0 ? '' : content.slice(end + closing.length).trimStart() };
}

export class ChatReader implements Reader {
  private text = '';
  private thinking = '';
  /** What goes back beside the message. `field` is the server's name for its thinking. */
  private readonly opaque: { field?: string; reasoning_details?: Detail[]; extra_content?: unknown } = {};
  private readonly calls: (CallDelta & { name: string; written: string })[] = [];
  private declines = false;
  private finish?: string;
  private error?: unknown;

  constructor(private readonly listener: Listener) {}

  take({ choices, usage }: Chunk): void {
    const [choice] = listIn(choices);
    this.takeDelta(choice?.delta ?? choice?.message ?? {});
    this.finish = choice?.finish_reason || this.finish;
    if (choice?.error || this.finish === 'error') this.error ??= choice?.error ?? 'The reply failed.';
    // A count that comes before the end does not cover the whole reply.
    if (!usage || !this.finish) return;
    const { prompt_tokens: input, completion_tokens: written, total_tokens: total } = usage;
    // Gemini leaves its thinking out of the completion, but not out of the total or the bill.
    const output = input && total && written !== undefined ? Math.max(written, total - input) : written;
    this.listener.onCounts(splitUsage(input, usage.prompt_tokens_details, output));
  }

  takeWhole(body: unknown): void {
    this.take(Object(body));
  }

  result(): Completion | ApiError | undefined {
    const { finish, error, opaque } = this;
    const { thinking, text } = this.thinking ? { thinking: this.thinking, text: this.text } : splitReasoning(this.text);
    if (error) return { kind: 'error', body: error };
    if (!finish) return undefined;
    const natural = this.calls.length > 0 ? 'tool_use' : 'end_turn';
    const stopReason = WHOLE.test(finish) ? natural : (CUT_SHORT.get(finish) ?? 'unknown');
    if (stopReason === 'refusal') return { kind: 'reply', stopReason, content: [], refusal: finish };
    if (this.declines) return { kind: 'reply', stopReason: 'refusal', content: [] };
    const thought: Block[] = thinking || Object.keys(opaque).length > 0 ? [{ type: 'thinking', thinking, opaque }] : [];
    const calls = this.calls.map(({ id, name, written, extra_content }) =>
      callBlock(id, name, written, extra_content ? { extra_content } : {}),
    );
    return { kind: 'reply', stopReason, content: sendable([...thought, { type: 'text', text }, ...calls]) };
  }

  private takeDelta(delta: Delta): void {
    const { listener, opaque } = this;
    const field = REASONING_FIELDS.find((name) => textIn(delta[name]));
    if (field) {
      opaque.field ??= field;
      this.thinking += delta[field];
      listener.onOutput('thinking', textIn(delta[field]));
    }
    for (const piece of listIn(delta.reasoning_details)) {
      opaque.reasoning_details ??= [];
      addDetail(opaque.reasoning_details, piece);
      listener.onOutput('data', '');
    }
    if (delta.extra_content) opaque.extra_content = delta.extra_content;
    const parts = Array.isArray(delta.content) ? delta.content.map((part) => part?.text) : [delta.content];
    const text = parts.map(textIn).join('');
    this.text += text;
    if (text) listener.onOutput('text', text);
    this.declines ||= textIn(delta.refusal) !== '';
    for (const piece of listIn(delta.tool_calls)) this.takeCall(piece);
  }

  /** Some servers give no index, or the same one to every call. A new id, or else a second name, then starts the next. */
  private takeCall({ index, id, function: given, extra_content }: CallDelta): void {
    const { name, arguments: args } = given ?? {};
    let call = this.calls.findLast((each) => each.index === index);
    const isNext = id ? call?.id && call.id !== id : index === undefined && name && call?.name;
    if (!call || isNext) {
      call = { index, name: '', written: '' };
      this.calls.push(call);
    }
    const piece = typeof args === 'object' && args !== null ? JSON.stringify(args) : textIn(args);
    call.id ||= id;
    call.name ||= textIn(name);
    call.written += piece;
    call.extra_content ??= extra_content;
    this.listener.onOutput('data', piece);
  }
}
