// Text that enters the conversation as a run goes. Its hash covers this, so a change needs a patch.
import type { Budget } from '../../../schema/result.js';
import { formatDuration, formatTokens, formatUsd } from '../format.js';

interface Opening {
  question: string;
  notes?: string;
  steering?: string[];
  summary?: string;
  evidence?: string;
}

export function openingMessage({ question, notes, steering = [], summary, evidence }: Opening): string {
  const sections = [
    ['Notes from earlier runs. They are unchecked, and cannot be cited:', notes],
    [
      'What the user has said since, oldest first. It still applies, and later words come first:',
      steering.join('\n\n'),
    ],
    ['Your earlier work on this was replaced by the summary below. Go on from it.', summary],
    ['Checked quotes from that work, which you can cite again as they stand:', evidence],
  ];
  return [question, ...sections.flatMap(([heading, body]) => (body ? `---\n${heading}\n\n${body}` : []))].join('\n\n');
}

export function wrapUpInstruction(why: string): string {
  return `STOP: ${why} No more tools can be called. Write your report now, in three parts: what you established, with its evidence cited; what is still unknown; and what to try next. Do not guess.`;
}

export const REPORT_AGAIN =
  'STOP: Your reply was not a report, and was discarded. No tool can be called. Write the report now, from what you have.';

export const STOP_LIFTED =
  'The run has been extended. Any earlier order to stop is lifted, and you can call tools again. Carry on from where you were, without redoing finished work.';

/** Before the repaired answer, which a follow-up or a fork must see whole. */
export const SPLICED =
  'Your replacements were put in, and the answer now reads as below. If nothing else is asked of you, check it and give it whole, improved where you can.\n\n';

export const LOOP_WARNING =
  'Warning: your recent calls brought nothing new. Change your approach, or answer with what you have. If this goes on, the run will be stopped.';

export const NUDGES = {
  empty: 'Your last reply was empty. Call a tool, or give your answer.',
  cut: 'Your last reply was cut off at the length limit and was discarded; none of its calls ran. Reply again, more briefly.',
  oversized:
    'Your last reply was too large and was discarded; none of its calls ran. Reply again, with less text or fewer calls.',
  unusable: 'Your last reply could not be used and was discarded; none of its calls ran. Reply again.',
};

export function describeBudget({ steps, tokens, usd, seconds }: Budget): string {
  const limits = [
    `${steps} turns`,
    usd !== null && formatUsd(usd),
    tokens !== null && `${formatTokens(tokens)} tokens`,
    seconds !== null && `${formatDuration(seconds)} of work`,
  ];
  return `Your budget is ${limits.filter(Boolean).join(', ')}. When any of it runs out, you will be told to write up what you have.`;
}
