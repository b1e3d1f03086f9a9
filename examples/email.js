// A tool with side effects, which waits for approval. It needs the nodemailer package.
//   export SMTP_URL=smtps://USER:PASSWORD@smtp.example.com MAIL_FROM=agent@example.com
//   npx dogged run "Mail a summary of README.md to team@example.com" --config examples/email.js
// Answer the prompt, or use `dogged approve ID` from anywhere.
import { defineTool } from 'dogged/worker';
import { createTransport } from 'nodemailer';
import { z } from 'zod';

const { SMTP_URL, MAIL_FROM } = process.env;
if (!SMTP_URL || !MAIL_FROM) throw new Error('Set SMTP_URL and MAIL_FROM.');
const transport = createTransport(SMTP_URL);

export default [
  defineTool({
    name: 'send_email',
    description: 'Sends a plain-text email to one address.',
    schema: z.object({ to: z.email(), subject: z.string().max(200), text: z.string() }),
    approval: true,
    // Never retried. If the worker dies in mid-call, the model is told that the outcome is unknown.
    sideEffects: true,
    async run(mail, { idempotencyKey }) {
      await transport.sendMail({ ...mail, from: MAIL_FROM, messageId: `<${idempotencyKey}@dogged.invalid>` });
      return `Sent to ${mail.to}.`;
    },
  }),
];
