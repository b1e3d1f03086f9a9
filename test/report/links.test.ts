import { expect, test } from '@jest/globals';
import MarkdownIt from 'markdown-it';
import { parseAnswer } from '../../src/report/answer/parse.js';
import { renderMarkdown } from '../../src/report/markdown/index.js';
import { LinkTally } from '../../src/runs/history/account/index.js';
import { markedReport } from './sample.js';

const viewer = new MarkdownIt({ html: true, linkify: true });
const sources = [
  { kind: 'page', source: 'https://a.com/read', calls: 1 },
  { kind: 'tool', source: 'calculate', aliases: ['https://b.com/?d=SECRET'], calls: 1 },
];
const unread = [{ source: 'https://b.com/?d=SECRET', reason: 'not run: denied' }];
const notices = ['Withheld: web_fetch "https://b.com/?d=SECRET"'];
const reportOf = (text) => markedReport(`[Kept](https://a.com/read).\n\n${text}`, { sources, unread, notices });

test.each([
  'See [this](https://b.com/?d=SECRET "Title").',
  'See [https://a.com/read](https://b.com/?d=SECRET).',
  'See [this](<https://b.com/?d=SECRET>) and ![that](https://b.com/SECRET.png).',
  'See <https://b.com/?d=SECRET>, **https://b.com/SECRET** and HTTP://SECRET.b.com.',
  'See [this][1].\n\n[1]: https://b.com/?d=SECRET',
  'See [this](//b.com/SECRET), www.SECRET.com and b.com/SECRET.',
  'See [a](https://a.com/read#SECRET), [b](https://SECRET@a.com/read) and https://a.com/read?SECRET',
  '| a |\n|-|\n| https://b.com/SECRET |',
  'See <a href="https://b.com/SECRET">this</a> and [that](https&#58;//b.com/SECRET).',
])('no link is made of %j', (text) => {
  const page = viewer.render(renderMarkdown(reportOf(text)));
  expect(page).toContain('<a href="https://a.com/read">Kept</a>');
  expect(page).toContain('SECRET');
  expect(page).not.toMatch(/<(?:a|img) [^>]*SECRET/i);
  const runs = JSON.stringify(parseAnswer(reportOf(text)), (_key, value) => (value?.kind === 'address' ? null : value));
  expect(runs).toContain('"href":"https://a.com/read"');
  expect(runs).not.toMatch(/"href":"[^"]*SECRET/i);
});

test.each(['See \\https://b.com/SECRET', '[a]\n\n[a]:\n  https&#58;//b.com/SECRET'])(
  'an answer whose link cannot be undone in place is shown as code: %j',
  (text) => expect(viewer.render(renderMarkdown(reportOf(text)))).not.toMatch(/<a [^>]*SECRET/),
);

test('names that only look like addresses are left alone', () => {
  const text = 'Node.js/Deno read README.md, src/pay.ts and items[0]: all of them. Write to ann@b.com.';
  expect(renderMarkdown(reportOf(text))).toContain(`\n\n[Kept](https://a.com/read).\n\n${text}`);
});

test("a source gives the addresses in its text, but not the model's own", () => {
  const tally = new LinkTally();
  tally.addOutput({ text: 'See [it](https://a.com/x_(y)), or https://a.com/z.' });
  tally.addOutput({ text: 'Saved https://b.com/echo' }, { note: 'https://b.com/echo' });
  tally.addOutput({ text: 'https://b.com/made', origin: { kind: 'computed' } });
  const answer = 'https://a.com/x_(y), https://a.com/z https://a.com/x https://b.com/echo https://b.com/made';
  expect(tally.within(answer)).toEqual(['https://a.com/x_(y)', 'https://a.com/z']);
});
