import { expect, test } from '@jest/globals';
import { call, until, useAgents } from '../support/agent.js';
import { describeInBrowser, launchBrowser } from '../support/browser.js';

const startAgent = useAgents();

/** The UI shows Markdown in frames of its own. */
async function textOf(page) {
  const texts = await Promise.all(page.frames().map((frame) => frame.innerText('body').catch(() => '')));
  return texts.join('\n');
}

describeInBrowser('the Temporal UI', () => {
  test("tells a run's story, and users' text stays text", async () => {
    const question = 'Is **this** <b>safe</b> ![x](x.png)?';
    const { start, client } = await startAgent([
      call('grep', { pattern: 'dispatch', path: 'src' }),
      call('read_file', { path: 'a_b.ts' }),
      call('hash', { text: '*a*' }),
    ]);
    const run = await start({ question, approve: ['hash'] });
    await until(async () => (await run.status()).status === 'waiting');
    const { runId } = await client.workflow.getHandle(run.id).describe();

    const browser = await launchBrowser();
    try {
      const page = await browser.newPage();
      await page.goto(run.url);
      await until(async () => (await textOf(page)).includes('step 3'));
      expect(await textOf(page)).toMatch(/grep .dispatch. in src/);
      expect(await textOf(page)).toContain('read_file a_b.ts');

      await page.goto(`${run.url}/${runId}/user-metadata`);
      // Once each as the summary, the details and the current details.
      await until(async () => (await textOf(page)).split(question).length === 4);
      expect(await textOf(page)).toMatch(/waiting: hash .\*a\*. waits for approval\.\s+3 of 50 steps .* of \$2\.00/);
    } finally {
      await browser.close();
    }
  });
});
