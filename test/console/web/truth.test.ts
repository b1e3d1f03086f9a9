// What the pages say between the main paths: after a reload, Back or a lost reply, and to a second viewer.
import { randomUUID } from 'node:crypto';
import { afterEach, expect, test } from '@jest/globals';
import { startConsole } from '../../../src/console/server.js';
import { useAgents } from '../../support/agent.js';
import { describeInBrowser } from '../../support/browser.js';
import { call } from '../../support/shop.js';
import { until } from '../../support/waiting.js';
import { useBrowser } from './support.js';

const readReadme = call('read_file', { path: 'README.md' });

/** The next order arrives, and its reply does not. */
const loseReply = (page, path) =>
  page.route(
    (url) => url.pathname.endsWith(path) && !url.search,
    (route) => route.fetch().then(() => route.abort()),
    { times: 1 },
  );

describeInBrowser('the console', () => {
  const startAgent = useAgents({ shareWorker: true });
  const visit = useBrowser();
  let server;
  afterEach(() => server?.close());

  async function serve(script, options) {
    const agent = await startAgent(script, options);
    const host = { root: agent.root, worker: 'hosted' };
    server = await startConsole({ dogged: agent.dogged, token: randomUUID(), port: 0, host });
    return agent;
  }

  test('a form outlasts Back and a reload, refuses in its own words, and a lost reply is paid for once', async () => {
    const turns = [readReadme, call('delegate', { question: 'Sub question' })];
    const { dogged } = await serve(({ kind, opening }) => {
      if (kind === 'wrap_up') return 'Only a start.';
      if (opening.startsWith('Sub')) return 'A **bold** finding.';
      return turns.shift() ?? 'It is a shop. <ref src="S1">Never said</ref>';
    });
    const batch = randomUUID();
    const { page, button, link, heading, sees } = await visit(`${server.link}&ask`);
    const fields = {
      Question: 'What is this?',
      'Budget in dollars': '0.0001',
      'Step limit': '1',
      Tags: `batch=${batch}`,
      Model: 'gpt-9',
      'Time limit': '30',
    };
    await page.getByText('More options').click();
    for (const [label, text] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(text);
    await page.getByLabel('delegate').check();
    await page.goto(`${server.url}/?run=none`);
    await page.goBack();
    await page.reload();
    for (const [label, text] of Object.entries(fields))
      expect(await page.getByLabel(label, { exact: true }).inputValue()).toBe(text);
    expect(await page.getByLabel('delegate').isChecked()).toBe(true);

    for (const [refusal, label, corrected] of [
      ['“Time limit” must be a duration', 'Time limit', ''],
      [
        'Choose one of the models that “Model” offers',
        'Model',
        await page.locator('datalist option').nth(13).getAttribute('value'),
      ],
      [/The minimum is \$[\d.]+ \(“Budget in dollars”\)/, 'Budget in dollars', '3'],
    ]) {
      await button('Start research').click();
      await sees(refusal);
      await page.getByLabel(label, { exact: true }).fill(corrected);
    }

    await loseReply(page, '/api/runs');
    await button('Start research').click();
    await sees('No reply came');
    await page.reload();
    await button('Start research').click();
    await page.waitForURL(/run=/);
    const run = dogged.get(new URL(page.url()).searchParams.get('run'));
    await button('Add budget').click();
    await page.getByLabel('Add steps').fill('5');
    await page.getByLabel('New instruction').fill('Be brief.');
    await loseReply(page, '/extend');
    await button('Go on').click();
    await sees('No reply came');
    await page.reload();
    await button('Go on').click();
    await button('Approve').click();
    expect(await run.result()).toMatchObject({ status: 'done', followUps: [], budget: { usd: 3, steps: 6 } });
    await until(async () => (await dogged.list({ tags: { batch } })).length > 0);
    expect(await dogged.list({ tags: { batch } })).toHaveLength(1);

    await link('Report').click();
    await heading('What is this?').waitFor();
    await page.locator('article a.flag').click();
    await page.locator('.notes :target').waitFor();
    await page.keyboard.press('Escape');
    await page.locator('.notes :target').waitFor({ state: 'detached' });
    await page.emulateMedia({ media: 'print' });
    expect(await page.locator('button, select, input, .button').filter({ visible: true }).count()).toBe(0);
    await page.emulateMedia({ media: 'screen' });
    await link('Read its own report').click();
    await page.locator('article strong', { hasText: 'bold' }).waitFor();
    await page.goBack();

    await page.getByRole('searchbox').fill(`batch=${batch}`);
    await page.getByLabel('Report', { exact: true }).selectOption('1');
    await link('Steps').click();
    await link('Report').click();
    await page.reload();
    await page.locator('article', { hasText: 'Only a start.' }).waitFor();
    expect(await page.getByRole('searchbox').inputValue()).toBe(`batch=${batch}`);
    expect(await page.locator('.menu a').first().getAttribute('href')).toContain('round=1');
  });

  test('with no worker, orders show to a second viewer and after a reload, and a lost reply steers once', async () => {
    const { start } = await serve([], { serve: false });
    const run = await start();
    const address = `${server.link}&run=${run.id}`;
    const [one, other] = [await visit(address), await visit(address)];
    await other.sees('No worker is serving');

    await one.page.getByLabel('Steer the run').fill('Mind the gateway.');
    await loseReply(one.page, '/steer');
    await one.button('Steer').click();
    await one.sees('No reply came');
    await one.button('Steer').click();
    await until(async () => (await one.page.getByLabel('Steer the run').inputValue()) === '');
    await one.button('Cancel').click();
    await one.button('Cancel the run').click();
    await other.sees('Being cancelled');
    await other.sees('Mind the gateway.');
    await one.page.reload();
    await one.sees('Being cancelled');
    await one.page
      .locator('.run-row', { has: one.page.locator('[aria-current]'), hasText: 'Being cancelled' })
      .waitFor();
    expect((await run.status()).orders).toEqual([{ order: 'cancel' }, { order: 'steer', text: 'Mind the gateway.' }]);
  });
});
