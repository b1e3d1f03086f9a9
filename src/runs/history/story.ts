import type { RunEvent, Step, StepCall } from '../../schema/report.js';
import type { Budget } from '../../schema/result.js';
import { book, promptTokens, totalsOf } from '../../workflows/rules/budget/ledger.js';
import { showOutcome } from '../../workflows/rules/calls/observation.js';
import { type Block, callsOf, textOf, thinkingOf } from '../../workflows/rules/conversation/messages.js';
import { SPLICED } from '../../workflows/rules/conversation/prompts.js';
import { SurveyTeller } from '../surveys/fold.js';
import type { Entry } from './journal.js';

type Of<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

/** Tells journal entries as steps and observations. A step's calls gain their results as later entries come. */
export class Story {
  private budget: Budget | undefined;
  /** The last step's calls, by the API's id. */
  private calls: { useId: string; call: StepCall }[] = [];

  private readonly survey = new SurveyTeller();

  *tell(entry: Entry): Generator<RunEvent> {
    yield* this.survey.tell(entry);
    if (entry.type === 'state') this.budget = entry.state.budget;
    if (entry.type === 'model') yield* this.ofModel(entry);
    if (entry.type === 'tool') yield* this.ofTool(entry);
    if (entry.type === 'checkpoint') {
      const told = entry.checkpoint.added.flatMap(({ role, content }) => (role === 'user' ? content : []));
      for (const block of told) yield* this.ofBlock(block);
    }
  }

  /** The last step's call with this id. */
  call(id: string): StepCall | undefined {
    return this.calls.find(({ call }) => call.id === id)?.call;
  }

  private *ofModel({ at, request, outcome }: Of<'model'>): Generator<RunEvent> {
    if (outcome.kind === 'lost') yield { type: 'notice', text: outcome.detail };
    if (outcome.kind !== 'reply' || !this.budget) return;
    const ledger = { ...request.ledger, steps: request.ledger.steps + (request.kind === 'step' ? 1 : 0) };
    book(ledger, outcome.spend);
    const totals = totalsOf(ledger);
    const calls = callsOf(outcome.content, ledger.steps);
    this.calls = calls.map(({ useId, id, tool, args }) => ({ useId, call: { id, tool, args } }));
    const step: Step = {
      ts: new Date(at).toISOString(),
      step: ledger.steps,
      kind: request.kind,
      stopReason: outcome.stopReason,
      thinking: thinkingOf(outcome.content),
      text: textOf(outcome.content),
      calls: this.calls.map(({ call }) => call),
      inTokens: promptTokens(outcome.spend),
      outTokens: outcome.spend.output,
      usd: outcome.spend.usd,
      tokensTotal: totals.tokens,
      usdTotal: totals.usd,
      latencySeconds: outcome.spend.ms / 1000,
    };
    yield { type: 'step', step, budget: this.budget, totals };
  }

  private *ofTool({ call: id, outcome }: Of<'tool'>): Generator<RunEvent> {
    // Another attempt or an approval follows, so this is not the call's result.
    if ('lost' in outcome || 'needsApproval' in outcome) return;
    const call = this.call(id);
    if (call && outcome.spend?.usd) call.usd = outcome.spend.usd;
    yield* this.settle(call, showOutcome(outcome), 'error' in outcome);
  }

  private *ofBlock(block: Block): Generator<RunEvent> {
    if (block.type === 'tool_result') {
      // The workflow adds to an id that the server had used before.
      const match = this.calls.find(
        ({ useId }) => block.tool_use_id === useId || block.tool_use_id.startsWith(`${useId}_`),
      );
      this.calls = this.calls.filter((pending) => pending !== match);
      yield* this.settle(match?.call, block.content, block.is_error === true);
    }
    if (
      block.type === 'text' &&
      (block.meta === 'steering' || block.meta === 'notice') &&
      !block.text.startsWith(SPLICED)
    ) {
      yield { type: 'told', by: block.meta === 'steering' ? 'user' : 'run', text: block.text };
    }
  }

  /** A result is told once, when it is first known. What the model was finally given then takes its place. */
  private *settle(call: StepCall | undefined, text: string, isError: boolean): Generator<RunEvent> {
    if (!call) return;
    const told = call.result !== undefined;
    call.result = { text, isError };
    if (!told) yield { type: 'observation', call: { ...call, result: call.result } };
  }
}

/** Picks a run's notices out of its journal, each once, at the point where it was recorded. */
export class Notices {
  private readonly told = new Set<string>();

  newIn(entry: Entry): string[] {
    const holder = entry.type === 'state' ? entry.state : entry.type === 'checkpoint' ? entry.checkpoint : undefined;
    const fresh =
      (entry.type === 'ended' ? entry.result : holder)?.notices?.filter((notice) => !this.told.has(notice)) ?? [];
    for (const notice of fresh) this.told.add(notice);
    return fresh;
  }
}
