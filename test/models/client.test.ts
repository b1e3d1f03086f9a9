import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { createClient } from '../../src/models/providers/anthropic/index.js';
import { listen } from '../platform/network/support.js';

const blocks = ['plain', 'naïve "quotes"\n😀', '\ud800'].map((words) => ({ type: 'text', text: words }));
const params = {
  model: 'a-model',
  max_tokens: 5,
  messages: [
    { role: 'user', content: 'A string.' },
    { role: 'assistant', content: [] },
    { role: 'user', content: blocks },
  ],
};

async function clientBehind(status) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (status && request.url !== '/moved') return response.writeHead(status, { location: '/moved' }).end();
    bodies.push([request.headers['content-type'], JSON.parse(body)]);
    response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
  });
  return { bodies, client: createClient({ baseURL: `http://${await listen(server)}`, apiKey: 'test' }) };
}

test.each([undefined, 307, 308])('a request arrives whole each time, with the redirect %s', async (status) => {
  const { client, bodies } = await clientBehind(status);
  await client.messages.create(params);
  await client.messages.create(params);
  expect(bodies).toEqual(Array(2).fill(['application/json', params]));
});

test('a redirect that would drop the request is an error', async () => {
  const { client } = await clientBehind(302);
  await expect(client.messages.create(params)).rejects.toMatchObject({ status: 302 });
});
