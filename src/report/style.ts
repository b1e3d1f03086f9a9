export const STYLE = `
:root {
  color-scheme: light;
  --paper: #fdfcf9; --panel: #f4f1ea; --rule: #e0dbd0; --ink: #22201c; --soft: #676258;
  --accent: #17655a; --accent-wash: #e0efea; --bar: #8dbdb3; --warn: #a1400c; --warn-wash: #fcebdc;
  --serif: Charter, "Bitstream Charter", "Iowan Old Style", "Sitka Text", Cambria, Georgia, "Liberation Serif", serif;
  --sans: -apple-system, "Segoe UI", Roboto, "Helvetica Neue", "Liberation Sans", sans-serif;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    color-scheme: dark;
    --paper: #171918; --panel: #212423; --rule: #353a38; --ink: #e7e5df; --soft: #a3a69f;
    --accent: #7fd0bf; --accent-wash: #1e3833; --bar: #3f7a6f; --warn: #f5ab78; --warn-wash: #3b281a;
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
.standing a { color: inherit; text-decoration: none; }

article { font: clamp(1.0625rem, 2.6vw, 1.1875rem)/1.6 var(--serif); }
article :is(p, ul, ol, pre, blockquote, .scroll) { margin: 0 0 1em; }
article li { margin: .3em 0; }
article :is(ul, ol) { padding-inline-start: 1.5em; }
article :is(h2, h3, h4, h5, h6) { margin: 1.6em 0 .45em; font-size: 1em; line-height: 1.25; }
article h2 { font-size: 1.3em; }
article h3 { font-size: 1.12em; }
article code { padding: .1em .3em; border-radius: 4px; background: var(--panel); font-size: .8em; }
article pre { padding: .85rem 1rem; border-radius: 6px; background: var(--panel); font-size: .84rem; line-height: 1.55; }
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

.ref {
  padding: .1em .45em; border-radius: .7em; background: var(--accent-wash); color: var(--accent);
  font: 700 .72rem/1 var(--sans); text-decoration: none; white-space: nowrap;
}
article .ref { margin: 0 .1em 0 .3em; vertical-align: .25em; scroll-margin: 30vh; }
.ref.unverified, .unverified .ref { background: var(--warn-wash); color: var(--warn); }
a.ref:is(:hover, :target) { outline: 2px solid; }
.quotes { margin: 1rem 0 0; padding: 0; list-style: none; }
.quotes li {
  display: grid; grid-template-columns: 2.1rem minmax(0, 1fr); align-items: baseline;
  margin: 0 -.6rem; padding: .65rem .6rem; border-radius: 6px; scroll-margin: 20vh;
}
.quotes li:target { background: var(--panel); }
.quotes .ref { justify-self: start; padding-block: .25em; }
.quotes blockquote { margin: 0; font: 1.0625rem/1.45 var(--serif); white-space: pre-wrap; }
.quotes p { grid-column: 2; margin: .25rem 0 0; }
.quotes p > * { margin-right: .4em; }
.quotes p span { display: inline-block; }
.quotes p a { color: inherit; }
.quotes b { color: var(--accent); font-weight: 600; }
.quotes .unverified b { color: var(--warn); }
.quotes p .back { margin: 0; padding: .3em .4em; color: var(--accent); text-decoration: none; white-space: nowrap; }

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
.step > summary { display: flex; gap: .6rem; padding: .5rem 0; }
.step > summary::before { content: "+"; flex: 0 0 .6rem; color: var(--soft); }
.step[open] > summary::before { content: "−"; }
.step > summary b { flex: 0 0 5.4rem; font-weight: 600; }
.step > summary span { overflow: hidden; color: var(--soft); text-overflow: ellipsis; white-space: nowrap; }
.step.compaction > summary b, .call.error pre { color: var(--warn); }
.step > div { padding: 0 0 .5rem 1.2rem; }
.step p { margin: 0 0 .6rem; }
.thinking, .said { white-space: pre-wrap; }
.thinking { color: var(--soft); font-style: italic; }
.call { margin-bottom: .6rem; padding: .6rem .75rem; border-radius: 6px; background: var(--panel); font-size: .78rem; }
.call pre { color: var(--soft); }

@page { margin: 18mm; }
@media print {
  :root { --paper: #fff; font-size: 13.5px; print-color-adjust: exact; }
  body { max-width: none; padding: 0; }
  h1, h2, h3, h4, section > .small { break-after: avoid; }
  .quotes li, .chart, .totals, tr { break-inside: avoid; }
  .back, .steps:not([open]) { display: none; }
  .scroll { overflow: visible; }
  table { overflow-wrap: anywhere; }
}
`;
