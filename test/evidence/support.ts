import { checkAnswer } from '../../src/evidence/check.js';

export const fetchedAt = '2026-01-02T03:04:05.000Z';
export const cite = (quote, source = 'S1') => `<cite src="${source}">${quote}</cite>`;
export const ref = (quote, source = 'S1') => `<ref src="${source}">${quote}</ref>`;

export const page = (text, regions) => ({
  id: 'S1',
  origin: { kind: 'page', url: 'https://example.org/a', fetchedAt, regions },
  text,
});
export const tool = (text, call = 'lookup "x"', id = 'S1') => ({ id, origin: { kind: 'tool', call }, text });
export const grep = (text, regions) => ({ id: 'S1', origin: { kind: 'matches', regions }, text });
export const file = (text, path = 'a.md', { firstLine = 1, regions } = {}) => ({
  id: 'S1',
  origin: { kind: 'file', path, regions },
  text: text
    .split('\n')
    .map((line, index) => `${firstLine + index}\t${line}`)
    .join('\n'),
});

export const check = (raw, sources = [], more = {}) => checkAnswer(raw, { sources, evidence: [], asked: [], ...more });
export const checkQuote = (quote, source) => check(cite(quote), [source]).citations[0];
export const highlighted = ({ context, highlight }) => context.slice(highlight.from, highlight.to);
