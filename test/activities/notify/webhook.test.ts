import { afterEach, expect, test } from '@jest/globals';
import { openWebhook } from '../../../src/platform/network/webhook.js';
import { serve } from '../../library/support.js';
import { SECRET } from './support.js';

afterEach(() => {
  process.env.DOGGED_WEBHOOK_SECRET = SECRET;
});

const post = async (url, seconds) => (await openWebhook(url, seconds))('msg_1', '{}', new AbortController().signal);

test.each(['', 'example.com/hook', 'localhost:8080', 'ftp://example.com', 7])('the URL %j is refused', async (url) => {
  await expect(openWebhook(url)).rejects.toThrow('notify must be an http or https URL');
});

test.each([
  [' ', /needs DOGGED_WEBHOOK_SECRET.*openssl rand/],
  ['whsec_', /key in base64.*openssl rand/],
  ['whsec_not base64!', /key in base64/],
])('the secret %j is refused', async (secret, message) => {
  process.env.DOGGED_WEBHOOK_SECRET = secret;
  await expect(openWebhook('http://127.0.0.1')).rejects.toThrow(message);
});

test.each([302, 307])('a %i is not followed, and is no delivery', async (status) => {
  const paths = [];
  const url = await serve((request, response) => {
    paths.push(request.url);
    response.writeHead(status, { location: '/elsewhere' }).end();
  });
  expect(await post(url)).toBe(`The receiver answered ${status}. Redirects are not followed: give the final URL.`);
  expect(paths).toEqual(['/']);
});

test('a receiver that hangs or hangs up is a miss that does not name it', async () => {
  expect(await post(await serve(() => {}), 0.2)).toBe('The receiver did not answer in 0.2 seconds.');
  expect(await post(await serve(({ socket }) => socket.destroy()))).toMatch(
    /^The receiver could not be reached \(\w+\)\.$/,
  );
});

test('a login in the URL is sent as a header, and an endless reply is not read', async () => {
  let authorization;
  const url = await serve((request, response) => {
    ({ authorization } = request.headers);
    response.write('more to come');
  });
  expect(await post(url.replace('//', '//me:p%40ss@'))).toBeUndefined();
  expect(authorization).toBe(`Basic ${btoa('me:p@ss')}`);
});
