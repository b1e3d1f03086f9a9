import { NO_SPEND, priced, promptTokens, type Spend, type Usage } from '../workflows/rules/budget/ledger.js';
import { utf8Bytes } from '../workflows/rules/text.js';
import type { Completion, Prompt, StreamOptions, UsageReport } from './provider.js';

/** No server's window is smaller, so a lower count is not a cut. */
const SMALLEST_WINDOW = 1000;

/** The texts that any model must read: not thinking, which a server may leave out. */
function textsOf({ system = '', messages }: Prompt): string[] {
  if (typeof messages === 'string') return [messages];
  const blocks = messages.flatMap(({ content }) => content);
  return [
    system,
    ...blocks.flatMap((block) =>
      block.type === 'text' ? block.text : block.type === 'tool_result' ? block.content : [],
    ),
  ];
}

export const READ_IN_PART = 'The server read only part of what was sent';

/** A word is at least a token, so a server that counted fewer tokens than there are words has dropped some. */
function dropNotice(prompt: Prompt, counted: number): string | undefined {
  if (!prompt.model.provider || counted < SMALLEST_WINDOW) return undefined;
  const words = textsOf(prompt).reduce((sum, text) => sum + (text.match(/\S{3,}/g)?.length ?? 0), 0);
  if (counted >= words) return undefined;
  return (
    `${READ_IN_PART} to ${prompt.model.id}, so its context is probably smaller than the ` +
    `${prompt.model.window} tokens that the run expects. Raise it (for Ollama, with OLLAMA_CONTEXT_LENGTH), or lower \`contextWindow\`.`
  );
}

/** No tokenizer packs text this tightly, so a count below it is a placeholder. */
const MOST_CHARS_PER_TOKEN = 100;
/** What the API may add around the blocks of a reply. */
const REPLY_OVERHEAD_TOKENS = 64;
/** Several times the speed of the fastest Claude. It bounds thinking that a stream does not show. */
const MOST_TOKENS_PER_MS = 1;
/** A request allows one, and a few more can be refused and still counted. */
const MOST_SEARCHES = 10;
const ROUNDING_USD = 1e-9;

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && Number(value) >= 0;

/** Prices one request from what its stream shows. What is not reported credibly is taken at the most that it can be. */
export class Meter {
  private readonly startedAt = Date.now();
  private readonly leastInput: number;
  private report?: UsageReport;
  private input?: Omit<Usage, 'output'>;
  private written = { bytes: 0, textChars: 0, blocks: false, thinking: false };

  /** `worst` is the most that the request can cost, as known before it is sent. */
  constructor(
    private readonly prompt: Prompt,
    private readonly worst: Spend,
  ) {
    this.leastInput = Math.max(
      1,
      textsOf(prompt).reduce((chars, text) => chars + text.length, 0) / MOST_CHARS_PER_TOKEN,
    );
  }

  get hasBegun(): boolean {
    return this.report !== undefined;
  }

  /** Only Anthropic's stream shows that a model has thought. */
  private get mayThinkUnseen(): boolean {
    return this.prompt.model.provider !== undefined;
  }

  noteUsage(report: UsageReport): void {
    this.report = report;
    // A search reads more after the reply has begun.
    if (this.prompt.search && !report.final) return;
    const counts = [report.input, report.cacheWrite ?? 0, report.cacheRead ?? 0];
    if (!counts.every(isCount)) return;
    const [input = 0, cacheWrite = 0, cacheRead = 0] = counts;
    const total = input + cacheWrite + cacheRead;
    // A gateway may add to the prompt, so a count above our own bound can still be true.
    const most = promptTokens(this.worst) + this.prompt.model.window;
    if (total >= this.leastInput && total <= most) this.input = { input, cacheWrite, cacheRead };
  }

  noteOutput(...[kind, delta]: Parameters<StreamOptions['onOutput']>): void {
    this.written.blocks = true;
    this.written.bytes += utf8Bytes(delta);
    if (kind === 'text') this.written.textChars += delta.length;
    if (kind === 'thinking') this.written.thinking = true;
  }

  /** The most that the request can cost if nothing more is heard: a stream that nobody reads still runs to its end. */
  bound(): Spend {
    return this.input ? this.price(this.worst.output) : this.worst;
  }

  /** An error event ends the work, so only what came before it can be billed. */
  afterError(): Spend {
    if (!this.hasBegun) return NO_SPEND;
    if ((this.prompt.search && this.written.blocks) || this.mayThinkUnseen) return this.bound();
    const hidden = this.written.thinking ? Math.max(0, Date.now() - this.startedAt) * MOST_TOKENS_PER_MS : 0;
    return this.price(this.visibleOutput() + hidden);
  }

  afterReply({ stopReason, unbilled }: Completion): { spend: Spend; notice?: string } {
    if (unbilled) return { spend: NO_SPEND };
    const isAllVisible =
      !this.written.thinking && !this.mayThinkUnseen && !this.prompt.search && stopReason !== 'max_tokens';
    const spend = this.price(isAllVisible ? this.visibleOutput() : this.worst.output);
    if (this.input && this.reportedOutput() !== undefined)
      return { spend, notice: dropNotice(this.prompt, promptTokens(spend)) };
    const notice =
      `The API reported missing or impossible token counts for ${this.prompt.model.id}, ` +
      'so those calls are counted at the most that they can have cost.';
    return { spend, notice };
  }

  /** No token is shorter than a byte. */
  private visibleOutput(): number {
    return this.written.blocks ? this.written.bytes + REPLY_OVERHEAD_TOKENS : 1;
  }

  private reportedOutput(): number | undefined {
    const output = this.report?.final ? this.report.output : undefined;
    const least = Math.max(this.written.bytes > 0 ? 1 : 0, this.written.textChars / MOST_CHARS_PER_TOKEN);
    const most = this.worst.output + this.prompt.model.maxOutput;
    return isCount(output) && output >= least && output <= most ? output : undefined;
  }

  /** Uses the counts that are credible, and bounds for the rest. */
  private price(outputBound: number): Spend {
    const { input, cacheWrite, cacheRead } = this.input ?? this.worst;
    const output = this.reportedOutput();
    const isMeasured = this.input !== undefined && output !== undefined;
    const reportedSearches = this.report?.searches ?? (isMeasured ? 0 : undefined);
    const searches = this.prompt.search
      ? isCount(reportedSearches) && reportedSearches <= MOST_SEARCHES
        ? reportedSearches
        : 1
      : 0;
    const usage = { input, cacheWrite, cacheRead, output: output ?? Math.min(outputBound, this.worst.output) };
    const spend = priced(this.prompt.model, usage, { searches, usInference: !this.input || this.report?.regional });
    if (isMeasured) return spend;
    // An estimate can be exact, and rounding must not then take it below the bill.
    const usd = spend.usd > 0 && spend.usd < this.worst.usd ? spend.usd + ROUNDING_USD : spend.usd;
    return { ...spend, usd, estimatedUsd: usd };
  }
}
