import { expect, test } from '@jest/globals';
import { fromHtml, htmlToMarkdown } from '../../../src/documents/html/index.js';

const power = '<msup><mn>2</mn><mn>8</mn></msup>';
const row = (cells) => `<table><tr><th>A<th>B<tr>${cells}</table>`;
const table = (line) => `| A | B |\n| --- | --- |\n${line}`;

test.each([
  [`<math>${power}</math>`, '2^8'],
  [`<math>${power}<mn>3</mn></math>`, '2^8 3'],
  ['<math><mn>3</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>', '3 1/2'],
  ['<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>2</mn></msqrt></mfrac></math>', '(a+1)/(√2)'],
  ['<math><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup><mo>=</mo><mn>4</mn></math>', 'x_1^2 = 4'],
  ['<mml:math><mml:msup><mml:mn>2</mml:mn><mml:mn>8</mml:mn></mml:msup></mml:math>', '2^8'],
  [`<span class="katex"><math>${power}</math><span class="katex-html">28</span></span>`, '2^8'],
  ['10<sup>−3</sup>, 2<sup>n + 1</sup>, 5<sup>2</sup>7, Acme<sup>®</sup>', '10^−3, 2^(n + 1), 5^2 7, Acme®'],
  ['H<sub>2</sub>O, 101<sub>2</sub>, log<sub>2</sub>8', 'H2O, 101_2, log2 8'],
  ['3<sup>1</sup>⁄<sub>2</sub>', '3 1⁄2'],
  ['556<sup><a href="https://n.test/">2</a></sup>', '556^[2](https://n.test/)'],
  ['556<a role="doc-noteref" href="#n">2</a>', '556^2'],
  ['$19<span style="vertical-align: super">99</span>', '$19^99'],
  ['<s>$40</s> <span style="text-decoration: line-through">$35</span> $30', '~~$40~~ ~~$35~~ $30'],
  ['<del><p>One</p><p>Two</p></del>', '~~One~~\n\n~~Two~~'],
  ['<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp></ruby>', '漢(kan)'],
  ['<ul><li><input type="checkbox" checked>Done</ul>', '-   [x] Done'],
  ['Cited<span title="ctx_ver=Z39"></span>', 'Cited'],
  [row('<td><svg aria-label="Yes"></svg><td><svg><title>No</title></svg>'), table('| Yes | No |')],
  [row('<td><i class="fa fa-check"></i><td><span role="img" aria-label="Partly"></span>'), table('| ✓ | Partly |')],
  [row('<td rowspan=0>x<td>1<tr><td>2'), table('| x | 1 |\n| x | 2 |')],
  [row('<td rowspan=2>2024<td rowspan=2>$500<tr>'), table('| 2024 | $500 |\n| 2024 |  |')],
  [row('<td><td><table><tr><td>1<td>2</table>'), table('|  | 1 2 |')],
  [
    `<div role="table"><div role="row"><b role="columnheader">A</b><b role="columnheader">B</b></div>
     <div role="row"><span role="cell">1</span><span role="cell">2</span></div></div>`,
    table('| 1 | 2 |'),
  ],
])('writes %s', (html, text) => {
  expect(htmlToMarkdown(html)).toBe(text);
});

test('keeps the whole of a fragment', () => {
  expect(htmlToMarkdown('<header>Top</header><main>Middle</main><footer>End</footer>')).toBe('Top\n\nMiddle\n\nEnd');
});

const boundary = (id) => `<!--$?--><template id="${id}"></template><p>Loading…</p><!--/$-->`;

test.each([
  [
    'in its place',
    `<main>Top${boundary('B:0')}End</main><div hidden id="S:0"><p>Article</div>`,
    'Top\n\nArticle\n\nEnd',
  ],
  [
    'in nested parts',
    `<main>${boundary('B:0')}</main><div hidden id="S:1"><p>One</p><template id="P:2"></template></div>
     <div hidden id="S:2"><p>Two</div><script>$RS("S:2","P:2");$RC("B:0","S:1")</script>`,
    'One\n\nTwo',
  ],
  ['with no placeholder', '<main><h1>Shell</h1></main><div hidden id="S:0"><p>Article</div>', '# Shell\n\nArticle'],
])('reads what React streams %s', (_, html, text) => {
  expect(fromHtml(html, 'https://app.test/')).toEqual({ text });
});

test("leaves out a wiki's list of languages and its links to edit", () => {
  const html = `<main><div id="p-lang-btn">154 languages</div><h2>History<span class="mw-editsection">[edit]</span></h2><p>Founded in 1975.</main>`;
  expect(fromHtml(html, 'https://wiki.test/').text).toBe('## History\n\nFounded in 1975.');
});
