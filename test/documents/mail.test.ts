import { CFB } from '@e965/xlsx';
import { expect, test } from '@jest/globals';
import { makePdf } from '../support/pdf.js';
import { convert, docx, lines, p } from './support.js';

const part = (type, content, name) =>
  `--b\r\nContent-Type: ${type}\r\n${name ? `Content-Disposition: attachment; filename="${name}"\r\n` : ''}Content-Transfer-Encoding: base64\r\n\r\n${Buffer.from(content).toString('base64')}\r\n`;
const eml = (...parts) =>
  `From: a@a.test\r\nDate: Mon, 1 Jan 2024 23:30:00 -0800\r\nSubject: =?utf-8?q?Z=C3=BCrich?=\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n${parts.join('')}--b--\r\n`;

test('a mail has its headers, its body and the text of its attachments, or why not', async () => {
  const mail = eml(
    part('text/html; charset=iso-8859-1', Buffer.from('<p>Coût: 10<sup>6</sup></p>', 'latin1')),
    part('application/pdf', makePdf([['Invoice']]), 'a.pdf'),
    part('application/octet-stream', docx(p('Terms')), 'b.docx'),
    part('application/octet-stream', 'MZ\0\0', 'c.exe'),
  );
  expect(await lines('a.eml', mail)).toEqual([
    'From: a@a.test',
    'Date: Mon, 1 Jan 2024 23:30:00 -0800',
    'Subject: Zürich',
    'Coût: 10^6',
    '# Attachment: b.docx',
    'Terms',
    '# Attachment: c.exe',
    '[not read: it holds binary data that is not a document]',
    '# Attachment: a.pdf',
    '--- page 1 of 1 ---',
    'Invoice',
  ]);
});

test('a mail with a byte-order mark and old line ends reads the same', async () => {
  const mail = eml(part('text/plain', 'Hello'));
  expect(await lines('a.eml', `\ufeff${mail.replaceAll('\r\n', '\r')}`)).toEqual(await lines('a.eml', mail));
});

test('mail in mail is read to a stated depth', async () => {
  let mail = eml(part('text/plain', 'Innermost'));
  for (let depth = 0; depth < 6; depth++)
    mail = eml(part('text/plain', `Level ${depth}`), part('message/rfc822', mail, 'fwd.eml'));
  const { text } = await convert('a.eml', mail);
  expect(text).toContain('Level 0');
  expect(text).toContain('[not read: files are nested more than 5 deep]');
});

test('an Outlook message', async () => {
  const file = CFB.utils.cfb_new();
  const add = (path, content) => CFB.utils.cfb_add(file, path, content);
  const text = (value) => Buffer.from(value, 'utf16le');
  add('/__properties_version1.0', Buffer.alloc(32));
  add('/__substg1.0_0037001F', text('Zürich'));
  add('/__substg1.0_1000001F', text('Hello'));
  add('/__attach_version1.0_#00000000/__substg1.0_3707001F', text('a.docx'));
  add('/__attach_version1.0_#00000000/__substg1.0_37010102', Buffer.from(docx(p('Terms'))));
  expect(await lines('a.msg', CFB.write(file, { type: 'buffer' }))).toEqual([
    'Subject: Zürich',
    'Hello',
    '# Attachment: a.docx',
    'Terms',
  ]);
});
