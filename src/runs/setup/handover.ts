import { type Conversation, takeDelta } from '../../workflows/rules/conversation/conversation.js';
import { type Block, inputObject } from '../../workflows/rules/conversation/messages.js';
import { jsonBytes } from '../../workflows/rules/text.js';

/** The conversation for another model, which cannot read this one's thinking and counts tokens differently. */
export function handOver({ messages: old }: Conversation, { renameCalls }: { renameCalls: boolean }): Conversation {
  const ids = new Map<string, string>();
  function idFor(id: string): string {
    // Nine letters and digits are the one form that every API takes.
    if (renameCalls && !ids.has(id)) ids.set(id, `c${String(ids.size + 1).padStart(8, '0')}`);
    return ids.get(id) ?? id;
  }
  function portable(block: Block): Block[] {
    if (block.type === 'tool_result') return [{ ...block, tool_use_id: idFor(block.tool_use_id) }];
    const { opaque: _opaque, ...plain } = block;
    if (plain.type === 'tool_use') return [{ ...plain, id: idFor(plain.id), input: inputObject(plain) }];
    return plain.type.endsWith('thinking') ? [] : [plain];
  }
  const messages = old.map(({ role, content }) => ({ role, content: content.flatMap(portable) }));
  const conversation = { messages, recorded: 0, hash: '', bytes: jsonBytes(messages), measured: null };
  takeDelta(conversation);
  return conversation;
}
