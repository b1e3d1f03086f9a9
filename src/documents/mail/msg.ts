import { decompressRTF } from '@kenjiuno/decompressrtf';
import msgreader from '@kenjiuno/msgreader';
import iconv from 'iconv-lite';
import { htmlToMarkdown } from '../html/index.js';
import { decodeCodePage } from '../rtf/code-pages.js';
import { fromRtf } from '../rtf/index.js';
import { type Message, mailbox } from './message.js';

function open(bytes: Uint8Array, codePage: number) {
  const reader = new msgreader.default(new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength));
  reader.parserConfig = { ansiEncoding: iconv.encodingExists(`cp${codePage}`) ? `cp${codePage}` : 'cp1252' };
  return { reader, mail: reader.getFileData() };
}

/** A message that Outlook saved. */
export function readMsg(bytes: Uint8Array): Message {
  const first = open(bytes, 1252);
  // An older message says, among its fields, which code page the others are in.
  const codePage = first.mail.messageCodepage ?? first.mail.internetCodepage ?? 1252;
  const { reader, mail } = codePage === 1252 ? first : open(bytes, codePage);
  if (mail.error) throw new Error(mail.error);
  const recipients = (type: string) =>
    mail.recipients
      ?.filter(({ recipType = 'to' }) => recipType === type)
      .map(({ name, smtpAddress, email }) => mailbox(name, smtpAddress ?? email))
      .join(', ');
  const html = mail.bodyHtml ?? (mail.html && decodeCodePage(mail.html, mail.internetCodepage ?? codePage));
  const rtfText = () => mail.compressedRtf && fromRtf(Uint8Array.from(decompressRTF([...mail.compressedRtf])));
  return {
    headers: {
      From: mailbox(mail.senderName, mail.senderSmtpAddress ?? mail.senderEmail),
      To: recipients('to'),
      Cc: recipients('cc'),
      Bcc: recipients('bcc'),
      Date: /^Date:(.*)/im.exec(mail.headers ?? '')?.[1] ?? mail.clientSubmitTime ?? mail.messageDeliveryTime,
      Subject: mail.subject,
      Start: mail.apptStartWhole,
      End: mail.apptEndWhole,
      Location: mail.apptLocation,
    },
    body: (html && htmlToMarkdown(html).trim()) || rtfText() || (mail.body ?? ''),
    attachments: (mail.attachments ?? []).map((attachment) => {
      const name = attachment.fileName ?? attachment.fileNameShort ?? attachment.name ?? 'unnamed';
      // An attachment can be a mere link to a file elsewhere.
      const isStored = attachment.innerMsgContent || attachment.dataId !== undefined;
      return {
        name: attachment.innerMsgContent ? `${name}.msg` : name,
        type: attachment.attachMimeTag,
        bytes: isStored ? reader.getAttachment(attachment).content : new Uint8Array(),
        inline: attachment.attachmentHidden && /\.(png|jpe?g|gif)$/i.test(name),
      };
    }),
  };
}
