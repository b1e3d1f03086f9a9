import { DIVIDER } from '../../schema/tool-output.js';
import { asContent } from '../dividers.js';
import { joinBlocks, picture, singleLine } from '../markup/blocks.js';
import { imagePages } from '../pictures/headers.js';

interface Attachment {
  name: string;
  type?: string;
  bytes: Uint8Array;
  /** A picture in the body, such as a logo. */
  inline?: boolean;
}

export interface Message {
  headers: Record<string, string | undefined>;
  body: string;
  attachments: Attachment[];
}

/** The text of an attachment. Rejects with the reason why it has none. */
type AttachmentReader = (attachment: Attachment) => Promise<string>;

export function mailbox(name: string | undefined, address: string | undefined): string {
  return name && address && name !== address ? `${name} <${address}>` : address || name || '';
}

function inlinePicture({ bytes }: Attachment): string {
  try {
    const [{ width = 0, height = 0 } = {}] = imagePages(bytes);
    // A signature's logo is often stored at twice the size at which it is shown.
    return picture('', { size: [width / 3, height / 3], load: () => bytes });
  } catch {
    return '[picture]';
  }
}

export async function messageText({ headers, body, attachments }: Message, read: AttachmentReader): Promise<string> {
  const lines = Object.entries(headers).flatMap(([name, value]) => (value ? `${name}: ${singleLine(value)}` : []));
  const [flowing, paged]: [string[], string[]] = [[], []];
  for (const attachment of attachments) {
    const heading = asContent(`# Attachment: ${singleLine(attachment.name)}`);
    const text = attachment.inline
      ? inlinePicture(attachment)
      : await read(attachment).catch((error: Error) => asContent(`[not read: ${singleLine(error.message)}]`));
    // A page lasts until the next divider, so what has no pages must come before all that has.
    const hasPages = text.split('\n').some((line) => DIVIDER.test(line));
    (hasPages ? paged : flowing).push(joinBlocks([heading, text]));
  }
  return joinBlocks([asContent(joinBlocks([lines.join('\n'), body.trim()])), ...flowing, ...paged]);
}
