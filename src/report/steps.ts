import { formatDuration, formatTokens, formatUsd } from '../core/format.js';
import type { Step, StepCall } from '../core/run/report.js';
import { head, oneLine, plural } from '../core/text.js';
import { stepName } from './chart.js';
import { type Html, html } from './html.js';

const SHOWN_AT_EACH_END = 100;
const MAX_CALLS = 10;
const MAX_TEXT_CHARS = 1_500;
const MAX_CALL_CHARS = 500;
const MAX_GIST_CHARS = 160;

/** The model calls, folded. A long run shows its start and its end. */
export function renderSteps(timeline: Step[]): Html | undefined {
  if (!timeline.length) return undefined;
  const leftOut = timeline.length - 2 * SHOWN_AT_EACH_END;
  const rows =
    leftOut > 0
      ? [
          timeline.slice(0, SHOWN_AT_EACH_END).map(row),
          html`<p class="left-out">${plural(leftOut, 'model call')} not shown here. The JSON report lists them all.</p>`,
          timeline.slice(-SHOWN_AT_EACH_END).map(row),
        ]
      : timeline.map(row);
  return html`<details class="steps"><summary>Step by step <small>${plural(timeline.length, 'model call')}</small></summary>${rows}</details>`;
}

function row(step: Step): Html {
  const { calls, thinking, text } = step;
  const gist = calls.length ? calls.slice(0, MAX_CALLS).map(callGist).join(', ') : text.replace(/<\/?cite[^<>]*>/g, '');
  return html`<details class="step ${step.kind}">
<summary><b>${stepName(step)}</b><span>${oneLine(gist, MAX_GIST_CHARS)}</span></summary>
<div><p class="small">${formatTokens(step.inTokens)} tokens in · ${formatTokens(step.outTokens)} out · ${formatDuration(step.latencySeconds)} · ${formatUsd(step.usdTotal)} so far</p>
${thinking && html`<p class="thinking">${excerpt(thinking, MAX_TEXT_CHARS)}</p>`}
${text && html`<p class="said">${excerpt(text, MAX_TEXT_CHARS)}</p>`}
${calls.slice(0, MAX_CALLS).map(call)}
${calls.length > MAX_CALLS && html`<p class="small">${plural(calls.length - MAX_CALLS, 'more call')} not shown.</p>`}</div>
</details>`;
}

function callGist({ tool, args }: StepCall): string {
  const subject = Object.values(args ?? {}).find((value) => typeof value === 'string');
  return subject ? `${tool} ${subject}` : tool;
}

function call({ tool, args, result }: StepCall): Html {
  return html`<div class="call${result?.isError && ' error'}"><p><b>${oneLine(tool, MAX_GIST_CHARS)}</b> ${excerpt(JSON.stringify(args) ?? '', MAX_CALL_CHARS)}</p>
<pre>${result ? excerpt(result.text, MAX_CALL_CHARS) : html`<small>No result.</small>`}</pre></div>`;
}

function excerpt(text: string, maxChars: number): Html {
  const start = head(text, maxChars);
  const rest = text.length - start.length;
  return html`${start}${rest > 0 && html`<small>… ${plural(rest, 'more character')}</small>`}`;
}
