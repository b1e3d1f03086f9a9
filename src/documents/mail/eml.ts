import PostalMime, { type Address } from 'postal-mime';
import { htmlToMarkdown } from '../html/index.js';
import { type Message, mailbox } from './message.js';

function addresses(list: (Address | undefined)[] = []): string {
  return list
    .flatMap((entry) => (entry?.group?.length ? entry.group : (entry ?? [])))
    .map(({ name, address }) => mailbox(name, address))
    .join(', ');
}

/** An email, or a web page saved as one file (MHTML). */
export async function readEml(bytes: Uint8Array): Promise<Message> {
  // The parser expects neither a byte-order mark nor lines that end in a carriage return alone.
  const source = Buffer.from(bytes)
    .toString('latin1')
    .replace(/^\xef\xbb\xbf/, '');
  const lines = source.trimEnd().includes('\n') ? source : source.replaceAll('\r', '\n');
  const mail = await PostalMime.parse(Buffer.from(lines, 'latin1'), { rfc822Attachments: true });
  const header = (name: string) => mail.headers.find(({ key }) => key === name)?.value;
  if (!['from', 'to', 'subject', 'date', 'content-type'].some(header)) throw new Error('it has no mail headers');
  return {
    headers: {
      From: addresses([mail.from]),
      To: addresses(mail.to),
      Cc: addresses(mail.cc),
      Bcc: addresses(mail.bcc),
      // As written, since the sender's time zone decides which day it was.
      Date: header('date'),
      Subject: mail.subject,
    },
    // The plain alternative flattens tables and exponents, and may only say to view the HTML.
    body: (mail.html && htmlToMarkdown(mail.html).trim()) || (mail.text ?? ''),
    attachments: mail.attachments
      .filter(({ mimeType, filename }) => filename || mimeType !== 'text/css')
      .map(({ filename, mimeType, content, disposition, related }) => ({
        name: filename ?? (mimeType === 'message/rfc822' ? 'message.eml' : mimeType),
        type: mimeType,
        bytes: typeof content === 'string' ? Buffer.from(content) : new Uint8Array(content),
        inline: mimeType.startsWith('image/') && (related || (!filename && disposition !== 'attachment')),
      })),
  };
}
