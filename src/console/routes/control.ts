// The routes that start runs and give them orders.
import { DEMO_QUEUE_PREFIX } from '../../platform/home.js';
import type { Dogged } from '../../runs/dogged.js';
import { idFor } from '../../runs/launch.js';
import type { RunHandle } from '../../runs/run-handle.js';
import { DoggedError } from '../../schema/errors.js';
import type { ExtendOptions } from '../../schema/options.js';
import type { PendingApproval } from '../../schema/result.js';
import type { Demo } from '../demo.js';
import { type Host, planRun, withDefaults } from '../host.js';
import type { Handlers } from './route.js';

const started = ({ id, url }: RunHandle) => ({ id, url });

async function receipt(id: string, sent: string, order: Promise<PendingApproval> | Promise<void>) {
  return { id, sent, call: (await order) || undefined };
}

export function controlRoutes(dogged: Dogged, host: Host, demo: Demo) {
  /** No worker will serve the demo's queue again. Another model takes the prices that the host was given. */
  async function toRevive<Options extends ExtendOptions>(id: string, options: Options): Promise<Options> {
    if ((await dogged.get(id).describe()).taskQueue.startsWith(DEMO_QUEUE_PREFIX)) {
      throw new DoggedError('wrong_state', `Run "${id}" is the demo's, and cannot go on. Ask your own question.`);
    }
    return options.model === undefined ? options : { prices: host.offer?.prices, ...options };
  }

  return {
    async 'POST /api/runs'({ body, key }) {
      const input = withDefaults(host, body);
      planRun(host, input);
      return started(await dogged.start({ ...input, id: input.id ?? idFor(dogged.temporal, input.question, key) }));
    },
    'POST /api/demo': async () => started(dogged.get(await demo.start())),
    'POST /api/runs/:id/steer': ({ id, body, key }) => receipt(id, 'steer', dogged.get(id).steer(body.text, { key })),
    'POST /api/runs/:id/pause': ({ id }) => receipt(id, 'pause', dogged.get(id).pause()),
    'POST /api/runs/:id/resume': ({ id }) => receipt(id, 'resume', dogged.get(id).resume()),
    'POST /api/runs/:id/wrap-up': ({ id }) => receipt(id, 'wrap-up', dogged.get(id).wrapUp()),
    'POST /api/runs/:id/cancel': ({ id }) => receipt(id, 'cancel', dogged.get(id).cancel()),
    'POST /api/runs/:id/approve': ({ id, body }) => receipt(id, 'approve', dogged.get(id).approve(body.call, body)),
    'POST /api/runs/:id/deny': ({ id, body }) => receipt(id, 'deny', dogged.get(id).deny(body.call, body.reason)),
    'POST /api/runs/:id/extend': async ({ id, body, key }) =>
      receipt(id, 'extend', dogged.get(id).extend(await toRevive(id, body), { key })),
    'POST /api/runs/:id/fork': async ({ id, body, key }) =>
      started(await dogged.get(id).fork(await toRevive(id, body), { key })),
  } satisfies Partial<Handlers>;
}
