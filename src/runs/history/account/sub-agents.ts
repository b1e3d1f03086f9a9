import pLimit from 'p-limit';
import type { Inheritance, Report, StepCall, SubAgentReport } from '../../../schema/report.js';
import { subAgentId } from '../../../workflows/rules/run/protocol.js';
import { unlessNotFound } from '../events.js';
import type { Account } from './index.js';

const READ_AT_ONCE = 4;
/** The results of a call that started nothing. */
const NOT_STARTED = /^error: (?:not run|bad arguments|there is no tool)/;

function runOf(report: Report): SubAgentReport['run'] {
  const { status, reason, detail, steps, tokens, usd, estimatedUsd, seconds, cacheShare, timeline } = report;
  return { status, reason, detail, steps, tokens, usd, estimatedUsd, seconds, cacheShare, timeline };
}

/** The sub-agents that a run's steps started. What each cost goes on its call, and what it read into the account. */
export async function readSubAgents(
  parentId: string,
  { timeline, sources, links, queries, childTools }: Account,
  readReport: (id: string) => Promise<Report>,
): Promise<SubAgentReport[]> {
  const started = ({ tool, result }: StepCall) => childTools.includes(tool) && !NOT_STARTED.test(result?.text ?? '');
  const calls = timeline.flatMap((step) => (step.kind === 'step' ? step.calls.filter(started) : []));
  const limit = pLimit(READ_AT_ONCE);
  const read = (call: StepCall) => limit(() => readReport(subAgentId(parentId, call.id)).catch(unlessNotFound));
  const reports = await Promise.all(calls.map(read));
  return calls.flatMap((call, index) => {
    const report = reports[index];
    const asked = {
      id: subAgentId(parentId, call.id),
      call: call.id,
      question: String(report?.survey ? report.question : (Object(call.args).question ?? call.tool)),
    };
    // With neither a history nor a result, it has yet to start.
    if (!report) return call.result ? { ...asked, run: null, subAgents: [] } : [];
    call.usd = report.usd;
    links.add(report.links);
    sources.addReport(report);
    queries.addReport(report);
    return { ...asked, run: runOf(report), subAgents: report.subAgents ?? [] };
  });
}

/** The sub-agents that worked before a fork. What they read and cost is in its inheritance already. */
export function readInheritedSubAgents(
  inherited: Inheritance['subAgents'],
  readReport: (id: string) => Promise<Report>,
): Promise<SubAgentReport[]> {
  const limit = pLimit(READ_AT_ONCE);
  return Promise.all(
    inherited.map(async (asked) => {
      const report = await limit(() => readReport(asked.id).catch(unlessNotFound));
      return { ...asked, run: report ? runOf(report) : null, subAgents: report?.subAgents ?? [] };
    }),
  );
}
