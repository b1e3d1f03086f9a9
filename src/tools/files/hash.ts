import { createHash } from 'node:crypto';
import { z } from 'zod';
import { ToolError } from '../../schema/errors.js';
import { plural } from '../../workflows/rules/text.js';
import { defineTool, type Tool } from '../define.js';
import { byteChunks } from './content.js';
import { explainingFaults, type Root } from './root.js';

async function digest(algorithm: string, chunks: AsyncIterable<Buffer> | Buffer[]): Promise<string> {
  const hash = createHash(algorithm);
  let bytes = 0;
  for await (const chunk of chunks) {
    hash.update(chunk);
    bytes += chunk.length;
  }
  return `${algorithm} ${hash.digest('hex')} (${plural(bytes, 'byte')})`;
}

export function hashTool(root: Root): Tool {
  return defineTool({
    name: 'hash',
    description:
      'Give the checksum and byte length of a file or of a text (as UTF-8). Call it whenever you need either.',
    schema: z.object({
      path: z.string().optional(),
      text: z.string().optional(),
      algorithm: z.enum(['sha256', 'sha512', 'sha384', 'sha1', 'md5']).default('sha256'),
    }),
    timeoutMs: 300_000,
    async run({ path, text, algorithm }, { signal }) {
      if (!path && text !== undefined) return digest(algorithm, [Buffer.from(text)]);
      if (!path || text) throw new ToolError('Give exactly one of path and text.');
      const file = await root.findFile(path, signal);
      return explainingFaults(file.path, () => digest(algorithm, byteChunks(file.absolute, signal)));
    },
  });
}
