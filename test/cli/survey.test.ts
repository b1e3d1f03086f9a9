import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { leases, readLease } from '../support/survey.js';
import { expectOneLine, newUser, uniqueId } from './support.js';

const LAW = ['--column', 'Law: Which law governs?', '--files', 'lease-*'];

test('estimate, try a sample, then add a column and write the grid', async () => {
  const files = { ...leases(4), 'more.csv': 'name,question,type\nRent,What is the monthly rent?,number\n' };
  const { root, model, dogged, json } = await newUser(readLease, { files });
  const id = uniqueId('leases');
  const [estimate, ...refused] = await Promise.all([
    json(['survey', ...LAW, '--estimate']),
    dogged(['survey', ...LAW, '--out', 'nowhere/grid.xlsx']),
    dogged(['survey', ...LAW.slice(0, -1), 'lease-000.txt', 'lease-001.txt']),
  ]);
  expect(estimate).toMatchObject({ items: 4, likelyUsd: expect.any(Number) });
  expectOneLine(refused[0], /Cannot write nowhere\/grid\.xlsx/);
  expectOneLine(refused[1], /--files takes one pattern/);
  expect(model.requests).toEqual([]);

  const sample = await dogged(['survey', ...LAW, '--sample', '2', '--no-review', '--id', id]);
  expect(sample.stdout).toContain('Of 4 items: 2 read whole, 2 not reached.');
  expect(sample.stderr).toContain(`extend ${id}`);
  expect(sample.stdout).toMatch(/\| lease-00\d\.txt \| \w+ \[1\]/);

  const report = await json(['extend', id, '--columns', 'more.csv', '--out', 'grid.csv']);
  expect(report.survey.rows.map(({ cells }) => cells.Rent.value)).toEqual([100, 101, 102, 103]);
  const [first] = parse(readFileSync(join(root, 'grid.csv')), { bom: true, columns: true });
  expect(first).toMatchObject({ Item: 'lease-000.txt', Law: 'Nevada', Rent: '100', 'Law: places': 'lease-000.txt:3' });
  expect(model.requests).toHaveLength(2 + 4);
}, 120_000);
