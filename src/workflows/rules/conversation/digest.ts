// Shorter forms of a conversation that need no model.

import { fairShare } from '../bisect.js';
import type { RunState } from '../run/state.js';
import { escapeMarkdown, headBytes, jsonBytes, lastWithin, oneLine, plural } from '../text.js';
import { resultsOf } from './conversation.js';
import { type Block, blocksOf, describeCall, type Message, textOf, thinkingOf } from './messages.js';

const RESULT_PREVIEW_CHARS = 200;
/** An ellipsis and a blank line. */
const JOINT_BYTES = 8;

function shorten(text: string, maxBytes: number): string {
  const start = headBytes(text, maxBytes);
  return start === text ? text : `${start}…`;
}

function callsMade(state: RunState, maxBytes: number): string {
  const results = new Map(resultsOf(state.conversation).map((block) => [block.tool_use_id, block.content]));
  const calls = state.conversation.messages.flatMap((message) => blocksOf(message.content, 'tool_use'));
  const lines = calls.map(({ id, name, input }) => {
    const result = oneLine(results.get(id) ?? 'no result', RESULT_PREVIEW_CHARS);
    return `- ${escapeMarkdown(describeCall(name, input))}: ${escapeMarkdown(result)}`;
  });
  const kept = lastWithin(lines, maxBytes);
  const dropped = lines.length - kept.length;
  return [...(dropped > 0 ? [`- (${plural(dropped, 'earlier call')})`] : []), ...kept].join('\n');
}

function modelNotes({ conversation }: RunState, maxBytes: number): string {
  const notes = conversation.messages
    .filter((message) => message.role === 'assistant')
    .flatMap(({ content }) => shorten(textOf(content) || thinkingOf(content), maxBytes - 10) || []);
  return lastWithin(notes, maxBytes).join('\n\n');
}

/** The last summary, what the model has said since, and the calls it has made, newest first to be kept. */
export function digestOfWork(state: RunState, maxBytes: number): string {
  const third = Math.floor(maxBytes / 3);
  const sections = [
    ['Earlier work', shorten(state.summary ?? '', third)],
    ["The model's notes", modelNotes(state, third)],
    ['Calls made', callsMade(state, third)],
  ];
  const written = sections.flatMap(([heading, body]) => (body ? `### ${heading}\n\n${body}` : []));
  return written.join('\n\n') || 'Nothing had been gathered yet.';
}

function transcribe(block: Block, role: Message['role']): string[] {
  if (block.type === 'text') return [`${role}: ${block.text}`];
  if (block.type === 'tool_use') return [`call: ${describeCall(block.name, block.input, 200)}`];
  return block.type === 'tool_result' ? [`result: ${block.content}`] : [];
}

/**
 * The conversation as one message of plain text that fits `maxBytes`, for when the whole is too long or too dear.
 * It has no thinking blocks, so no signature is broken. The closing instruction stays a block of its own.
 */
export function squeeze(messages: Message[], maxBytes: number): Message[] {
  const [opening = '', ...rest] = messages.flatMap(({ role, content }) =>
    content.flatMap((block) => transcribe(block, role)),
  );
  const first = shorten(opening, maxBytes / 3);
  const instruction = shorten(textOf(messages.at(-1)?.content.slice(-1) ?? []), maxBytes / 2);
  const room = maxBytes - jsonBytes([first, instruction]);
  const pieces = rest.slice(0, -1).slice(-Math.ceil(room / RESULT_PREVIEW_CHARS));
  const share = fairShare(pieces.map(jsonBytes), room - pieces.length * JOINT_BYTES);
  const transcript = [first, ...pieces.map((piece) => shorten(piece, share))].join('\n\n');
  return [{ role: 'user', content: [transcript, instruction].map((text) => ({ type: 'text', text })) }];
}
