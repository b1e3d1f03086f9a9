import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { useAgents } from '../support/agent.js';
import { describeInBrowser, launchBrowser } from '../support/browser.js';
import { call } from '../support/shop.js';
import { until } from '../support/waiting.js';

const startAgent = useAgents();

/** The UI shows Markdown in frames of its own. */
async function textOf(page) {
  const texts = await Promise.all(page.frames().map((frame) => frame.innerText('body').catch(() => '')));
  return texts.join('\n');
}

const shows = (page, text) => until(async () => (await textOf(page)).includes(text), text);

/** With a worker, the form lists the run's signals. Without one, the name is typed. */
async function sendSignal(page, name, data, { isListed = false } = {}) {
  await page.reload();
  await page.getByRole('button', { name: 'More Actions' }).click();
  await page.getByRole('menuitem', { name: 'Send a Signal' }).click();
  const form = page.getByRole('dialog', { name: 'Send a Signal' });
  if (isListed) await form.getByTestId('signal-select-button').click();
  await (isListed
    ? form.getByRole('option', { name, exact: true }).click()
    : form.getByTestId('signal-name').fill(name));
  await form.getByRole('textbox').last().fill(data);
  // Leaving the editor lays the JSON out, which moves the button.
  await form.getByText('Encoding').click();
  await form.getByRole('button', { name: 'Submit' }).click();
  await page.getByText('Workflow signaled.').waitFor();
}

describeInBrowser('the Temporal UI', () => {
  let browser;
  let page;
  beforeAll(async () => {
    browser = await launchBrowser();
    page = await browser.newPage({ viewport: { width: 1300, height: 1300 } });
  });
  afterAll(() => browser?.close());

  async function open(client, run, tab) {
    const { runId } = await client.workflow.getHandle(run.id).describe();
    await page.goto(`${run.url}/${runId}/${tab}`);
  }

  test("tells a run's story, and users' text stays text", async () => {
    const question = 'Is **this** <b>safe</b> ![x](x.png) with --force, a@b.example?';
    const { start, client } = await startAgent([
      call('grep', { pattern: 'dispatch', path: 'src' }),
      call('read_file', { path: 'a_b.ts' }),
      call('hash', { text: '*a*' }),
      'Done.',
    ]);
    const run = await start({ question, approve: ['hash'] });
    await until(async () => (await run.status()).status === 'waiting');

    await open(client, run, 'timeline');
    await shows(page, 'approve or deny "3.1": hash "*a*"');
    await shows(page, 'grep • "dispatch" in src');
    // An open run's timeline never stands still, which a plain click would wait for.
    await page.getByText('read_file • a_b.ts').dispatchEvent('click');
    await shows(page, 'Activity Task Failed');
    await shows(page, 'does not exist');

    await open(client, run, 'user-metadata');
    // Once each as the summary, the details and the current details.
    await until(async () => (await textOf(page)).split(question).length === 4);
    const details = await textOf(page);
    expect(details).toMatch(/waiting: hash .\*a\*. waits for approval\..*3 of 50 steps .* of \$2\.00/s);
    await sendSignal(page, 'approve', /Send approve with (\S+),/.exec(details)[1], { isListed: true });
    expect(await run.result()).toMatchObject({ status: 'done' });
  });

  test('with no worker, a waiting run can be found, and the examples on its page work', async () => {
    const { start, client, taskQueue, stopWorker, startWorker } = await startAgent(({ depth, results, userText }) =>
      depth < 3 ? call('hash', { text: `${depth}` }) : `${results[0].text} ${userText}`,
    );
    const run = await start({ approve: ['hash'] });
    for (const id of ['1.1', '2.1', '3.1']) {
      await until(async () => (await run.status()).approvals[0]?.id === id);
      if (id !== '3.1') await run.approve(id);
    }
    await stopWorker();
    const unbegun = await start();

    const query = encodeURIComponent(`TaskQueue="${taskQueue}" AND DoggedStatus="waiting"`);
    await until(async () => (await client.workflow.count(decodeURIComponent(query))).count === 1);
    await page.goto(`${run.url.replace(/\/[^/]+$/, '')}?query=${query}`);
    await shows(page, run.id);
    expect(await textOf(page)).not.toContain(unbegun.id);
    await client.workflow.getHandle(unbegun.id).terminate();

    await open(client, run, 'user-metadata');
    await shows(page, 'Signals (More Actions');
    const guide = await textOf(page);
    await sendSignal(page, 'steer', /steer with (".*")/.exec(guide)[1]);
    await sendSignal(page, 'deny', /deny with (\{.*\})/.exec(guide)[1]);
    await startWorker();
    expect((await run.result()).rawAnswer).toMatch(/Reason: Too risky.*Look at the tests too/s);
  });
});
