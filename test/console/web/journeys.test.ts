import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterEach, expect, test } from '@jest/globals';
import { z } from 'zod';
import { startConsole } from '../../../src/console/server.js';
import { defineTool } from '../../../src/worker.js';
import { useAgents } from '../../support/agent.js';
import { describeInBrowser } from '../../support/browser.js';
import { call, readOn } from '../../support/shop.js';
import { gate, until } from '../../support/waiting.js';
import { startSite } from '../../tools/web/support.js';
import { PHONE, useBrowser } from './support.js';

const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
const ANSWER = 'Payments use one gateway.<ref src="S1">a single gateway</ref>';
const readReadme = call('read_file', { path: 'README.md' });

describeInBrowser('the console', () => {
  const startAgent = useAgents({ shareWorker: true });
  const visit = useBrowser();
  let server;
  afterEach(() => server?.close());

  async function serve(script, options) {
    const agent = await startAgent(script, options);
    const host = { root: agent.root, worker: 'hosted' };
    server = await startConsole({ dogged: agent.dogged, token: randomUUID(), port: 0, host });
    return { ...agent, open: (run, device) => visit(`${server.link}&run=${encodeURIComponent(run.id)}`, device) };
  }

  test('ask, watch, steer, read a footnote, download, follow up and fork', async () => {
    const thinking = gate();
    const { dogged, model } = await serve(async ({ depth, userText }) => {
      if (userText.includes('refunds?')) return 'Refunds are not covered.';
      if (userText.includes('differently')) return 'A fresh look.';
      if (depth === 0)
        return { text: `## Plan\n1. Read the notes\n2. ${MARKUP}`, thinking: 'Notes first.', ...readReadme };
      if (depth === 1) return thinking.opened.then(() => call('list_dir', { path: 'src' }));
      return `${ANSWER} ${MARKUP}`;
    });
    const { page, button, link, heading, sees } = await visit(server.link);
    const batch = randomUUID();

    await page.getByLabel('Question').fill(`How are payments handled? ${MARKUP}`);
    await page.getByLabel('Deep').check();
    await sees('Costs at most $10.00');
    await page.getByLabel('Plan').check();
    await page.getByLabel('Budget in dollars').fill('1.5');
    await sees('Costs at most $1.50');
    await page.getByText('More options').click();
    await page.getByLabel('Tags').fill('nonsense');
    await button('Start research').click();
    await sees('needs a key and a value');
    await page.getByLabel('Tags').fill(`batch=${batch}`);
    await button('Start research').dblclick();

    await sees('Notes first.');
    expect(await page.locator('.plan li').allTextContents()).toEqual(['Read the notes', MARKUP]);
    await sees('of $1.50');
    await page.locator('summary', { hasText: 'README.md' }).click();
    await sees('The shop takes payments');
    await page.getByLabel('Steer the run').fill('Mind the gateway.');
    await page.keyboard.press('Control+Enter');
    await sees('Sent.');

    // The run goes on and ends while a person types.
    await page.keyboard.type('And refunds?');
    thinking.open();
    await sees('You said');
    await sees('And refunds?');
    await link('Read the report').click();
    expect(JSON.stringify(model.requests.at(-1))).toContain('Mind the gateway.');
    const runs = await until(() => dogged.list({ tags: { batch } }).then((found) => found.length > 0 && found));
    expect(runs).toHaveLength(1);
    const [{ id }] = runs;
    expect(await link('Temporal UI ↗').getAttribute('href')).toBe(dogged.get(id).url);

    await page.locator('article a.ref').press('Enter');
    expect(await page.locator('dialog mark').textContent()).toBe('a single gateway');
    expect(await page.locator('dialog pre').textContent()).toContain('The shop takes payments through');
    await page.keyboard.press('Escape');
    await page.locator('article a.ref:focus').waitFor();
    expect(await page.locator('article').textContent()).toContain(MARKUP);
    expect(await page.locator('body :is(script, img:not(.brand img))').count()).toBe(0);

    await page.getByText('Download').click();
    const [download] = await Promise.all([page.waitForEvent('download'), link('Markdown .md').click()]);
    expect(download.suggestedFilename()).toBe(`${id}.md`);
    expect(readFileSync(await download.path(), 'utf8')).toContain('Payments use one gateway.');

    await button('Follow up').click();
    expect(await page.getByLabel('Follow-up question').inputValue()).toBe('');
    await page.getByLabel('Follow-up question').fill('And refunds?');
    await button('Ask').click();
    await page.locator('article', { hasText: 'Refunds are not covered.' }).waitFor();
    await page.getByLabel('Report', { exact: true }).selectOption('1');
    await page.locator('article', { hasText: 'Payments use one gateway.' }).waitFor();

    await link('Steps').click();
    await heading('Step 4').waitFor();
    await button('Fork from step 1').click();
    await page.getByLabel('What to do differently').fill('Do it differently.');
    await button('Start the fork').click();
    await page.locator('article', { hasText: 'A fresh look.' }).waitFor();
    expect(new URL(page.url()).searchParams.get('run')).not.toBe(id);
  });

  test('on a phone: see whole arguments, approve, deny, and follow a sub-agent', async () => {
    const sent = [];
    const send = defineTool({
      name: 'send',
      description: 'Sends a text.',
      schema: z.object({ to: z.string(), text: z.string() }),
      approval: true,
      run: async ({ to }) => `Sent ${sent.push(to)}.`,
    });
    const long = `${'x'.repeat(9000)}${MARKUP}THE END`;
    const { start, open } = await serve(
      ({ opening, depth, results }) => {
        if (depth > 0) return `Told: ${results.map(({ text }) => text).join(' ')}`;
        if (opening.includes('Ask around')) return call('send', { to: 'below', text: 'Hello' });
        const calls = [
          { tool: 'send', args: { to: 'safe\u202egro.evil\u200b\u{e0041}', text: long } },
          { tool: 'send', args: { to: 'second', text: 'Hello' } },
          { tool: 'delegate', args: { question: 'Ask around' } },
        ];
        return { calls };
      },
      { worker: { tools: [send] } },
    );
    const run = await start({ id: `a/b?#%é-${randomUUID()}` });
    const { page, link, heading, sees, overflows } = await open(run, PHONE);
    const card = (id) => page.getByRole('form', { name: `Call ${id}`, exact: true });

    await card('1.3/1.1').waitFor();
    expect(await card('1.1').locator('pre').allInnerTexts()).toEqual(['safeU+202Egro.evilU+200B U+E0041', long]);
    expect(await overflows()).toBe(false);
    await card('1.1').getByLabel('Reason for denying').fill('Not that address');
    await card('1.1').getByRole('button', { name: 'Deny' }).click();
    await card('1.1').waitFor({ state: 'detached' });
    await card('1.2').getByRole('button', { name: 'Approve' }).dblclick();
    await card('1.2').waitFor({ state: 'detached' });
    expect((await run.status()).approvals.map(({ id }) => id)).toEqual(['1.3/1.1']);

    await link('Open sub-agent 1.3').click();
    await heading('Ask around').waitFor();
    await link('← The run that asked this').click();
    await card('1.3/1.1').getByRole('button', { name: 'Approve' }).click();
    await link('Report').click();
    await sees('Not that address');
    expect(sent).toEqual(['second', 'below']);
    expect(await overflows()).toBe(false);
  });

  test('on a phone: see why a private run waits, and allow the host', async () => {
    const site = await startSite({});
    const fetches = ['a', 'b'].map((path) => call('web_fetch', { url: `${site.url}/${path}` }));
    const { start, open } = await serve([readReadme, ...fetches, 'Done.'], { worker: { allowHosts: [site.host] } });
    const run = await start();
    const { page, button, sees, overflows } = await open(run, PHONE);
    await sees(/has read private material \(read_file README.md\)/);
    await page.reload();
    await button(`Allow ${site.host} for this run`).waitFor();
    expect([await overflows(), site.requests]).toEqual([false, []]);
    await button(`Allow ${site.host} for this run`).click();
    await run.result();
    expect(site.requests).toHaveLength(2);
  });

  test('a long run opens at its end, and its updates leave the focus, the scroll and typed text alone', async () => {
    const more = gate();
    const { start, open } = await serve(async (turn) => {
      if (turn.kind === 'wrap_up') return 'That is all so far.';
      if (turn.depth === 34) await more.opened;
      if (turn.depth >= 36) return call('grep', { pattern: `Line ${turn.depth} ` });
      return { text: turn.depth === 0 ? 'Plan\n1. Read on' : 'Reading.', ...readOn(turn) };
    });
    const run = await start({ approve: ['grep'] });
    await until(async () => (await run.status()).lastStep === 34);
    const { page, button, link, heading, sees } = await open(run);

    await heading('Step 34').waitFor();
    await sees('Read on');
    expect(await page.locator('.timeline > li').count()).toBe(30);
    await button('Show earlier steps').click();
    await heading('Step 1').waitFor();

    const steering = page.getByLabel('Steer the run');
    await steering.fill('Half a thou');
    await heading('Step 20').scrollIntoViewIfNeeded();
    const before = await heading('Step 20').boundingBox();
    more.open();
    await heading('Step 37').waitFor();
    await button('Approve').waitFor();
    expect(Math.abs((await heading('Step 20').boundingBox()).y - before.y)).toBeLessThan(3);
    await page.keyboard.type('ght');
    expect(await steering.inputValue()).toBe('Half a thought');

    await button('Pause').click();
    await button('Resume').waitFor();
    expect((await run.status()).status).toBe('paused');
    await button('Resume').click();
    await button('Pause').waitFor();
    await button('Wrap up').click();
    await page.getByRole('dialog').getByRole('button', { name: 'Wrap up' }).click();
    await link('Read the report').click();
    await sees('That is all so far.');
    expect((await run.result()).status).toBe('stopped');
  });

  test('the list puts runs that need a person first, and filters; a run gets more budget, or is cancelled', async () => {
    const { start, open } = await serve(({ kind, depth }) => {
      if (kind === 'wrap_up') return 'Only a start.';
      return depth === 0 ? readReadme : ANSWER;
    });
    const batch = randomUUID();
    const waiting = await start({ question: 'Who may read?', approve: ['read_file'], tags: { batch, team: 'legal' } });
    const short = await start({ question: 'Où sont les reçus?', maxSteps: 1, tags: { batch } });
    await short.result();
    const { page, button, link, sees } = await open(short);
    const lists = (...questions) =>
      until(async () => (await page.locator('.run-row a').allTextContents()).join() === questions.join(), questions);

    const search = page.getByRole('searchbox');
    await search.fill(`batch=${batch}`);
    await lists('Who may read?', 'Où sont les reçus?');
    await page.getByLabel('Status').selectOption('Partial');
    await lists('Où sont les reçus?');
    await page.getByLabel('Status').selectOption('All runs');
    await button('Filter by team=legal').click();
    await lists('Who may read?');
    await search.fill(`batch=${batch} reçus`);
    await page.getByText('No run matches.').waitFor();
    await button('Stop filtering by team=legal').click();
    await lists('Où sont les reçus?');

    await button('Add budget').click();
    expect(await page.getByLabel('Add steps').inputValue()).toBe('1');
    await page.getByLabel('Add steps').fill('5');
    await button('Go on').click();
    await sees('Payments use one gateway.');
    expect(await short.result()).toMatchObject({ status: 'done', budget: { steps: 6 } });

    await search.fill(`batch=${batch}`);
    await link('Who may read?').click();
    await button('Cancel').click();
    await button('Cancel the run').click();
    await sees('The run was cancelled.');
    expect((await waiting.result()).status).toBe('cancelled');

    await page.goto(`${server.url}/?run=..`);
    await sees('No such run');
  });
});
