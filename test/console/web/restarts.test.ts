// The console of the real command, with a Temporal server of its own.
import { expect, test } from '@jest/globals';
import { newUser } from '../../cli/support.js';
import { describeInBrowser } from '../../support/browser.js';
import { call } from '../../support/shop.js';
import { useBrowser } from './support.js';

describeInBrowser('the console of `dogged serve`', () => {
  const visit = useBrowser();

  test('offers the demo with no key, and carries on after the server and Temporal restart', async () => {
    const user = await newUser(({ depth }) => (depth === 0 ? call('list_dir', {}) : 'It is a shop.'), {
      embedded: true,
    });
    async function serve(port, env) {
      const server = user.begin(['serve', '--port', port, '--json'], { env });
      await server.shows('Open that link');
      return { ...server, ...JSON.parse(server.seen.stdout) };
    }
    const keyless = await serve('0', { ANTHROPIC_API_KEY: '' });
    const { page, button, link, sees } = await visit(keyless.url);

    await page.getByLabel('Token').fill(keyless.token);
    await button('Sign in').click();
    await page.getByText('No runs yet.').waitFor();
    await sees('There is no API key');
    await button('Run the demo').click();
    await page.locator('article', { hasText: 'It notices after' }).waitFor();

    await link('New question').click();
    await page.getByLabel('Question').fill('What is this?');
    await page.getByText('More options').click();
    await page.getByLabel('list_dir').check();
    await button('Start research').click();
    await sees('No worker is serving this run');
    await page.getByLabel('Steer the run').fill('Not yet sent');

    const outage = page.getByText('Reconnecting.');
    await keyless.stop('SIGKILL');
    await outage.waitFor();
    await serve(new URL(keyless.url).port);
    await button('Approve').waitFor();
    await outage.waitFor({ state: 'detached' });

    await user.json(['down']);
    await outage.waitFor();
    await user.json(['up']);
    await outage.waitFor({ state: 'detached' });
    expect(await page.getByLabel('Steer the run').inputValue()).toBe('Not yet sent');
    await button('Approve').click();
    await page.locator('article', { hasText: 'It is a shop.' }).waitFor();
    await sees('Not yet sent');
    await link('Steps').click();
    await sees('Wrote an answer');
    expect(await page.locator('.step-head h3').allTextContents()).toEqual(['Step 2', 'Step 1']);
  }, 300_000);
});
