import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { ToolError } from '../../schema/errors.js';
import { isObject } from '../../schema/json-schema.js';
import { CUT, type ToolOutput } from '../../schema/tool-output.js';
import { oneLine, plural } from '../../workflows/rules/text.js';
import { clip } from '../clip.js';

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

function parsedOrSame(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The structured content, unless it only repeats the other content, bare or wrapped as in `{ "result": … }`. */
function structuredText({ structuredContent: data, content }: CallToolResult, texts: string[]): string | undefined {
  if (data === undefined || data === null) return undefined;
  const parsed = texts.map(parsedOrSame);
  const shown = [content, parsed, texts.join('\n'), ...parsed];
  const fields = isObject(data) ? Object.values(data) : [];
  const forms = fields.length === 1 ? [data, ...fields] : [data];
  if (content.length > 0 && forms.some((form) => shown.some((each) => isDeepStrictEqual(form, each)))) return undefined;
  const base64 = content.flatMap((block) => Object(block).data ?? Object(block).resource?.blob ?? []);
  return JSON.stringify(data, (_key, value) => (value && base64.includes(value) ? CUT : value));
}

/** A result's text, with a note on the content that is not text. Throws `ToolError` if the server reported an error. */
export function toToolOutput(result: CallToolResult, maxChars: number): ToolOutput {
  const blocks = result.content.map(read);
  const omitted = blocks.flatMap((block) => block.omitted ?? []);
  const texts = blocks.flatMap((block) => block.text || []);
  const text = [...texts, structuredText(result, texts)].filter(Boolean).join('\n');
  if (result.isError) throw new ToolError(clip(text, MAX_ERROR_CHARS) || 'The tool failed and gave no reason.');
  if (omitted.length > 0)
    return { text, note: oneLine(`Not text, so not shown: ${omitted.join('; ')}.`, maxChars / 2) };
  return text ? { text } : { text, note: 'The call succeeded and returned nothing.' };
}
