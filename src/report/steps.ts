import type { Step, StepCall } from '../schema/report.js';

export function stepName({ kind, step }: Step): string {
  return {
    step: `Step ${step.toLocaleString('en-US')}`,
    compaction: 'Compaction',
    wrap_up: 'Wrap-up',
    review: 'Review',
    format: 'Output',
  }[kind];
}

/** What became of a call whose result is an error. One that was denied or never begun has not failed. */
export function describeError({ text }: NonNullable<StepCall['result']>): string {
  if (text.startsWith('error: not run: the user denied')) return 'denied';
  return text.startsWith('error: not run') ? 'not run' : 'failed';
}

/** A reply for a one-line preview: a cite as a quotation, and a footnote's evidence left out. */
export function withoutTags(reply: string): string {
  return reply.replace(/ ?<ref\b[^<>]*>[^<]*<\/ref>/g, '').replace(/<\/?(?:cite|ref)\b[^<>]*>/g, '"');
}
