// `npm run record`: records the scenarios that have no file yet.
import { existsSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { readChain } from '../../src/runs/history/chain.js';
import { eventsOf } from '../../src/runs/history/events.js';
import { readExecution } from '../../src/runs/history/reading.js';
import { useAgents } from '../support/agent.js';
import { collect } from '../support/waiting.js';
import { fileOf, loadRecording, saveRecording } from './recordings.js';
import { SCENARIOS, WORKER } from './scenarios.js';

const startAgent = useAgents();

async function runsOf(client, workflowId) {
  const isRun = !/^dogged-(memory|notify)~|-shard-\d+$|-items-.*\d$/.test(workflowId);
  const record = async (link) => ({
    workflowId,
    history: { events: await collect(eventsOf(client, link)) },
    state: isRun ? (await readExecution(client, link)).state : undefined,
  });
  return Promise.all((isRun ? await readChain(client, workflowId) : [{ workflowId }]).map(record));
}

for (const [name, { script, options, survey, files, worker, play }] of Object.entries(SCENARIOS)) {
  (existsSync(fileOf(name)) ? test.skip : test)(name, async () => {
    const agent = await startAgent(script, { files, worker: { ...WORKER, ...(await worker?.()) } });
    const run = await (survey ? agent.dogged.survey({ id: name, ...survey }) : agent.start({ id: name, ...options }));
    const others = (await play?.(run, agent)) ?? [];
    await run.result();
    const runs = (await Promise.all([run.id, ...others].map((id) => runsOf(agent.client, id)))).flat();
    saveRecording(name, runs);
    expect(loadRecording(name)).toHaveLength(runs.length);
  });
}
