// The two designs that dogged is measured against.
import { proxyActivities } from '@temporalio/workflow';

const { nothing, decide, slice } = proxyActivities({ startToCloseTimeout: '1m' });

/** The least that any loop of activities can cost. Returns the time of each step. */
export async function floor(steps) {
  const times = [];
  for (let step = 0; step < steps; step++) {
    times.push(Date.now());
    await nothing();
    await nothing();
  }
  return times;
}

/** Passes the whole conversation to every model activity. */
export async function textbook(steps) {
  const messages = [];
  for (let step = 0; step < steps; step++) {
    const call = await decide(messages);
    messages.push(call, { role: 'user', content: await slice(call.n) });
  }
}
