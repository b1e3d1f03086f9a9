// How the answer came about: what it cost, who worked on it, and what the model was told.
import type { Report, SubAgentReport, ToldMessage } from '../../schema/report.js';
import { shellCommand } from '../next-steps.js';
import { allSubAgents, describeSpending, describeSubAgent, describeTotals, takeFirst } from '../usage.js';
import { percent, renderChart } from './chart.js';
import { type Html, html } from './html.js';
import { atBothEnds, excerpt, renderStepList, renderSteps } from './steps.js';

const MAX_SUB_AGENTS = 100;
const MESSAGES_AT_EACH_END = 25;
const MAX_TEXT_CHARS = 1500;

export function renderRun(report: Report): Html {
  const { timeline, told = [] } = report;
  return html`${totals(report)}${spending(report)}${renderChart(timeline)}${subAgents(report)}${messages(told)}${renderSteps(timeline)}`;
}

function totals(report: Report): Html {
  const figures = describeTotals(report).map(
    ({ label, value, limit, remark }) =>
      html`<div><dt>${label}</dt><dd>${value}${limit && html`<small>of ${limit}</small>`}${remark && html`<small>${remark}</small>`}</dd></div>`,
  );
  return html`<dl class="totals">${figures}</dl>`;
}

function spending(report: Report): Html | undefined {
  const parts = describeSpending(report);
  if (!parts) return undefined;
  const rows = parts.rows.map(
    ({ label, amount, share }) =>
      html`<tr><td>${label}</td><td><svg aria-hidden="true"><rect width="${percent(share)}" height="100%" rx="2"/></svg></td><td class="right">${amount}</td></tr>`,
  );
  return html`<h3>Where the money went</h3><table class="spending"><tbody>${rows}</tbody><tfoot><tr><td colspan="2">Total</td><td class="right">${parts.total}</td></tr></tfoot></table>`;
}

function subAgents(report: Report): Html | undefined {
  const { shown, more } = takeFirst(allSubAgents(report.subAgents), MAX_SUB_AGENTS);
  if (shown.length === 0) return undefined;
  return html`<h3>Sub-agents</h3><ul class="entries sub-agents">${shown.map(subAgent)}</ul>${more && html`<p class="left-out">${more}</p>`}`;
}

function subAgent(agent: SubAgentReport): Html {
  const { call, question, id, run } = agent;
  return html`<li class="${call.includes('/') && 'nested'}"><b>Call ${call}</b><div><p dir="auto">${excerpt(question, MAX_TEXT_CHARS)}</p>
<p class="small${run?.status !== 'done' && ' warn'}">${describeSubAgent(agent)}${run?.detail && ` · ${run.detail}`}</p>
${run && html`<p class="small" data-run="${id}">Its own report: <code>${shellCommand({ words: ['report', id] })}</code></p><details><summary>Its steps</summary>${renderStepList(run.timeline)}</details>`}</div></li>`;
}

function messages(told: ToldMessage[]): Html | undefined {
  if (told.length === 0) return undefined;
  const row = ({ step, by, text }: ToldMessage) =>
    html`<li><b>${by === 'user' ? 'The user' : 'The run'} <small>${step ? `after step ${step.toLocaleString('en-US')}` : 'at the start'}</small></b><p class="${by}" dir="auto">${excerpt(text, MAX_TEXT_CHARS)}</p></li>`;
  const rows = atBothEnds(told, MESSAGES_AT_EACH_END, 'message', row, 'li');
  return html`<h3>What the model was told</h3><ul class="entries told">${rows}</ul>`;
}
