// Orders to an open run. Temporal keeps each until a worker takes it.

import type { RunHandle } from '../../runs/run-handle.js';
import type { PendingApproval } from '../../schema/result.js';
import { describeCall } from '../../workflows/rules/conversation/messages.js';
import type { ClientFlags } from '../flags.js';
import { readArgument } from '../input.js';
import { clientCommand, unservedAdvice } from '../queues.js';
import { openRun, type Settings } from '../settings.js';
import { printResult, say } from '../terminal/output.js';

interface Receipt {
  line: string;
  call?: PendingApproval;
}

type Give = (run: RunHandle, settings: Settings) => Promise<Receipt>;

async function control(name: string, id: string, flags: ClientFlags, give: Give): Promise<void> {
  const { run, settings, dogged } = await openRun(id, flags);
  const { line, call } = await give(run, settings);
  printResult(flags, { id, sent: name, call }, line);
  if (name === 'pause') return;
  const status = await run.status();
  // The order may have ended the run, and with it the worker that was being looked for.
  if ((await dogged.get(id).describe()).status.name !== 'RUNNING') return;
  if (status.served === false) say(`It takes effect once a worker is up. ${unservedAdvice(settings, status)}`);
  else if (status.status === 'paused') say(`The run is paused. \`${clientCommand(settings, 'resume', id)}\` goes on.`);
}

export function steer(id: string, text: string, flags: ClientFlags): Promise<void> {
  return control('steer', id, flags, async (run) => {
    await run.steer(await readArgument(text));
    return { line: `Stored. The model of ${id} gets it before its next turn.` };
  });
}

export function order(name: 'pause' | 'wrap-up' | 'cancel', id: string, flags: ClientFlags): Promise<void> {
  return control(name, id, flags, async (run, settings) => {
    const command = (verb: string) => `\`${clientCommand(settings, verb, id)}\``;
    await run[name === 'wrap-up' ? 'wrapUp' : name]();
    const lines = {
      pause: `Paused. Calls in flight will finish. ${command('resume')} goes on.`,
      'wrap-up': `Wrapping up. ${command('follow')} waits for the report.`,
      cancel: `Cancelling. ${command('report')} will show what was gathered.`,
    };
    return { line: lines[name] };
  });
}

function receipt(verb: string, call: PendingApproval): Receipt {
  return { line: `${verb} ${call.id}: ${describeCall(call.tool, call.args, 200)}`, call };
}

export function approve(
  id: string,
  call: string | undefined,
  flags: ClientFlags & { always?: boolean },
): Promise<void> {
  return control('approve', id, flags, async (run) => {
    const approved = await run.approve(call, { always: flags.always });
    return receipt(
      flags.always ? `Allowed ${approved.always} for the rest of the run, and approved` : 'Approved',
      approved,
    );
  });
}

export function deny(id: string, call: string | undefined, flags: ClientFlags & { reason?: string }): Promise<void> {
  return control('deny', id, flags, async (run) => receipt('Denied', await run.deny(call, flags.reason)));
}
