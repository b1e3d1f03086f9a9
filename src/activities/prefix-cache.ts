import { Context } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import { chainHash, type Delta } from '../workflows/rules/conversation/conversation.js';
import type { Message } from '../workflows/rules/conversation/messages.js';
import { CONVERSATION_QUERY, type ConversationSlice } from '../workflows/rules/run/protocol.js';
import type { Setup } from '../workflows/rules/run/state.js';
import { currentRun } from './heartbeat.js';

/** The start of one Temporal run's conversation. It holds only what the workflow has recorded, never a raw reply. */
interface Prefix {
  runId: string;
  setup: Setup;
  links: { message: Message; hash: string }[];
  chars: number;
}

const MAX_CACHED_CHARS = 48_000_000;
const IDLE_MS = 600_000;
const QUERY_MS = 15_000;

/** Trying the same input again cannot help: the workflow must make a new call from what it now holds. */
export class ConversationChanged extends Error {}

function extend(prefix: Prefix, messages: Message[]): Prefix {
  const links = [...prefix.links];
  for (const message of messages) links.push({ message, hash: chainHash(links.at(-1)?.hash ?? '', message) });
  return { ...prefix, links, chars: prefix.chars + JSON.stringify(messages).length };
}

function ask(workflowId: string, runId: string, range: [number, number], signal: AbortSignal) {
  const { client } = Context.current();
  const query = () =>
    client.workflow
      .getHandle(workflowId, runId)
      .query<ConversationSlice, [number, number]>(CONVERSATION_QUERY, ...range);
  return client.withAbortSignal(signal, () => client.withDeadline(Date.now() + QUERY_MS, query));
}

/** Turns a model call's reference back into the whole conversation, fetching from the workflow what is missing. */
export class PrefixCache {
  /** By workflow id, so that a new Temporal run takes the place of the one before. */
  private readonly prefixes = new LRUCache<string, Prefix>({
    maxSize: MAX_CACHED_CHARS,
    sizeCalculation: (prefix) => prefix.chars,
    ttl: IDLE_MS,
  });

  async resolve({ from, hash, added }: Delta, signal: AbortSignal): Promise<{ setup: Setup; messages: Message[] }> {
    const { workflowId, runId } = currentRun();
    const cached = this.prefixes.get(workflowId);
    let prefix = cached?.runId === runId ? cached : undefined;
    if (!prefix || prefix.links.length < from) {
      const gap = await ask(workflowId, runId, [prefix?.links.length ?? 0, from], signal);
      const { setup = prefix?.setup } = gap;
      if (!setup) throw new Error('The workflow did not give its set-up.');
      prefix = extend(prefix ?? { runId, setup, links: [], chars: JSON.stringify(setup).length }, gap.messages);
    }
    if ((prefix.links[from - 1]?.hash ?? '') !== hash) {
      this.prefixes.delete(workflowId);
      throw new ConversationChanged('The conversation does not match its hash.');
    }
    const whole = extend({ ...prefix, links: prefix.links.slice(0, from) }, added);
    this.prefixes.set(workflowId, whole);
    return { setup: whole.setup, messages: whole.links.map((link) => link.message) };
  }
}
