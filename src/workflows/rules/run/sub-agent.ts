import { MAX_STEERING_BYTES } from '../../../schema/limits.js';
import type { Budget, RunResult } from '../../../schema/result.js';
import type { Seen } from '../../../schema/tool-output.js';
import { type Funds, tooSmall } from '../budget/ceilings.js';
import { fitOutput } from '../calls/observation.js';
import { pickProvenance } from '../calls/origin.js';
import { MAX_HANDED_BYTES, within } from '../calls/seen.js';
import type { Call } from '../conversation/messages.js';
import { describeBudget } from '../conversation/prompts.js';
import { jsonBytes, lastWithin, oneLine } from '../text.js';
import { DELEGATE, type ToolOutcome } from './protocol.js';
import { childSpan, newState, type RunState, type Setup } from './state.js';

export const MAX_SUB_AGENTS = 5;
const MAX_DEPTH = 2;
const QUOTE_AND_CONTEXT_BYTES = 36_000;
/** For a result of release 0.1, whose quotes have no context. */
const QUOTE_BYTES = 24_000;

export interface Share extends Funds {
  steps: number;
  ms: number | undefined;
}

function systemPrompt({ system, subAgents }: Setup, budget: Budget): string {
  return subAgents ? `${system.slice(0, subAgents.sharedChars)}\n${subAgents.brief} ${describeBudget(budget)}` : system;
}

export const budgetOf = (share: Share): Budget => ({
  steps: share.steps,
  tokens: Number.isFinite(share.tokens) ? share.tokens : null,
  usd: Number.isFinite(share.usd) ? share.usd : null,
  seconds: share.ms === undefined ? null : share.ms / 1000,
});

/** The first state of a sub-agent, or why there can be none. */
export function subAgentState(
  link: { id: string; key: string },
  parent: RunState,
  call: Call,
  share: Share,
): RunState | string {
  const { question } = (call.args ?? {}) as { question?: unknown };
  if (typeof question !== 'string' || question.trim() === '' || jsonBytes(question) > MAX_STEERING_BYTES) {
    return `bad arguments for ${DELEGATE}: question must be a text of at most ${MAX_STEERING_BYTES} bytes.`;
  }
  const depth = (parent.parent?.depth ?? 0) + 1;
  const { memory: _memory, review: _review, output: _output, trace, tools, ...setup } = parent.setup;
  const budget = budgetOf(share);
  const state = newState({
    question,
    startedAt: new Date().toISOString(),
    setup: {
      ...setup,
      system: systemPrompt(parent.setup, budget),
      tools: tools.filter((tool) => depth < MAX_DEPTH || tool.name !== DELEGATE),
      trace: childSpan(trace, call.id),
    },
    budget,
  });
  if (share.steps < 1 || tooSmall(state))
    return 'not run: too little budget is left for a sub-agent. Do the work yourself.';
  return { ...state, parent: { ...link, call: call.id, depth } };
}

/** The answer with each footnote's words in its place, since the parent can cite only what it can see. */
function withQuotesShown({ answer, citations }: RunResult): string {
  const footnotes = citations
    .flatMap(({ markers = [], ...citation }) => markers.map((marker) => ({ ...marker, ...citation })))
    .filter(({ quoteFrom, verified }) => verified && quoteFrom === undefined)
    .sort((one, other) => one.from - other.from);
  const text = answer ?? '';
  const pieces = footnotes.map(
    ({ from, quote, location }, index) =>
      `${text.slice(footnotes[index - 1]?.to ?? 0, from)}[${location}: “${oneLine(quote, Infinity)}”]`,
  );
  return pieces.join('') + text.slice(footnotes.at(-1)?.to ?? 0);
}

export const surveyOrigin = (id: string) => ({ kind: 'tool', call: `survey ${id}`, survey: id }) as const;

/** A sub-agent's result as its parent's observation. */
export function subAgentOutcome(result: RunResult, maxChars: number, seen?: Seen): ToolOutcome {
  const quotes = result.citations.flatMap(({ verified, quote, location, context, ...rest }) =>
    verified && location ? { quote, location, context, ...pickProvenance(rest) } : [],
  );
  const room = result.statements ? QUOTE_AND_CONTEXT_BYTES : QUOTE_BYTES;
  const note = result.status === 'done' ? undefined : `The sub-agent ended as ${result.status}, so this is partial.`;
  const origin = result.survey
    ? surveyOrigin(result.id)
    : ({ kind: 'quotes', quotes: lastWithin(quotes.reverse(), room).reverse() } as const);
  const output = fitOutput({ text: withQuotesShown(result), note, origin }, maxChars);
  return seen ? { ...output, seen: within(seen, MAX_HANDED_BYTES) } : output;
}

export const lostSubAgent = (id: string) =>
  `The history of sub-agent ${id} is gone, so its findings are missing and it is charged its whole share.`;
