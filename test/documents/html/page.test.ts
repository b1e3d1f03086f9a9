import { expect, test } from '@jest/globals';
import { fromHtml } from '../../../src/documents/html/index.js';

const convert = (html) => fromHtml(html, 'https://docs.test/guide/page');
const prose = '<p>The queue keeps every task, in order, until a worker has confirmed that it is done.</p>'.repeat(20);
const links = (count) => Array.from({ length: count }, (_, n) => `<li><a href="/t${n}">Topic ${n}</a>`).join('');

test.each([
  ['a title, once', '<title>A &amp; B</title><h1>A &amp; B</h1><p>Text', '# A & B\n\nText'],
  [
    'words as they stand',
    '<p>Set max_tokens to <b>2</b> * [n], or 10<sup>6</sup>',
    'Set max_tokens to 2 * [n], or 10^6',
  ],
  ['absolute links', '<a href="../a (1)" title="t">A</a>', '[A](https://docs.test/a%20%281%29)'],
  ['a base URL', '<base href="/v2/"><a href="a"><h3>A</h3></a>', '[### A](https://docs.test/v2/a)'],
  ['no links that lead nowhere', '<h2>Use<a href="#use">¶</a></h2><a href="javascript:go()">Go</a>', '## Use\n\nGo'],
  ['no image data', '<img src="data:image/png;base64,AAAA" alt="A chart">', 'A chart'],
  [
    'code',
    '<pre class="language-py">if a:\n\n  <b>b</b><br>```<button>Copy</button></pre>',
    '````py\nif a:\n\n  b\n```\n````',
  ],
  [
    'code in lines',
    '<pre><code><div><span class="lineno">1</span>a</div><div>  b</div></code></pre>',
    '```\na\n  b\n```',
  ],
  ['a formula', '<math><mi>x</mi><mn>2</mn><annotation>x^2</annotation></math>', 'x^2'],
  ['tabs, but not hidden text', '<p>Seen<p hidden>No<div hidden role="tabpanel">Tab</div>', 'Seen\n\nTab'],
  ['a folded heading', '<h3><button>Why?</button></h3>Because', '### Why?\n\nBecause'],
  ['frames', '<frameset><frame src="a" title="A"></frameset>', '[A](https://docs.test/guide/a)'],
  ['a short page with a script', '<p>42</p><script>count()</script>', '42'],
  [
    'a table with spans, lists and bars',
    `<table><caption>Plans</caption><tr><th>Plan<th colspan=2>Limits
     <tr><td rowspan=2>Free<td><ul><li>a<li>b</ul><td><code>x || y</code><tr><td><td>5</table>`,
    'Plans\n\n| Plan | Limits |  |\n| --- | --- | --- |\n| Free | - a - b | `x \\|\\| y` |\n| Free |  | 5 |',
  ],
  ['a table for layout as text', '<table><tr><td><h1>A</h1><td><p>B</table>', '# A\n\nB'],
])('gives %s', (_, html, text) => {
  expect(convert(html)).toEqual({ text });
});

test.each([
  ['main', `<div>Noise</div><main><nav>Noise</nav>${prose}<aside>Kept</aside></main>`],
  ['landmarks', `<header>Noise</header><article>${prose}<footer>Kept</footer></article><footer>Noise</footer>`],
  [
    'no landmarks',
    `<div><a href="/">Noise</a></div><div>${prose}<h2 class="header">Kept</h2><ul>${links(9)}</ul></div>`,
  ],
])('finds the content of a page with %s', (_, html) => {
  const { text } = convert(html);
  expect(text).toContain('Kept');
  expect(text).not.toContain('Noise');
});

test.each([
  ['a short preface', `<div>${prose.slice(0, 450)}</div><div><ul>${links(6)}</ul></div>`],
  ['a long preface', `<div>${prose}</div><div><ul>${links(300)}</ul></div>`],
  ['nothing but navigation', `<h1>Index</h1><nav><ul>${links(6)}</ul></nav>`],
])('keeps the links of an index with %s', (_, html) => {
  expect(convert(html).text).toContain('[Topic 5](https://docs.test/t5)');
});

test('keeps the shape of a page that is one long table', () => {
  const row = '<tr><td>A long description of one more setting, with its default<td>5';
  expect(convert(`<table><tr><th>Name<th>Value${row.repeat(40)}</table>`).text).toMatch(/^\| Name \| Value \|\n/);
});

test('reads the copy that an application keeps for readers without scripts', () => {
  expect(convert(`<body><div id="app"></div><script></script><noscript>${prose}</noscript>`).text).toMatch(
    /^The queue/,
  );
});

test.each([
  ['needs JavaScript', '<title>App</title><body><noscript>Enable JavaScript</noscript><script src="a.js"></script>'],
  ['needs JavaScript', '<p>Loading…</p><script src="a.js"></script>'],
  ['needs JavaScript', `<nav>${links(3)}</nav><div id="root"></div><script src="a.js"></script>`],
  ['needs JavaScript', '<h1>Preise</h1><p>Wird geladen …</p><script src="a.js"></script>'],
  ['needs JavaScript', '<h1>Prices</h1><div id="prices"></div><script type="module" src="a.js"></script>'],
  ['needs JavaScript', '<h1>Suche</h1><noscript>Bitte JavaScript an.</noscript>Alle Wörter.<div id="a"></div><script>'],
  ['needs JavaScript', `<main></main><footer>${prose}${links(300)}</footer><script src="a.js"></script>`],
  ['points to https://docs.test/new', '<meta http-equiv="Refresh" content="0; URL=\'/new\'">Moved'],
  ['250,000 HTML elements', '<br>'.repeat(250_001)],
])('says that a page has no content to give: %s', (cause, html) => {
  expect(convert(html).problem).toContain(cause);
});

test.each([
  '<h1>It works</h1><script src="count.js"></script>',
  '<p>Closed on Sundays.</p><noscript>Enable JavaScript for the map</noscript><script src="count.js"></script>',
  '<p>JavaScript was made in 1995.</p><a href="/more">Read more…</a><script src="count.js"></script>',
  '<p>We sailed at dawn, on a Monday.<p>To be continued…</p><div id="cookie-bar"></div><script></script>',
  '<p>Closed.</p><div id="app"></div><script type="application/ld+json">{}</script>',
])('takes a short page as it is: %s', (html) => {
  expect(convert(html).text).toMatch(/^(?!.*not read)./s);
});

test('marks a short page that has a place for more', () => {
  const html = '<p>Our prices:</p><table><tr><th>Plan<tbody></tbody></table><script src="a.js"></script>';
  expect(convert(html).text).toMatch(/^Our prices:.*\[not read: .*scripts/s);
});

test('a saved page keeps what lies outside its main content, apart from its navigation', () => {
  const html = '<nav>Home</nav><main><p>The fee is $5.</p></main><aside><p>Correction: it is $6.</p></aside>';
  expect(fromHtml(html).text).toBe('The fee is $5.\n\n## Elsewhere on the page\n\nCorrection: it is $6.');
  expect(convert(html).text).toBe('The fee is $5.');
});
