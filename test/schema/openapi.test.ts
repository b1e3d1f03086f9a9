import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { readExecution } from '../../src/runs/history/reading.js';
import { RELEASES, readRecording } from '../compat/recordings.js';
import { clientOver, FOLDER, loadRecording } from '../replay/recordings.js';
import { API, described } from '../support/openapi.js';

test('every reference in the description leads to a schema', () => {
  const references = new Set(JSON.stringify(API).match(/(?<="\$ref":")[^"]+/g));
  const names = Object.keys(API.components.schemas);
  expect([...references].sort()).toEqual(names.map((name) => `#/components/schemas/${name}`).sort());
});

test.each(RELEASES)('the reports that %s made are as OpenAPI describes them', (release) => {
  const reports = Object.values(JSON.parse(readRecording(release, 'reports.json.gz')));
  expect(reports.length).toBeGreaterThan(10);
  for (const report of reports) described('Report', report);
});

test.each(readdirSync(FOLDER))('so are the results in %s', async (file) => {
  const runs = loadRecording(file.replace('.json.gz', '')).filter(({ state }) => state);
  expect(runs).not.toEqual([]);
  for (const { history, workflowId } of runs) {
    const { result } = await readExecution(clientOver(history), { workflowId });
    described('RunEvent', { type: 'end', result });
  }
});

test('a field that is not described fails the check, at any depth', () => {
  const { done } = JSON.parse(readRecording('0.2.0', 'reports.json.gz'));
  const citations = [{ ...done.citations[0], colour: 'red' }];
  expect(() => described('Report', { ...done, colour: 'red' })).toThrow(/colour/);
  expect(() => described('Report', { ...done, citations })).toThrow(/citations\/0.*colour/);
});
