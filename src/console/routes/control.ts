// The routes that start runs and give them orders.
import { z } from 'zod';
import { DEMO_QUEUE_PREFIX } from '../../platform/home.js';
import type { Dogged } from '../../runs/dogged.js';
import { type RunHandle, reviveSchema, steeringSchema, stepSchema } from '../../runs/run-handle.js';
import type { ReviveOptions } from '../../runs/setup/extend-fork.js';
import { DoggedError } from '../../schema/errors.js';
import { inputSchema } from '../../schema/options.js';
import type { Demo } from '../demo.js';
import { type Host, planRun, withDefaults } from '../host.js';
import { REPLIES } from './replies.js';
import { type Route, route } from './route.js';

const ORDERS = [
  ['pause', 'pause', 'Let calls in flight finish, and start no more.'],
  ['resume', 'resume', 'End a pause, or make a parked run try again at once.'],
  ['wrap-up', 'wrapUp', 'Have the model report what it knows so far.'],
  ['cancel', 'cancel', 'Stop at once, with a report built without the model.'],
] as const;

const optionalText = z.string({ error: 'must be a text' }).optional();
const newId = optionalText.describe("The new run's id. Default: made from the question.");
const call = optionalText.describe('As in `3.1`. It can be left out when only one call waits.');

const started = ({ id, url }: RunHandle) => ({ id, url });

export function controlRoutes(dogged: Dogged, host: Host, demo: Demo): Route[] {
  /** No worker will serve the demo's queue again. Another model takes the prices that the host was given. */
  async function toRevive<Options extends ReviveOptions>(id: string, options: Options): Promise<Options> {
    if ((await dogged.get(id).describe()).taskQueue.startsWith(DEMO_QUEUE_PREFIX)) {
      throw new DoggedError('wrong_state', `Run "${id}" is the demo's, and cannot go on. Ask your own question.`);
    }
    return options.model === undefined ? options : { prices: host.offer?.prices, ...options };
  }

  return [
    route('POST /api/runs', {
      name: 'start',
      summary: 'Start a run. If the id is taken by a run of the same question, that run is returned.',
      body: inputSchema.extend({ id: newId }),
      reply: REPLIES.Started,
      status: 201,
      async handle({ body }) {
        const input = withDefaults(host, body);
        planRun(host, input);
        return started(await dogged.start(input));
      },
    }),
    route('POST /api/demo', {
      name: 'demo',
      summary: 'Start the run of `dogged demo`, which needs no key.',
      reply: REPLIES.Started,
      status: 201,
      handle: async () => started(dogged.get(await demo.start())),
    }),
    route('POST /api/runs/:id/steer', {
      name: 'steer',
      summary: 'Tell the model something before its next turn.',
      body: z.strictObject({ text: steeringSchema }),
      reply: REPLIES.Receipt,
      async handle({ id, body }) {
        await dogged.get(id).steer(body.text);
        return { id, sent: 'steer' };
      },
    }),
    ...ORDERS.map(([sent, name, summary]) =>
      route(`POST /api/runs/:id/${sent}`, {
        name,
        summary,
        reply: REPLIES.Receipt,
        async handle({ id }) {
          await dogged.get(id)[name]();
          return { id, sent };
        },
      }),
    ),
    route('POST /api/runs/:id/approve', {
      name: 'approve',
      summary: 'Let a waiting call run.',
      body: z.strictObject({
        call,
        always: z
          .boolean({ error: 'must be true or false' })
          .optional()
          .describe('Also allows that host, or searching, for the rest of the run.'),
      }),
      reply: REPLIES.Receipt,
      handle: async ({ id, body }) => ({ id, sent: 'approve', call: await dogged.get(id).approve(body.call, body) }),
    }),
    route('POST /api/runs/:id/deny', {
      name: 'deny',
      summary: 'Refuse a waiting call.',
      body: z.strictObject({
        call,
        reason: z.string({ error: 'must be a text' }).max(2000, 'is over the limit of 2,000 characters').optional(),
      }),
      reply: REPLIES.Receipt,
      handle: async ({ id, body }) => ({ id, sent: 'deny', call: await dogged.get(id).deny(body.call, body.reason) }),
    }),
    route('POST /api/runs/:id/extend', {
      name: 'extend',
      summary: "Continue a closed run, with a follow-up as `text`. Budgets add to the run's own.",
      body: reviveSchema,
      reply: REPLIES.Receipt,
      async handle({ id, body }) {
        await dogged.get(id).extend(await toRevive(id, body));
        return { id, sent: 'extend' };
      },
    }),
    route('POST /api/runs/:id/fork', {
      name: 'fork',
      summary: "Start a new run from the state after step `at`. Budgets replace the run's own.",
      body: reviveSchema.extend({ at: stepSchema, id: newId }),
      reply: REPLIES.Started,
      status: 201,
      handle: async ({ id, body }) => started(await dogged.get(id).fork(await toRevive(id, body))),
    }),
  ];
}
