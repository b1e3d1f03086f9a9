import type { Step } from '../schema/report.js';

export function stepName({ kind, step }: Step): string {
  return {
    step: `Step ${step.toLocaleString('en-US')}`,
    compaction: 'Compaction',
    wrap_up: 'Wrap-up',
    review: 'Review',
    format: 'Output',
  }[kind];
}

/** A reply for a one-line preview: a cite as a quotation, and a footnote's evidence left out. */
export function withoutTags(reply: string): string {
  return reply.replace(/ ?<ref\b[^<>]*>[^<]*<\/ref>/g, '').replace(/<\/?(?:cite|ref)\b[^<>]*>/g, '"');
}
