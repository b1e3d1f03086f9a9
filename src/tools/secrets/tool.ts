import { isNetworkFault, messageOf } from '../../platform/causes.js';
import { type Tool, toolOutput } from '../define.js';
import { MASK, maskSecrets } from './mask.js';

const NOTE = `${MASK} stands for a key, token or password. Go on without it.`;

async function maskedError(error: unknown): Promise<unknown> {
  const said = messageOf(error);
  const message = await maskSecrets(said);
  if (message === said) return error;
  const { name, afterMs } = Object(error);
  const isRetried = name !== 'ToolError' && isNetworkFault(error);
  return Object.assign(new Error(message), { name: isRetried ? 'RetryableToolError' : name, afterMs });
}

/**
 * Masks all that a tool returns, throws, reports or asks the helper model, and says so. A tool that cuts what it reads
 * must also mask that first. One that `fillsPage` is asked to leave room for the note.
 */
export function maskingSecrets(tool: Tool, { fillsPage = false } = {}): Tool {
  return {
    ...tool,
    async call(args, context) {
      let reported = Promise.resolve();
      try {
        const output = await tool.call(args, {
          ...context,
          maxChars: context.maxChars - (fillsPage ? NOTE.length + 1 : 0),
          askHelper: async (request) => context.askHelper({ ...request, prompt: await maskSecrets(request.prompt) }),
          progress(text) {
            reported = reported.then(() => maskSecrets(String(text))).then(context.progress);
          },
        });
        const text = await maskSecrets(output.text);
        const notes = [output.note && (await maskSecrets(output.note)), text.includes(MASK) && NOTE].filter(Boolean);
        return toolOutput({ ...output, text, ...(notes.length > 0 && { note: notes.join(' ') }) });
      } catch (error) {
        throw await maskedError(error);
      }
    },
  };
}
