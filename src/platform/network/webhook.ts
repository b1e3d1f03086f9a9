// One signed POST. Its errors are stored in history, so none names the URL, which can itself be a credential.
import { unescape as percentDecode } from 'node:querystring';
import { DoggedError } from '../../schema/errors.js';
import { causesOf } from '../causes.js';
import { readSetting } from '../environment.js';
import { proxyFetch } from './fetch.js';

const SECRET = 'DOGGED_WEBHOOK_SECRET';
const MAKE_SECRET = `export ${SECRET}=whsec_$(openssl rand -base64 32)`;
const TIMEOUT_SECONDS = 15;

/** Returns why the message was not delivered, if it was not. */
export type Send = (id: string, body: string, signal: AbortSignal) => Promise<string | undefined>;

function parseAddress(text: unknown): { url: URL; headers: Record<string, string> } {
  const url = typeof text === 'string' ? URL.parse(text) : null;
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new DoggedError('usage', 'notify must be an http or https URL, such as https://example.com/hooks/dogged.');
  }
  if (!url.username && !url.password) return { url, headers: {} };
  const login = Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString('base64');
  return { url: Object.assign(url, { username: '', password: '' }), headers: { authorization: `Basic ${login}` } };
}

async function loadSigner() {
  const secret = readSetting(process.env, SECRET);
  const refuse = (problem: string) =>
    new DoggedError('usage', `${problem}. Use your receiver's secret, or make one for both: ${MAKE_SECRET}`);
  if (!secret) throw refuse(`\`notify\` needs ${SECRET}, to sign its messages`);
  const { Webhook } = await import('standardwebhooks');
  try {
    return new Webhook(secret);
  } catch {
    throw refuse(`${SECRET} must be "whsec_" and a key in base64`);
  }
}

function describeRefusal(status: number): string {
  const answer = `The receiver answered ${status}.`;
  if (status < 400) return `${answer} Redirects are not followed: give the final URL.`;
  return [401, 403].includes(status) ? `${answer} Check that it has the same ${SECRET}.` : answer;
}

/** Checks the URL and the secret, and returns the way to post. */
export async function openWebhook(address: unknown, timeoutSeconds = TIMEOUT_SECONDS): Promise<Send> {
  const { url, headers } = parseAddress(address);
  const signer = await loadSigner();
  return async (id, body, signal) => {
    const now = new Date();
    const timeout = AbortSignal.timeout(timeoutSeconds * 1000);
    try {
      const response = await proxyFetch(url, {
        method: 'POST',
        headers: {
          ...headers,
          'content-type': 'application/json',
          'webhook-id': id,
          'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
          'webhook-signature': signer.sign(id, now, body),
        },
        body,
        // Following one would drop the body, or hand a run's answer to a host that nobody chose.
        redirect: 'manual',
        signal: AbortSignal.any([signal, timeout]),
      });
      await response.body?.cancel().catch(() => {});
      return response.ok ? undefined : describeRefusal(response.status);
    } catch (error) {
      if (timeout.aborted) return `The receiver did not answer in ${timeoutSeconds} seconds.`;
      const code = causesOf(error).findLast((cause) => typeof cause.code === 'string')?.code;
      return `The receiver could not be reached${code ? ` (${code})` : ''}.`;
    }
  };
}
