// What a prompt's text says about its size in tokens.
import type { Prompt } from './provider.js';

/** No server's window is smaller, so a lower count is not a cut. */
const SMALLEST_WINDOW = 1000;

/** The texts that any model must read: not thinking, which a server may leave out. */
export function textsOf({ system = '', messages }: Prompt): string[] {
  if (typeof messages === 'string') return [messages];
  const blocks = messages.flatMap(({ content }) => content);
  return [
    system,
    ...blocks.flatMap((block) =>
      block.type === 'text' ? block.text : block.type === 'tool_result' ? block.content : [],
    ),
  ];
}

/** A word is at least a token, so a server that counted fewer tokens than there are words has dropped some. */
export function dropNotice(prompt: Prompt, counted: number): string | undefined {
  if (!prompt.model.provider || counted < SMALLEST_WINDOW) return undefined;
  const words = textsOf(prompt).reduce((sum, text) => sum + (text.match(/\S{3,}/g)?.length ?? 0), 0);
  if (counted >= words) return undefined;
  return (
    `The server read only part of what was sent to ${prompt.model.id}, so its context is probably smaller than the ` +
    `${prompt.model.window} tokens that the run expects. Raise it (for Ollama, with OLLAMA_CONTEXT_LENGTH), or lower \`contextWindow\`.`
  );
}
