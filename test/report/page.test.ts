import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { renderReport } from '../../src/report/index.js';
import { describeInBrowser, launchBrowser } from '../support/browser.js';
import {
  CONDITION,
  markedReport,
  release01Report,
  reportFullOf,
  STANDINGS,
  sampleReport,
  timelineOf,
} from './sample.js';

describeInBrowser('the HTML report', () => {
  let browser;
  let page;
  let origin;
  let served;
  let requests;
  let complaints;
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.setHeader('content-type', 'text/html').end(served);
  });

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    origin = `http://127.0.0.1:${server.address().port}`;
    browser = await launchBrowser();
    page = await browser.newPage({ viewport: { width: 360, height: 640 } });
    page.on('console', (message) => complaints.push(message.text()));
  });
  afterAll(async () => {
    await browser?.close();
    server.close();
  });

  async function open(report, change = (markup) => markup) {
    served = change(renderReport(report, 'html'));
    requests = [];
    complaints = [];
    await page.goto(`${origin}/report`);
  }
  const texts = (selector) => page.locator(selector).allTextContents();
  const unfold = () => page.$$eval('details', (all) => all.map((one) => one.setAttribute('open', '')));
  const width = () => page.evaluate(() => document.documentElement.scrollWidth);

  test('keeps hostile text as text, and asks for nothing', async () => {
    const hostile = `"'></title></pre><script>document.title=1</script><img src="${origin}/a"> ![b](${origin}/b) [c](javascript:alert(1)) [d](#quote-1)`;
    await open(reportFullOf(hostile));
    expect(await page.locator('script, img').count()).toBe(0);
    expect(await page.title()).toBe(hostile);
    expect((await texts('article'))[0]).toContain('<script>document.title=1</script>');
    const links = await page.$$eval('a:not(.ref, .back, .close, .standing a)', (all) =>
      all.map((a) => a.getAttribute('href')),
    );
    expect(links.filter((href) => !href.startsWith('http'))).toEqual([]);
    expect([requests, complaints]).toEqual([['/report'], []]);
  });

  test('would block markup that got through', async () => {
    const planted = `<img src="${origin}/a"><script>document.title="ran"</script><main>`;
    await open(sampleReport(), (markup) => markup.replace('<main>', planted));
    expect(await page.title()).not.toBe('ran');
    expect(requests).toEqual(['/report']);
  });

  test("a footnote opens its quote in its context, and keeps the reader's place", async () => {
    await open(markedReport(`${'Filler.\n\n'.repeat(30)}${STANDINGS}${'\n\nFiller.'.repeat(30)}`));
    const footnote = page.locator('#cite-1-1');
    await footnote.evaluate((link) => link.scrollIntoView({ block: 'start' }));
    const place = await footnote.boundingBox();
    await footnote.click();
    expect(await texts(':target :is(blockquote, mark, code, p span)')).toEqual([
      'Sales rose to 4.2 million euros.',
      'rose to 4.2 million',
      'annual.pdf',
      'page 7',
    ]);
    const note = await page.locator(':target').boundingBox();
    expect(note.y + note.height).toBeCloseTo(640, 0);
    await page.click(':target .close');
    expect([await page.locator(':target').count(), await footnote.boundingBox()]).toEqual([0, place]);

    await page.locator('#quote-1 .back').last().click();
    expect(await page.getAttribute(':target', 'id')).toBe('cite-1-3');
    await page.click('#cite-2-1');
    expect((await texts(':target'))[0]).toMatch(/Unverified not in notes\.md word for word.*Costs fell by a third/s);
    expect(complaints).toEqual([]);
  });

  test('counts the statements, and marks each in place', async () => {
    await open(markedReport(STANDINGS));
    const marked = async (kind) => (await texts(`article .${kind}`)).join('');
    expect(await texts('.counts')).toEqual(['5 statements: 2 quoted, 1 unquoted (no evidence given), 2 flagged.']);
    expect(await marked('unquoted')).toBe('That is rare.');
    expect(await marked('flagged')).toBe('They reached 4.7 million.Costs halved.');
    expect([await marked('doubted'), await marked('opinion')]).toEqual([
      'All regions grew.',
      "model's opinion: partly supported",
    ]);
    await page.click('#flagged-1');
    expect(await texts(':target :is(blockquote, b)')).toEqual([
      'They reached 4.7 million.',
      '4.7 is not in its evidence',
    ]);
  });

  test.each([
    ['{u|**Bold. } {f|Still bold.**} End.', 'strong', 'Bold. Still bold.'],
    ['{u|**“Quoted.”**} {u|Next.}', 'strong', '“Quoted.”'],
    ['{u|See https://example.org/a.}', 'a[href="https://example.org/a"]', 'https://example.org/a'],
    ['{u|1. One}\n{u|2. Two}', 'ol li .unquoted', 'OneTwo'],
    ['| a | b |\n|-|-|\n{f|| x | y ^1 |}', 'td .flagged', 'xy'],
    ['| a | b |\n|-|-|\n{f|| x | `y || z` | extra ^1 |}\n\nAfter.', '.flagged', 'xy || z | extra'],
    ['{u|Two\r\nlines.}\r\n\r\n{f|Next ^1}', '.flagged', 'Next'],
  ])('marks %j without breaking its Markdown', async (marked, selector, words) => {
    await open(markedReport(marked, { links: ['https://example.org/a'] }));
    expect((await texts(`article ${selector}`)).join('').replace(/ +/g, ' ')).toBe(words);
  });

  test('marks a link that the run never read, and prints the addresses', async () => {
    const sources = [{ kind: 'page', source: 'https://example.org/a', calls: 1 }];
    await open(markedReport('[A](https://example.org/a), [B](https://example.org/b), [C](javascript:x)', { sources }));
    expect(await page.innerText('article')).toBe('A, B (https://example.org/b) not read, C');
    expect(await texts('article a')).toEqual(['A']);
    await page.emulateMedia({ media: 'print' });
    expect(await page.innerText('article')).toBe('A (https://example.org/a), B (https://example.org/b) not read, C');
    await page.emulateMedia({ media: 'screen' });
  });

  test('shows parts of the cost that add up as they are printed', async () => {
    await open(sampleReport({ usd: 0.345, spending: { step: 0.115, tools: 0.115, lost: 0.115 } }));
    const [total, ...parts] = (await texts('.spending .right')).reverse().map((text) => Number(text.slice(3)));
    expect(parts).toHaveLength(3);
    expect(parts.reduce((sum, cents) => sum + cents)).toBe(total);
  });

  test('shows a report of release 0.1 with the verdicts that it had', async () => {
    await open(release01Report());
    expect(await texts('article .ref')).toEqual(['1', '2 unverified']);
    expect(await page.locator('.counts, .unquoted, #sources, .spending, .cost').count()).toBe(0);
  });

  test('holds nothing that the run read or thought and the answer does not cite', async () => {
    const [step] = timelineOf(1);
    const calls = [
      { id: '1.1', tool: 'read_file', args: { path: 'pay.csv' }, result: { text: 'uncited', isError: true } },
    ];
    const said = { ...step, thinking: 'uncited', text: 'uncited' };
    await open(
      sampleReport({
        timeline: [
          { ...said, calls },
          { ...said, kind: 'compaction', calls: [] },
        ],
      }),
    );
    expect(served).not.toContain('uncited');
    expect(await texts('.call')).toEqual(['read_file {"path":"pay.csv"} Failed.']);
  });

  test.each([
    ['a code span', `\`${CONDITION}\``, 'p:has(> code)'],
    ['a code block', `\`\`\`js\n${CONDITION}\n\`\`\``, 'pre'],
    ['a table', `| a | b |\n|-|-|\n| x | ${CONDITION} |`, 'td:last-child'],
    ['a code span in a table', `| a | b |\n|-|-|\n| x | \`${CONDITION}\` |`, 'td:last-child'],
    ['a table without outer bars', `a | b\n--|--\nx | \`${CONDITION}\``, 'td:last-child'],
    ['a link', `[${CONDITION}](https://example.org/)`, 'p:has(> a[href="https://example.org/"])'],
    ['emphasis', `**${CONDITION}**`, 'p:has(> strong)'],
    ['a heading', `# ${CONDITION}`, 'h2'],
  ])('shows a cite in %s', async (_, rawAnswer, selector) => {
    await open({ ...sampleReport({ rawAnswer }), links: ['https://example.org/'] });
    expect((await texts(`article ${selector}`))[0]).toContain('status === 429 || status >= 500');
    expect(await texts('article a.ref[href="#quote-1"]')).toEqual(['1']);
  });

  test('gives no marker to what the model wrote itself', async () => {
    await open(
      markedReport(`^1 “a” [1] \`“b” [1]\` “c&rdquo; &#91;1] &lt;&#1;0&#2;> <\x010\x02> <http://a.org/%3C%010%02%3E>`),
    );
    expect(await texts('article .ref')).toEqual(['1']);
  });

  test('fits a phone, whatever it holds', async () => {
    const long = 'x'.repeat(300);
    for (const report of [sampleReport(), reportFullOf(`${long}\n\n|${long}|b|\n|-|-|\n\n    ${long}`)]) {
      await open(report);
      await unfold();
      expect(await width()).toBe(360);
    }
  });

  test('charts each call and marks the compactions', async () => {
    await open(sampleReport());
    const bars = await page.$$eval('.bar', (all) =>
      all.map((bar) => bar.getBBox()).map(({ x, width, height }) => ({ middle: x + width / 2, height })),
    );
    const marks = await page.$$eval('circle.compaction', (all) => all.map((mark) => mark.cx.baseVal.value));
    expect(bars).toHaveLength(36);
    expect(bars[14].height / bars[15].height).toBeCloseTo(133_714 / 4000, 0);
    expect(marks).toEqual([14, 29].map((index) => expect.closeTo(bars[index].middle, 0)));
  });

  test('stays small at 10,000 steps, and says what it left out', async () => {
    await open(sampleReport({ steps: 10_000, timeline: timelineOf(10_000, 400) }));
    expect(served.length).toBeLessThan(300_000);
    expect(await texts('.left-out, .legend')).toEqual([
      '25 compactions',
      expect.stringMatching(/^9,825 model calls not/),
    ]);
    expect(await texts('.step > summary b')).toEqual(expect.arrayContaining(['Step 1', 'Step 10,000']));
    expect(await width()).toBe(360);
  });

  test('is dark on a dark screen, and never on paper', async () => {
    await open(sampleReport());
    const background = async (media) => {
      await page.emulateMedia({ media, colorScheme: 'dark' });
      return page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    };
    expect([await background('print'), await background('screen')]).toEqual(['rgb(255, 255, 255)', 'rgb(23, 25, 24)']);
  });
});
