import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { renderReport } from '../../src/report/index.js';
import { describeInBrowser, launchBrowser } from '../support/browser.js';
import { CONDITION, RETRIES, reportFullOf, sampleReport, timelineOf } from './sample.js';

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
    const links = await page.$$eval('a:not(.ref, .back, [href="#quotes"])', (all) =>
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

  test('a citation jumps to its quote, and back to each use', async () => {
    await open(sampleReport());
    expect(complaints).toEqual([]);
    await page.click('article pre .ref');
    expect(await texts(':target blockquote, :target code')).toEqual([
      '“MAX_RETRIES = 5”',
      'src/http/retry_policy.ts:31',
    ]);
    await page.locator(':target .back').last().click();
    expect(await texts('pre :target')).toEqual(['1']);
    await page.click('article .unverified');
    expect((await texts(':target'))[0]).toContain('Unverified not in S2 word for word');
  });

  test.each([
    ['a code span', `\`${CONDITION}\``, 'code'],
    ['a code block', `\`\`\`js\n${CONDITION}\n\`\`\``, 'pre'],
    ['a table', `| a | b |\n|-|-|\n| x | ${CONDITION} |`, 'td:last-child'],
    ['a code span in a table', `| a | b |\n|-|-|\n| x | \`${CONDITION}\` |`, 'td:last-child'],
    ['a table without outer bars', `a | b\n--|--\nx | \`${CONDITION}\``, 'td:last-child'],
    ['a link', `[${CONDITION}](https://example.org/)`, 'p:has(> a[href="https://example.org/"])'],
    ['emphasis', `**${CONDITION}**`, 'strong'],
    ['a heading', `# ${CONDITION}`, 'h2'],
  ])('shows a cite in %s', async (_, rawAnswer, selector) => {
    await open(sampleReport({ rawAnswer }));
    expect((await texts(`article ${selector}`))[0].trim()).toBe('“status === 429 || status >= 500”\u20601');
    expect(await texts(`article ${selector} a.ref[href="#quote-1"]`)).toEqual(['1']);
  });

  test('gives no marker to what the model wrote itself', async () => {
    await open(sampleReport({ rawAnswer: `${RETRIES} “a” [1] \`“b” [1]\` “c&rdquo; &#91;1] &#1;1&#2; \x011\x02` }));
    expect(await texts('article a')).toEqual(['1']);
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
