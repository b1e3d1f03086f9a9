import { createInterface } from 'node:readline';
import { answerModern } from './modern.js';

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if (request.id !== undefined) console.log(JSON.stringify(answerModern(request)));
}
