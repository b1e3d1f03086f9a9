import { describe, expect, test } from '@jest/globals';
import { strFromU8, unzipSync } from 'fflate';
import { parseHTML } from 'linkedom';
import { runAnswerCheck } from '../../src/evidence/run-checks.js';
import { renderDocx, renderReport } from '../../src/report/index.js';
import { presentRows } from '../../src/tools/sql/present.js';
import { fitOutput } from '../../src/workflows/rules/calls/observation.js';
import { sampleReport } from './sample.js';

const SALES = [
  ['North', '1200.5'],
  ['South', '-300'],
  ['East', null],
  ['West', '600.25'],
];

function query(rows = SALES, { columns = ['region', 'total'], maxChars = 20_000, ...origin } = {}) {
  const { text } = presentRows({ columns, rows, count: rows.length, tables: [] }, [], maxChars);
  const files = [{ path: 'sales.csv', hash: '0123abcd', as: 't', notes: ['Line 9 was left out as a total.'] }];
  const asked = 'SELECT region, sum(amount) AS total FROM t WHERE year = 2024 GROUP BY 1';
  return { id: 'S1', text, origin: { kind: 'computed', tool: 'sql', asked, files, rows: rows.length, ...origin } };
}
const block = (changes = {}) =>
  `\`\`\`chart\n${JSON.stringify({ src: 'S1', mark: 'bar', x: 'region', y: 'total', title: 'Sales in 2024', ...changes })}\n\`\`\``;
const check = (text, source = query(), more = {}) =>
  runAnswerCheck({ text, splices: true, ...more }, { sources: [source], evidence: [], asked: [] });
const reportOf = (...given) => ({ ...sampleReport(), ...check(...given) });
const article = (report) => parseHTML(renderReport(report, 'html')).document.querySelector('article');
const texts = (element, selector) => [...element.querySelectorAll(selector)].map(({ textContent }) => textContent);

describe('a chart', () => {
  test('takes every row of its query, and that query as its footnote', () => {
    const { statements, citations, repair, reviewContexts } = check(block(), query(), { forReview: true });
    expect(repair).toBeUndefined();
    expect(statements).toMatchObject([
      { check: 'quoted', citations: [1], chart: { rows: SALES.map(([x, y]) => ({ x, y })) } },
    ]);
    expect(citations).toMatchObject([{ verified: true, rows: 4, notes: ['Line 9 was left out as a total.'] }]);
    expect(citations[0].location).toMatch(/^sql "SELECT region.* on sales.csv/);
    expect(reviewContexts[0].sources[0].after).toContain('| West | 600.25 |');
  });

  test('is drawn to scale on the page, with labelled axes and words for who cannot see it', () => {
    const page = article(reportOf(`Before.\n${block()}\nAfter.`));
    const svg = page.querySelector('svg.wide');
    const heights = [...svg.querySelectorAll('rect')].map((bar) => Number(bar.getAttribute('height')));
    expect(heights.map((height) => height / heights[0])).toEqual(
      [1, 0.25, 0.5].map((share) => expect.closeTo(share, 2)),
    );
    expect(texts(svg, 'text')).toEqual(expect.arrayContaining(['region', 'total', 'North', 'East', '1,000']));
    expect(svg.getAttribute('aria-label')).toMatch(/Lowest: -300 \(South\). Highest: 1200.5 \(North\)/);
    expect(texts(page, 'p, figcaption, .small')).toEqual([
      'Before.',
      'Sales in 2024\u20601',
      'Not drawn: 1 row with no total.',
      'After.',
    ]);
    expect(page.querySelectorAll('pre, style, [style]')).toHaveLength(0);
  });

  test('is a table in Markdown, and a described picture in Word', async () => {
    const report = reportOf(`Before.\n${block()}\nAfter.`);
    expect(renderReport(report, 'md')).toContain(
      'Before. †\n\n**Sales in 2024** [1]\n\n| region | total |\n| --- | --: |\n| North | 1200.5 |\n| South | -300 |\n| East | NULL |\n| West | 600.25 |\n\nAfter.',
    );
    const files = unzipSync(await renderDocx(report));
    expect(Object.keys(files).filter((name) => name.endsWith('.png'))).toHaveLength(1);
    expect(strFromU8(files['word/document.xml'])).toMatch(/descr="Sales in 2024. Bar chart of total by region/);
    expect(strFromU8(files['word/footnotes.xml'])).toContain('4 rows of region, total');
  });

  test.each([
    ['a list', (text) => `- First\n- ${text.replaceAll('\n', '\n  ')}\n- Last`, 'li figure'],
    ['a quotation', (text) => `> First\n> ${text.replaceAll('\n', '\n> ')}\n\nLast`, 'blockquote figure'],
    ['an answer with Windows line ends', (text) => `First\n\n${text}\n\nLast`.replaceAll('\n', '\r\n'), 'figure'],
    ['a block that is never closed', (text) => `First Last\n\n${text.slice(0, -4)}`, 'figure'],
    ['a block called json', (text) => `First Last\n\n${text.replace('chart', 'json')}`, 'figure'],
    ['front of a ref', (text) => `First\n\n${text}\n<ref src="S1">North | 1200.5</ref>\n\nLast`, 'figure'],
  ])('is drawn in %s', (_, place, selector) => {
    const page = article(reportOf(place(block())));
    expect(texts(page, `${selector} figcaption strong`)).toEqual(['Sales in 2024']);
    expect(page.textContent).toMatch(/First[\s\S]*Last/);
    expect(page.textContent).not.toMatch(/[`{]/);
  });

  test('keeps text in its data as text', async () => {
    const labels = [
      '</text><script>1</script>',
      '[a](https://example.org/x) ![b](c)',
      'a | b \\ *c*',
      'url(//x) &amp;',
    ];
    const source = query(
      labels.map((label, at) => [label, label, `${at}`]),
      { columns: ['<i>x</i>', 'c', 'y'] },
    );
    const report = reportOf(block({ x: '<i>x</i>', color: 'c', y: 'y', title: '<b>A</b> *b*' }), source);
    const page = article(report);
    expect(page.querySelectorAll('script, img, i, b, em, a:not(.ref)')).toHaveLength(0);
    expect(texts(page, 'td:first-child')).toEqual(labels);
    expect(renderReport(report, 'md')).toMatch(/^\| \\\[a\\\]\(`https:\/\/example.org\/x`\)/m);
    await expect(renderDocx(report)).resolves.toBeDefined();
  });

  const many = Array.from({ length: 90 }, (_, at) => [`Region ${at}`, `${1000 + at}`]);
  const whole = query(many);
  test.each([
    ['a result that the tool cut', block(), query(many, { maxChars: 600 }), 'was cut short'],
    ['a result cut in its last number', block(), { ...whole, text: whole.text.slice(0, -4) }, 'was cut short'],
    ['a result that the run cut', block(), { ...whole, ...fitOutput(whole, 700) }, 'was cut short'],
    ['rows of its own', block({ data: [1, 2] }), query(), 'cannot have "data"'],
    ['another mark', block({ mark: 'pie' }), query(), 'bar, line, point or area'],
    ['broken JSON', block().replace('}', ''), query(), 'not JSON'],
    ['an unknown column', block({ y: 'sum' }), query(), 'no single column "sum" among region, total'],
    ['an unknown result', block({ src: 'S9' }), query(), 'no result S9'],
    [
      'a file',
      block(),
      { id: 'S1', text: '1\tregion', origin: { kind: 'file', path: 'a.csv' } },
      'not the result of a query',
    ],
    ['amounts that are text', block(), query([['North', '12 kg']]), '"12 kg", which is not a number'],
    ['two amounts for one bar', block(), query([...SALES, ['North', '5']]), '"North" has several rows'],
    ['a query of no table', block(), query(SALES, { files: undefined, inputs: [] }), 'query'],
    [
      'a factor from nowhere',
      block(),
      query(SALES, { asked: 'SELECT a * 1.37 FROM t', inputs: ['1.37'] }),
      'failed the check',
    ],
    ['Mermaid', '```mermaid\npie\n "North" : 70\n```\n<ref src="S1">North | 1200.5</ref>', query(), 'were typed'],
    ['Vega', '```vega-lite\n{"data": {"url": "x.csv"}}\n```', query(), 'were typed'],
    ['bars of text', '```\nNorth ████\nSouth ██\n```', query(), 'were typed'],
  ])('of %s goes to repair, and is never drawn', (_, text, source, cause) => {
    const report = reportOf(`Before.\n\n${text}\n\nAfter.`, source);
    expect(report.repair).toMatch(/^1: .*\n(?: {2}.*\n)*Do not write the answer again.*fenced chart block/m);
    expect(report.statements[1]).toMatchObject({
      check: 'flagged',
      chart: null,
      problem: expect.stringContaining(cause),
    });
    const page = article(report);
    expect(page.querySelectorAll('svg')).toHaveLength(0);
    expect(texts(page, 'p')).toEqual([
      'Before.',
      expect.stringMatching(/^This chart was not drawn.*flag 1$/),
      'After.',
    ]);
    expect(texts(page, 'pre')[0]).toContain(text.split('\n')[1]);
    expect(renderReport(report, 'md')).toMatch(/\*\*This chart was not drawn.\*\*.* \[flag 1\]\n```/);
  });

  test('is repaired in its place', () => {
    const draft = `Before.\n\n${block({ y: 'sum' })}\n\nAfter.`;
    const { replaceable } = check(draft);
    const repaired = check(`<fix n="1">${block()}</fix>`, query(), { draft: { text: draft, replaceable } });
    expect([repaired.rawAnswer, repaired.repair]).toEqual([`Before.\n\n${block()}\n\nAfter.`, undefined]);
  });

  test('is flagged for a figure in its title that its query lacks', () => {
    expect(check(block({ title: 'Sales rose 40%' })).statements[0].problem).toMatch(/40%? in the chart's title/);
    expect(check(block({ title: 'The 4 regions: North sold 1,200.5' })).repair).toBeUndefined();
  });

  test('is not seen in a flowchart', () => {
    expect(check('```mermaid\ngraph TD\n A --> B\n```').statements).toEqual([]);
  });
});
