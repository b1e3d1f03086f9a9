import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { describeInBrowser } from '../../support/browser.js';
import { LAW, leases, readLease } from '../../support/survey.js';
import { pathOf, useServers } from '../support.js';
import { useBrowser } from './support.js';

const serve = useServers();
const script = (turn) => (turn.kind === 'review' ? '1: supported\n2: supported' : readLease(turn));
const serveLeases = () => serve(script, {}, { files: leases(6) });

test('the API estimates a survey, starts it once however often it is asked, and pages its rows', async () => {
  const { get, post, open, dogged, model } = await serveLeases();
  const input = { columns: [LAW], review: false };
  expect((await post('/api/surveys/estimate', input)).body).toMatchObject({ items: 6 });
  expect((await post('/api/surveys', { columns: [] })).status).toBe(400);
  expect((await post('/api/surveys', { ...input, files: '*.pdf' })).body.error.message).toMatch(/No file .* matches/);
  const request = { method: 'POST', body: JSON.stringify(input), headers: { 'idempotency-key': `${Math.random()}` } };
  const [run, again] = await Promise.all([1, 2].map(async () => (await open('/api/surveys', request)).json()));
  expect(again.id).toBe(run.id);
  await dogged.get(run.id).result();
  expect(model.requests).toHaveLength(6);
  const { body } = await get(`${pathOf(run)}/rows?where=Law:ohio&descending&limit=1`);
  expect(body).toMatchObject({ total: 2, rows: [{ item: 'lease-004.txt' }], checks: { quoted: 6 } });
  expect((await get(`${pathOf(run)}/report`)).body.survey.rows).toHaveLength(6);
});

describeInBrowser('a survey in the console', () => {
  const visit = useBrowser();

  test('define, estimate, start, filter, open a cell, extend and download, with reloads between', async () => {
    const { server } = await serveLeases();
    const { page, button, link, sees } = await visit(`${server.link}&ask`);
    const items = () => page.locator('.grid tbody th').allTextContents();
    await link('start a survey').click();
    await page.getByLabel('Name').fill('Law');
    await page.getByLabel('Question').fill('Which law governs?');
    await page.reload();
    await button('Estimate').click();
    await sees('6 items');
    await button('Start survey').dblclick();
    await sees('Of 6 items: 6 read whole.');

    await page.getByLabel('Filter Law').fill('tex');
    await button('Item ↑').click();
    await sees('2 matching rows');
    await page.locator('.grid tbody tr:first-child', { hasText: 'lease-005.txt' }).getByRole('button').click();
    await page.reload();
    await page.locator('dialog mark', { hasText: 'The laws of Texas govern' }).first().waitFor();
    await sees('2 matching rows');
    expect(await items()).toEqual(['lease-005.txt', 'lease-002.txt']);
    await page.keyboard.press('Escape');

    await button('Extend').click();
    await page.getByLabel('Name').fill('Rent');
    await page.getByLabel('Answer').selectOption('number');
    await button('Go on').click();
    await sees('12 quoted');
    await page.getByText('Download', { exact: true }).click();
    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('.csv').click()]);
    expect(readFileSync(await download.path(), 'utf8')).toContain('lease-005.txt,Texas,105,read');
  }, 120_000);
});
