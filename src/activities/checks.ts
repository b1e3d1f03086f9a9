import { parseOutput } from '../evidence/output-schema.js';
import { measureCoverage } from '../tools/files/coverage.js';
import type { Root } from '../tools/files/root.js';
import { sourcesOf } from '../workflows/rules/conversation/conversation.js';
import type { AnswerCheck, CheckContext, SummaryCheck } from '../workflows/rules/run/protocol.js';
import { withHeartbeat } from './heartbeat.js';
import type { PrefixCache } from './prefix-cache.js';
import { wasReset } from './resets.js';

/** Judgement that keeps improving. Its results are recorded, so a change to it never alters a replay. */
export function checkActivities(prefixes: PrefixCache, root: Root) {
  async function load({ from, hash, sources, evidence, asked }: CheckContext, signal: AbortSignal) {
    const conversation = await prefixes.resolve({ from, hash, added: [] }, signal);
    const material = { sources: [...sourcesOf(conversation), ...sources], evidence, asked };
    return { material, ...(await import('../evidence/run-checks.js')) };
  }

  return {
    'dogged.checkAnswer': (request: AnswerCheck & CheckContext) =>
      withHeartbeat(async ({ signal }) => {
        const { material, runAnswerCheck, openedFiles } = await load(request, signal);
        const coverage = request.seen && (await measureCoverage(root, request.seen, openedFiles(material), signal));
        return {
          ...runAnswerCheck(request, material),
          ...(coverage && { coverage }),
          ...(wasReset(request) && { wasReset: true as const }),
        };
      }),

    'dogged.checkSummary': (request: SummaryCheck & CheckContext) =>
      withHeartbeat(async ({ signal }) => {
        const { material, runSummaryCheck } = await load(request, signal);
        return runSummaryCheck(request, material);
      }),

    'dogged.checkOutput': ({ schema, text }: { schema: Record<string, unknown>; text: string }) =>
      withHeartbeat(() => parseOutput(schema, text)),
  };
}
