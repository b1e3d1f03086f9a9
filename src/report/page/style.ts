/** The widths, in ems, that a table can say that it needs. The page's policy allows no style on an element. */
export const TABLE_WIDTHS = [18, 21, 24, 27, 30, 34, 38, 42, 46, 50, 54, 58, 63, 68, 74, 80, 88, 96, 104, 120];
/** Those that fit a printed page only if it is turned. */
const TURNED = TABLE_WIDTHS.filter((width) => width > 70 && width < 100).map((width) => `.need-${width}`);

export const STYLE = `
:root {
  color-scheme: light;
  --paper: #fdfcf9; --panel: #f4f1ea; --rule: #e0dbd0; --ink: #22201c; --soft: #676258;
  --accent: #17655a; --accent-wash: #e0efea; --bar: #8dbdb3; --warn: #a1400c; --warn-wash: #fcebdc;
  --mark: #fbeeb4; --faint: #8f897b; --opinion: #55489b; --opinion-wash: #eeebf8;
  --serif: Charter, "Bitstream Charter", "Iowan Old Style", "Sitka Text", Cambria, Georgia, "Liberation Serif", serif;
  --sans: -apple-system, "Segoe UI", Roboto, "Helvetica Neue", "Liberation Sans", sans-serif;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    color-scheme: dark;
    --paper: #171918; --panel: #212423; --rule: #353a38; --ink: #e7e5df; --soft: #a3a69f;
    --accent: #7fd0bf; --accent-wash: #1e3833; --bar: #3f7a6f; --warn: #f5ab78; --warn-wash: #3b281a;
    --mark: #4d4416; --faint: #8a9089; --opinion: #bfb5f5; --opinion-wash: #2b2842;
  }
}
* { box-sizing: border-box; }
html { background: var(--paper); -webkit-text-size-adjust: 100%; }
body {
  max-width: 46rem; margin: 0 auto; padding: clamp(1.75rem, 7vw, 4.5rem) 1.25rem 3rem;
  color: var(--ink); font: 1rem/1.5 var(--sans); overflow-wrap: anywhere;
}
a { color: var(--accent); text-decoration-thickness: 1px; text-underline-offset: .18em; }
code, pre, .call { font-family: var(--mono); }
pre { margin: 0; white-space: pre-wrap; tab-size: 4; }
small, .small, footer, figcaption, .left-out { color: var(--soft); font: .8125rem/1.55 var(--sans); }
footer { margin-top: 3rem; }
section { margin-top: 3rem; padding-top: 1.25rem; border-top: 1px solid var(--rule); }
section > h2, .eyebrow {
  margin: 0 0 .75rem; color: var(--soft); font: 600 .75rem/1.5 var(--sans); letter-spacing: .09em; text-transform: uppercase;
}

h1 { margin: 0 0 1.25rem; font: 700 clamp(1.65rem, 5.5vw, 2.4rem)/1.16 var(--serif); letter-spacing: -.012em; text-wrap: pretty; }
h1.long { font-size: clamp(1.35rem, 4.5vw, 1.8rem); line-height: 1.25; }
.question { margin: .5rem 0 1rem; color: var(--soft); font-size: .9375rem; white-space: pre-wrap; }
.standing { margin: 0 0 2rem; padding: .7rem 0; border-block: 1px solid var(--rule); list-style: none; font-size: .9rem; }
.standing li { position: relative; padding: .2rem 0 .2rem 1.5rem; color: var(--soft); }
.standing li::before { content: "i"; position: absolute; left: 0; width: 1rem; font-weight: 700; text-align: center; }
.standing .good { color: var(--ink); }
.standing .good::before { content: "✓"; color: var(--accent); }
.standing .warn { color: var(--warn); }
.standing .warn::before { content: "!"; }
.standing a { padding-block: .2rem; color: inherit; text-decoration: none; }
.standing a:hover { text-decoration: underline; }
.standing .counts { color: var(--ink); }
.standing .counts::before { color: var(--warn); }
.standing .counts.good::before { color: var(--accent); }
.standing .flagged { padding: .1rem .25rem; color: var(--warn); font-weight: 600; white-space: nowrap; }
.standing p { margin: .35rem 0; color: var(--ink); }
.standing code span { display: inline-block; }
.standing code { display: inline-block; padding: .15em .4em; border-radius: 4px; background: var(--panel); font-size: .92em; user-select: all; }
section h3 { margin: 2rem 0 .5rem; font-size: .875rem; }
section h3 small { margin-left: .4em; }

article { font: clamp(1.0625rem, 2.6vw, 1.1875rem)/1.6 var(--serif); }
article :is(p, ul, ol, pre, blockquote, .scroll) { margin: 0 0 1em; }
article li { margin: .3em 0; }
article li > :is(p, ul, ol, .scroll) { margin-bottom: .3em; }
article :is(ul, ol) { padding-inline-start: 1.5em; }
article :is(h2, h3, h4, h5, h6) { margin: 1.6em 0 .45em; font-size: 1em; line-height: 1.25; }
article h2 { font-size: 1.3em; }
article h3 { font-size: 1.12em; }
article code { padding: .1em .3em; border-radius: 4px; background: var(--panel); font-size: .8em; }
article pre, #output pre { padding: .85rem 1rem; border-radius: 6px; background: var(--panel); font-size: .84rem; line-height: 1.55; }
article pre code { padding: 0; font-size: 1em; }
article blockquote { padding-inline-start: 1em; border-inline-start: 2px solid var(--rule); color: var(--soft); }
article hr { margin: 2em 0; border: 0; border-top: 1px solid var(--rule); }
.scroll { overflow-x: auto; }
table { min-width: 100%; border-collapse: collapse; font: .9rem/1.45 var(--sans); overflow-wrap: normal; }
th, td { padding: .5rem 1rem .5rem 0; border-bottom: 1px solid var(--rule); text-align: start; vertical-align: baseline; }
th { border-color: var(--soft); }
table code { font-size: .9em; }
.right { text-align: right; font-variant-numeric: tabular-nums; }
.center { text-align: center; }
.whole { white-space: nowrap; }
.anywhere { min-width: 12em; overflow-wrap: anywhere; }
td .tag { white-space: normal; }
${TABLE_WIDTHS.map((width) => `.need-${width} { --need: ${width}; }`).join(' ')}
/* A frame's em is the width of its table in the smallest type, so one query serves all. */
.fit { container: table / inline-size; font-size: calc(var(--need) * var(--least, .75rem)); }
.fit table { font-size: clamp(var(--least, .75rem), 100cqi / (var(--need) * 1.1), .9rem); }
.fit :is(th, td) { padding-inline: 0 .9em; }
.fit .ref { font-size: .8em; }
@container table (width < 1em) {
  .fit :is(table, tbody) { display: block; font-size: .9rem; }
  .fit thead:not(:has(.ref, mark)):has(+ tbody tr) { display: none; }
  .fit thead { display: block; }
  .fit tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(9.5em, 1fr)); padding: .4rem 0; border-top: 1px solid var(--soft); }
  .fit :is(th, td) { min-width: 0; padding-block: .25rem; border: 0; text-align: start; white-space: normal; overflow-wrap: anywhere; }
  .fit td:first-child { font-weight: 600; }
  .fit :is(td:first-child, .broad, .anywhere) { grid-column: 1 / -1; }
  .fit td[data-label]::before { content: attr(data-label); display: block; color: var(--soft); font-size: .75rem; font-weight: 400; }
}
@media screen and (width > 50rem) {
  body > main > article > .scroll:not(.need-120) { --out: clamp(0rem, (var(--need) * .9rem - 100%) / 2, 50vw - 24rem); margin-inline: calc(-1 * var(--out)); }
}

.figure { container-type: inline-size; margin: 1.5em 0; break-inside: avoid; font: .8125rem/1.5 var(--sans); }
.figure figcaption { margin-bottom: .4rem; color: var(--ink); font-size: 1rem; }
.figure .key { margin-bottom: .5rem; }
.figure .key span { display: inline-block; margin-right: 1.1em; }
.figure .key svg { width: .8em; height: .8em; margin-right: .4em; }
.drawing { display: block; width: 100%; overflow: visible; direction: ltr; }
.drawing.narrow { display: none; max-width: 26rem; }
@container (width < 32rem) { .drawing { display: none; } .drawing.narrow { display: block; } }
.figure summary { padding: .5rem 0; color: var(--accent); }
.figure .scroll { max-height: 22rem; }

.unquoted { text-decoration: underline dotted var(--faint); text-decoration-thickness: 1px; text-underline-offset: .25em; }
.flagged { border-radius: 2px; background: var(--warn-wash); }
.doubted { border-radius: 2px; background: var(--opinion-wash); }
.tag { padding: .05em .45em; border: 1px solid; border-radius: .7em; color: var(--warn); font: .72rem/1 var(--sans); white-space: nowrap; vertical-align: .15em; }
.opinion { color: var(--opinion); }
.address { display: none; }
.ref {
  position: relative; display: inline-block; min-width: 1.5em; padding: .25em .45em; border-radius: .75em;
  background: var(--accent-wash); color: var(--accent);
  font: 700 .72rem/1 var(--sans); text-align: center; text-decoration: none; white-space: nowrap;
}
article .ref { display: inline; margin: 0 .1em 0 .3em; padding-block: .1em; vertical-align: .25em; scroll-margin: 30vh; }
a.ref::after { content: ""; position: absolute; inset: -.55rem -.25rem; }
.ref.unverified, .unverified > .ref { background: var(--warn-wash); color: var(--warn); }
.ref.flag { background: var(--warn); color: var(--paper); }
a.ref:is(:hover, :target) { outline: 2px solid var(--ink); }

.notes { margin: 1rem 0 0; padding: 0; list-style: none; }
.notes li { display: grid; grid-template-columns: minmax(2.1rem, auto) minmax(0, 1fr); align-items: baseline; padding: .65rem 0; }
.notes li > .ref { justify-self: start; margin-right: .6rem; }
.notes blockquote { margin: 0; font: 1rem/1.5 var(--serif); }
.notes .scroll { margin-block: .25rem; }
.notes .fit :is(th, td) { padding-block: .25rem; }
.notes .lines { white-space: pre-wrap; tab-size: 4; }
mark { border-radius: 2px; background: var(--mark); color: inherit; }
.notes p { grid-column: 2; margin: .25rem 0 0; }
.notes p > * { margin-right: .4em; }
.notes p span { display: inline-block; }
.notes b { color: var(--accent); font-weight: 600; }
.notes .unverified b { color: var(--warn); }
.notes .nearest { padding-left: .7rem; border-left: 2px solid var(--rule); font: .9375rem/1.45 var(--serif); }
.tag.seen { color: var(--faint); }
img.seen { display: block; max-width: 100%; margin: .5rem 0; border: 1px solid var(--rule); }
.notes li:not(:target) img.seen { max-height: 16rem; }
.nearest small { display: block; }
.source { display: inline-block; padding-block: .2rem; }
.notes p .back { display: inline-block; min-width: 1.6rem; margin: 0; padding: .2rem .4em; text-align: center; text-decoration: none; white-space: nowrap; }
.close { display: none; }
@media screen {
  .notes li:target {
    position: fixed; z-index: 1; inset: auto 0 0; max-width: 46rem; max-height: 55vh; margin: 0 auto; overflow-y: auto;
    padding: 1.1rem 3rem 1.1rem 1.1rem; border: 1px solid var(--faint); border-bottom: 0; border-radius: 12px 12px 0 0;
    background: var(--paper); box-shadow: 0 -6px 32px #0003; outline: 0;
  }
  :target > .close {
    display: block; position: absolute; top: .25rem; right: .25rem; width: 2.75rem;
    color: var(--soft); font-size: 1.5rem; line-height: 2.75rem; text-align: center; text-decoration: none;
  }
}

.sources h3 { margin-top: 1.25rem; }
.sources ul, .entries { margin: 0; padding: 0; list-style: none; font-size: .8125rem; }
.sources li { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 1rem; padding: .2rem 0; border-top: 1px solid var(--rule); }
.sources code { display: inline-block; padding-block: .2rem; }
.unread li { display: block; }
.unread li small { display: block; margin-bottom: .2rem; }
.unread h3, .small.warn { color: var(--warn); }
.more > summary, .entries summary { padding: .35rem 0; color: var(--accent); font-size: .8125rem; }
.entries > li { display: grid; grid-template-columns: 7rem minmax(0, 1fr); gap: 0 .75rem; padding: .6rem 0; border-top: 1px solid var(--rule); font-size: .875rem; }
.entries > li > b { font-weight: 600; }
.entries > li > b small { display: block; }
.entries > .nested > b { padding-left: .75rem; font-weight: 400; }
.entries > .left-out { display: block; }
.entries p { margin: 0; white-space: pre-wrap; }
.told .run { color: var(--soft); }
.spending td { padding: .35rem 0; vertical-align: middle; font-size: .8125rem; }
.spending td:nth-child(2):not(.right) { width: 50%; padding-inline: .75rem; }
.spending svg { display: block; width: 100%; height: .6rem; fill: var(--bar); }
.spending tfoot td { border: 0; font-weight: 600; }

.totals { display: grid; grid-template-columns: repeat(auto-fit, minmax(6.1rem, 1fr)); gap: 1rem .5rem; margin: 1.1rem 0 0; }
dt { color: var(--soft); font-size: .8125rem; }
dd { margin: 0; font: 600 1.3rem/1.35 var(--sans); }
dd small { display: block; }
.chart { margin: 2rem 0 0; }
.chart h3 { display: flex; justify-content: space-between; gap: 1rem; margin: 1.5rem 0 1.1rem; font-size: .8125rem; }
.chart > svg { display: block; width: calc(100% - 3.5rem); margin-left: 3.25rem; overflow: visible; }
.plot { height: 7rem; }
.plot svg { overflow: visible; }
.axis { height: 1.5rem; margin-top: .35rem; }
.chart text { fill: var(--soft); font-size: 11px; }
.chart line { stroke: var(--rule); shape-rendering: crispEdges; }
.bar { fill: var(--bar); }
.bar:hover { fill: var(--accent); }
circle.compaction { fill: var(--warn); }
.area { fill: var(--accent); opacity: .1; }
.line { fill: none; stroke: var(--accent); stroke-width: 2; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.legend { color: var(--soft); font-weight: 400; }
.legend i { display: inline-block; margin-right: .45em; border: 4px solid var(--warn); border-radius: 50%; }

summary { cursor: pointer; }
.steps { margin-top: 1.75rem; font-size: .875rem; }
.steps > summary { padding: .5rem 0; font-weight: 600; }
.steps > summary small { margin-left: .5em; }
.step, .left-out { margin: 0; border-top: 1px solid var(--rule); }
.left-out { padding: 1.25rem 0; text-align: center; }
.gist { display: flex; align-items: baseline; gap: .6rem; padding: .5rem 0; }
.entries .gist { padding: .3rem 0; font-size: .8125rem; }
.cost { float: right; margin-left: auto; font-variant-numeric: tabular-nums; white-space: nowrap; }
.step > summary::before { content: "+"; flex: 0 0 .6rem; color: var(--soft); }
.step[open] > summary::before { content: "−"; }
.gist b { flex: 0 0 5.9rem; font-weight: 600; }
.gist span { overflow: hidden; color: var(--soft); text-overflow: ellipsis; white-space: nowrap; }
.step.compaction > summary b { color: var(--warn); }
.step > div { padding: 0 0 .5rem 1.2rem; }
.step p { margin: 0 0 .6rem; }
.thinking { white-space: pre-wrap; }
.thinking { color: var(--soft); font-style: italic; }
.call { margin-bottom: .6rem; padding: .6rem .75rem; border-radius: 6px; background: var(--panel); font-size: .78rem; }

@media screen and (max-width: 30rem) {
  .entries > li { display: block; }
  .entries > li > b small { display: inline; }
  .entries > .nested { margin-left: .75rem; }
  .entries > .nested > b { padding: 0; }
  .spending td:nth-child(2):not(.right) { width: 25%; }
}
@media (pointer: coarse) {
  .source, .notes p .back, .more > summary, .entries summary { padding-block: .7rem; }
  .notes p .back { min-width: 2.5rem; margin-block: -.5rem; }
  .notes p .ref { padding: .5rem .65rem; }
  .standing a { padding-block: .5rem; }
  .standing li { padding-block: .45rem; }
  article a:not(.ref) { padding-block: .4rem; }
  article .ref { margin-left: .4em; padding: .25em .65em; }
  a.ref::after { inset: -.6rem -.3rem; }
}

@page { margin: 18mm; }
@page turned { size: landscape; }
@media print {
  :root { --paper: #fff; font-size: 13.5px; print-color-adjust: exact; }
  body { max-width: none; padding: 0; }
  h1, h2, h3, h4, section > .small { break-after: avoid; }
  .notes li, .entries > li, .sources li, .chart, .totals, .spending, tr { break-inside: avoid; }
  .figure .scroll { max-height: none; }
  .notes p .back, .notes .file, .steps:not([open]), .figure details:not([open]), .entries details:not([open]) { display: none; }
  .address { display: inline; color: var(--soft); font: .8em var(--sans); }
  .more::details-content { content-visibility: visible; }
  @supports selector(::details-content) { .more > summary { display: none; } }
  .scroll { overflow: visible; }
  .fit { --least: .68rem; }
  article > :is(${TURNED}), article > :is(h2, h3, h4):has(+ :is(${TURNED})) { page: turned; }
}
`;
