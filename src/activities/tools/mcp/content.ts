import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { head, oneLine, plural } from '../../../core/text.js';
import type { ToolOutput } from '../../../core/tools/output.js';
import { ToolError } from '../define.js';

const MAX_ERROR_CHARS = 2000;

function described(kind: string, mimeType: string | undefined, base64: string): string {
  return `${kind} (${mimeType ?? 'unknown type'}, ${plural(Buffer.byteLength(base64, 'base64'), 'byte')})`;
}

function read(block: ContentBlock): { text?: string; omitted?: string } {
  switch (block.type) {
    case 'text':
      return { text: block.text };
    case 'image':
    case 'audio':
      return { omitted: described(block.type, block.mimeType, block.data) };
    case 'resource_link':
      return { text: [`${block.name} <${block.uri}>`, block.description].filter(Boolean).join(': ') };
    case 'resource': {
      const { resource } = block;
      if ('text' in resource) return { text: resource.text };
      return { omitted: described(resource.uri, resource.mimeType, resource.blob) };
    }
  }
}

/** A result's text, with a note on the content that is not text. Throws `ToolError` if the server reported an error. */
export function toToolOutput(result: CallToolResult, maxChars: number): ToolOutput {
  const blocks = result.content.map(read);
  const omitted = blocks.flatMap((block) => block.omitted ?? []);
  let text = blocks.flatMap((block) => block.text || []).join('\n');
  // Structured content repeats the other content, if there is any, base64 and all.
  if (!text && omitted.length === 0) text = JSON.stringify(result.structuredContent) ?? '';
  if (result.isError) throw new ToolError(head(text, MAX_ERROR_CHARS) || 'The tool failed and gave no reason.');
  if (omitted.length > 0)
    return { text, note: oneLine(`Not text, so not shown: ${omitted.join('; ')}.`, maxChars / 2) };
  return text ? { text } : { text, note: 'The call succeeded and returned nothing.' };
}
