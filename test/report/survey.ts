import { sampleReport } from './sample.js';

export const COLUMNS = [
  { name: 'Law', question: 'Which law governs?', type: 'text' },
  { name: 'Cap', question: 'What is the cap?', type: 'number' },
  { name: 'Signed', question: 'When was it signed?', type: 'date' },
  { name: 'Renews', question: 'Does it renew?', type: 'boolean' },
];

export const cite = (quote, location) => ({ source: 'S1', quote, location, verified: true, page: 2 });
export const quoted = (value, item = 'a.pdf') => ({
  value,
  check: 'quoted',
  citations: [cite(`it says ${value}`, `${item}:7`)],
});
const empty = (check) => ({ value: null, check, citations: [] });
export const row = (item, cells, status = 'read', reason = undefined) => ({
  item,
  status,
  reason,
  cells: Object.fromEntries(
    COLUMNS.map(({ name }, at) => [name, cells[at] ?? empty(status === 'read' ? 'not_found' : 'unknown')]),
  ),
});

export const ROWS = [
  row('a.pdf', [quoted('Nevada'), quoted(250000.5), quoted('2024-03-01'), quoted(true)]),
  row('b.pdf', [
    {
      value: 'Ohio',
      others: ['Utah'],
      check: 'flagged',
      problem: 'its parts disagree',
      citations: [cite('laws of Ohio', 'b.pdf:3'), cite('laws of Utah', 'b.pdf:90')],
    },
    { ...quoted(900, 'b.pdf'), review: 'contradicted' },
    null,
    quoted(false, 'b.pdf'),
  ]),
  row('c.pdf', [], 'unreadable', 'it needs a password'),
  row('d.pdf', [], 'not_reached'),
];

export function surveyReport(rows = ROWS, columns = COLUMNS) {
  const count = (wanted) => rows.filter(({ status }) => status === wanted).length;
  const progress = {
    items: rows.length,
    read: count('read'),
    partial: count('partial'),
    unreadable: count('unreadable'),
    notReached: count('not_reached'),
  };
  return sampleReport({ rawAnswer: 'Done.', timeline: [], survey: { columns, source: {}, progress, rows } });
}
