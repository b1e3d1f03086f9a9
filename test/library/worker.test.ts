import { pathToFileURL } from 'node:url';
import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, test } from '@jest/globals';
import { NativeConnection, Worker } from '@temporalio/worker';
import { z } from 'zod';
import { z as zod3 } from 'zod/v3';
import { createWorker, defineTool } from '../../src/worker.js';
import { useAgents } from '../support/agent.js';
import { call } from '../support/shop.js';
import { until } from '../support/waiting.js';
import { afterTest, fileAt, node, tool } from './support.js';

const startAgent = useAgents();

test('the client connects by itself, and loads no worker code and no Anthropic SDK', async () => {
  const { taskQueue } = await startAgent([call('list_dir', {}), 'From a service.']);
  const program = `
    import { createRequire, register } from 'node:module';
    register(${JSON.stringify(pathToFileURL(fileAt('project/log-modules.js')))});
    const { connect } = await import('dogged/client');
    const dogged = await connect({ taskQueue: process.argv[1] });
    for await (const event of await dogged.start('Why?')) if (event.type === 'end') console.log(event.result.answer);
    await dogged.close();
    console.log(Object.keys(createRequire(import.meta.url).cache).join('\\n'));`;
  const lines = (await node(['--input-type=module', '-e', program, taskQueue]).ended).stdout.split('\n');
  const matching = (pattern) => lines.filter((line) => pattern.test(line));

  expect(lines).toContain('From a service.');
  expect(matching(/dist\/runs\/history\/follow\.js|@temporalio\/client\/lib\/connection\.js/)).toHaveLength(2);
  expect(matching(/dist\/(worker|workflow(?!s\/rules\/)|activities|tools|documents|models\/(?!catalog))/)).toEqual([]);
  expect(matching(/@anthropic-ai|@opentelemetry|@modelcontextprotocol/)).toEqual([]);
  expect(matching(/@temporalio\/(worker|workflow|activity|core-bridge|testing)\//)).toEqual([]);
});

test("a user's own Anthropic client is used, and their Temporal client stays open", async () => {
  const { ask, model, startWorker, dogged, client } = await startAgent(['Through the gateway.'], { serve: false });
  const urls = [];
  const gateway = (url, init) => {
    urls.push(String(url));
    return fetch(String(url).replace('/gateway', ''), init);
  };
  await startWorker({
    anthropic: new Anthropic({ apiKey: model.apiKey, baseURL: `${model.url}/gateway`, fetch: gateway }),
  });
  const { id, answer } = await ask();
  expect(answer).toBe('Through the gateway.');
  expect(urls).toEqual([`${model.url}/gateway/v1/messages`]);
  await dogged.close();
  expect((await client.workflow.getHandle(id).describe()).type).toBe('research');
});

test("a worker takes the user's own tuner, and its history names the release", async () => {
  const tuner = { tunerOptions: { targetMemoryUsage: 0.99, targetCpuUsage: 1 } };
  const { ask, client } = await startAgent(['Tuned.'], { worker: { temporal: { tuner } } });
  const { id, answer } = await ask();
  expect(answer).toBe('Tuned.');
  expect(JSON.stringify(await client.workflow.getHandle(id).fetchHistory())).toMatch(/"buildId":"dogged@\d/);
});

test('a run is pinned to the deployment version of its worker', async () => {
  const { ask, client, taskQueue, startWorker } = await startAgent(['Pinned.'], { serve: false });
  const version = { deploymentName: taskQueue, buildId: 'build-7' };
  const workerDeploymentOptions = { version, useWorkerVersioning: true, defaultVersioningBehavior: 'PINNED' };
  await startWorker({ temporal: { workerDeploymentOptions } });
  await until(() =>
    client.workflowService.setWorkerDeploymentCurrentVersion({ namespace: 'default', ...version }).catch(() => false),
  );
  const { id, answer } = await ask();
  expect(answer).toBe('Pinned.');
  const { raw } = await client.workflow.getHandle(id).describe();
  expect(raw.workflowExecutionInfo.versioningInfo).toMatchObject({ behavior: 1, deploymentVersion: version });
});

describe("a user's workflow runs research as a child", () => {
  test('on the same worker', async () => {
    const activities = { publish: (text) => `Published: ${text}` };
    const worker = { temporal: { workflowsPath: fileAt('project/workflows.js'), activities } };
    const { client, taskQueue } = await startAgent([call('list_dir', {}), 'Found.'], { worker });
    const options = { taskQueue, workflowId: taskQueue, args: ['What is here?'] };
    expect(await client.workflow.execute('brief', options)).toBe('Published: Found.');
  });

  test('from a worker of their own, and the client can read the child', async () => {
    const { client, dogged, taskQueue } = await startAgent(['Found.']);
    const connection = await NativeConnection.connect({ address: process.env.TEST_TEMPORAL_ADDRESS });
    afterTest(() => connection.close());
    const own = `${taskQueue}-own`;
    const worker = await Worker.create({ connection, taskQueue: own, workflowsPath: fileAt('project/parent.js') });
    const options = { taskQueue: own, workflowId: own, args: [taskQueue, 'What is here?'] };
    const expected = { status: 'done', question: 'What is here?', answer: 'Found.' };
    expect(await worker.runUntil(client.workflow.execute('parent', options))).toMatchObject(expected);
    expect(await dogged.get(`${own}-child`).report()).toMatchObject(expected);
  });
});

describe('a bad set-up fails at the start', () => {
  const good = { name: 'look', description: 'Looks.', schema: z.object({}), run: () => '' };

  test.each([
    [{ name: 'two words' }, /name: use 1 to 64 letters/],
    [{ description: ' ' }, /description: say what/],
    [{ schema: { type: 'object' } }, /expected a zod 4 schema/],
    [{ schema: zod3.object({}) }, /expected a zod 4 schema/],
    [{ schema: z.string() }, /top level must be z.object/],
    [{ schema: z.object({ when: z.date() }) }, /Tool "look" is not valid: Date/],
    [{ run: undefined }, /run: expected a function/],
    [{ timeout: 5 }, /"timeout"/],
    [{ retry: { attempts: 0 } }, /retry.attempts/],
    [{ sideEffects: true, retry: { attempts: 2 } }, /cannot have a retry policy/],
  ])('definition %#', (change, message) => {
    expect(() => defineTool({ ...good, ...change })).toThrow(message);
  });

  const look = defineTool(good);
  test.each([
    [{ tools: [look, look] }, /"look" is taken/],
    [{ tools: [tool('think', good.run)] }, /"think" is taken/],
    [{ tools: [tool('delegate', good.run)] }, /"delegate" is taken/],
    [{ tools: [good] }, /Tool "look" was not made by defineTool/],
    [{ tools: [look, undefined] }, /tools\[1\] was not made by defineTool/],
    [{ tools: look }, /tools must be an array/],
    [{ tools: [look], temporal: { activities: { look: good.run } } }, /activity name "look" is taken/],
    [{ tool: [look] }, /no setting named tool\b/],
    [{ dataConverter: {} }, /no setting named dataConverter/],
    [{ anthropic: { apiKey: 'key' } }, /anthropic must be a client/],
  ])('options %#', async (options, message) => {
    process.env.TEMPORAL_ADDRESS = process.env.TEST_TEMPORAL_ADDRESS;
    await expect(createWorker(options)).rejects.toMatchObject({
      code: 'usage',
      message: expect.stringMatching(message),
    });
  });
});
