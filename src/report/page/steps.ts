// The page is made to be sent on, so it has the calls, but not their results or the model's words about them.
import type { Step, StepCall } from '../../schema/report.js';
import { formatDuration, formatTokens, formatUsd } from '../../workflows/rules/format.js';
import { head, oneLine, plural } from '../../workflows/rules/text.js';
import { describeError, stepName } from '../steps.js';
import { type Html, html } from './html.js';

const STEPS_AT_EACH_END = 100;
const SUB_AGENT_STEPS_AT_EACH_END = 15;
const MAX_CALLS = 10;
const MAX_CALL_CHARS = 500;
const MAX_GIST_CHARS = 160;

/** The rows of a list, or those at its start and its end with a note of how many lie between. */
export function atBothEnds<Item>(items: Item[], count: number, noun: string, row: (item: Item) => Html, tag = 'p') {
  const leftOut = items.length - 2 * count;
  if (leftOut <= 0) return items.map(row);
  return [
    ...items.slice(0, count).map(row),
    html`<${tag} class="left-out">${plural(leftOut, noun)} not shown here. The JSON report lists them all.</${tag}>`,
    ...items.slice(-count).map(row),
  ];
}

/** The model calls, folded, each of which unfolds to its tool calls. */
export function renderSteps(timeline: Step[]): Html | undefined {
  if (!timeline.length) return undefined;
  const rows = atBothEnds(timeline, STEPS_AT_EACH_END, 'model call', details);
  return html`<details class="steps"><summary>Step by step <small>${plural(timeline.length, 'model call')}</small></summary>${rows}</details>`;
}

/** The model calls, one line each. */
export function renderStepList(timeline: Step[]): Html[] {
  const row = (step: Step) => html`<div class="step gist">${gist(step)}</div>`;
  return atBothEnds(timeline, SUB_AGENT_STEPS_AT_EACH_END, 'model call', row);
}

/** A step's cost here is all that it led to: its model call, its paid tools and its sub-agents. */
function gist(step: Step): Html {
  const { calls, usd } = step;
  const said = calls.slice(0, MAX_CALLS).map(callGist).join(', ');
  const cost = usd === undefined ? 0 : calls.reduce((sum, call) => sum + (call.usd ?? 0), usd);
  return html`<b>${stepName(step)}</b><span>${oneLine(said, MAX_GIST_CHARS)}</span>${cost > 0 && html`<small class="cost">${formatUsd(cost)}</small>`}`;
}

function details(step: Step): Html {
  const { calls, usd } = step;
  const facts = [
    `${formatTokens(step.inTokens)} tokens in`,
    `${formatTokens(step.outTokens)} out`,
    formatDuration(step.latencySeconds),
    usd && `${formatUsd(usd)} for the model`,
    `${formatUsd(step.usdTotal)} so far`,
  ];
  return html`<details class="step ${step.kind}">
<summary class="gist">${gist(step)}</summary>
<div><p class="small">${facts.filter(Boolean).join(' · ')}</p>
${calls.slice(0, MAX_CALLS).map(call)}
${calls.length > MAX_CALLS && html`<p class="small">${plural(calls.length - MAX_CALLS, 'more call')} not shown.</p>`}</div>
</details>`;
}

function callGist({ tool, args }: StepCall): string {
  const subject = Object.values(args ?? {}).find((value) => typeof value === 'string');
  return subject ? `${tool} ${subject}` : tool;
}

function call({ tool, args, result, usd }: StepCall): Html {
  const outcome = result
    ? result.isError && `${describeError(result).replace(/^./, (letter) => letter.toUpperCase())}.`
    : 'No result.';
  return html`<div class="call"><p>${usd ? html`<small class="cost">${formatUsd(usd)}</small>` : ''}<b>${oneLine(tool, MAX_GIST_CHARS)}</b> ${excerpt(JSON.stringify(args) ?? '', MAX_CALL_CHARS)} ${outcome && html`<small>${outcome}</small>`}</p></div>`;
}

export function excerpt(text: string, maxChars: number): Html {
  const start = head(text, maxChars);
  const rest = text.length - start.length;
  return html`${start}${rest > 0 && html`<small>… ${plural(rest, 'more character')}</small>`}`;
}
