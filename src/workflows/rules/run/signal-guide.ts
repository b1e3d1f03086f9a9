// What a run's page in the Temporal UI says about signals. Each example is JSON, as the UI's form takes it.
import { type Progress, SIGNALS } from './protocol.js';

const LISTED_APPROVALS = 10;
const STEERING = 'Look at the tests too';
const CALL = '3.1';

const json = (payload: unknown) => `\`${JSON.stringify(payload)}\``;
const denial = (call: string) => ({ call, reason: 'Too risky' });
const approval = (call: string) =>
  `\`${SIGNALS.approve}\` with ${json(call)}, or \`${SIGNALS.deny}\` with ${json(denial(call))}`;

/** Each signal with an example of its data, for the memo of a run that has no details. The UI needs no worker for it. */
export const SIGNAL_EXAMPLES = {
  [SIGNALS.steer]: STEERING,
  [SIGNALS.approve]: CALL,
  [SIGNALS.deny]: denial(CALL),
  [SIGNALS.pause]: null,
  [SIGNALS.resume]: null,
  [SIGNALS.wrapUp]: null,
  [SIGNALS.cancel]: null,
};

export const SIGNAL_GUIDE = [
  '**Signals** (More Actions, Send a Signal)',
  '',
  `- \`${SIGNALS.steer}\` with ${json(STEERING)} tells the model something.`,
  `- ${approval(CALL)}, decides a call that waits. The timeline shows its id.`,
  `- \`${SIGNALS.pause}\` holds the run, and \`${SIGNALS.resume}\` lets it go on.`,
  `- \`${SIGNALS.wrapUp}\` ends it with the model's report, and \`${SIGNALS.cancel}\` ends it at once.`,
].join('\n');

const SURVEY_SIGNAL_GUIDE = [
  '**Signals** (More Actions, Send a Signal)',
  '',
  `- \`${SIGNALS.pause}\` holds the survey, and \`${SIGNALS.resume}\` lets it go on.`,
  `- \`${SIGNALS.wrapUp}\` ends it after the calls in flight, and \`${SIGNALS.cancel}\` at once. Both keep the grid so far.`,
].join('\n');

export const signalGuide = (isSurvey: unknown) => (isSurvey ? SURVEY_SIGNAL_GUIDE : SIGNAL_GUIDE);

/** The signals that end a run's present wait. */
export function signalsAwaited({ status, reason, approvals = [], held = {} }: Progress): string {
  const lines = approvals.slice(0, LISTED_APPROVALS).map((call) => `- Send ${approval(call)}.`);
  if (approvals.length > LISTED_APPROVALS) lines.push(`- ${approvals.length - LISTED_APPROVALS} more calls wait.`);
  const lasting = approvals.find((call) => held[call]?.always);
  if (lasting)
    lines.push(`- \`${SIGNALS.approve}\` with ${json({ call: lasting, always: true })} allows later calls there too.`);
  if (status === 'paused') lines.push(`- Send \`${SIGNALS.resume}\`, with no data, to go on.`);
  const byItself = reason === 'lost_calls' ? '' : 'It tries again by itself. ';
  if (status === 'waiting' && approvals.length === 0)
    lines.push(`- ${byItself}Send \`${SIGNALS.resume}\`, with no data, to try now.`);
  return lines.join('\n');
}
