// Commands that the user can paste.
import { relative } from 'node:path';
import { shellQuote } from '../workflows/rules/text.js';

/** How the user starts this program. scripts/start.js sets DOGGED_CHECKOUT. */
export function programName(env = process.env): string {
  const checkout = env.DOGGED_CHECKOUT;
  if (!checkout) return env.npm_command === 'exec' ? 'npx dogged' : 'dogged';
  return relative(checkout, '.') === '' ? 'npm start --' : `npm --prefix ${shellQuote(checkout)} start --`;
}

export const commandLine = (...words: string[]) => [programName(), ...words.map(shellQuote)].join(' ');

/** The library's messages name commands as `dogged NAME`. */
export const asInvoked = (message: string) => message.replaceAll('`dogged ', () => `\`${programName()} `);
