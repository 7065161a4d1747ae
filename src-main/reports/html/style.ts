import { html } from './markup.ts';

// The app's colours. Paper is always light.
export const style = html`<style>
:root { color-scheme: light; --page: #f3f5f7; --surface: #fff; --line: #dde2e8; --text: #18212c; --muted: #586574;
  --accent: #0b66c3; --good: #08734f; --warning: #925b00; --bad: #bf2f24;
  --s0: #0072b2; --s1: #d98e00; --s2: #009e73; --s3: #cc6fa3; --s4: #d55e00; --s5: #46a8e0; --s6: #39424e; --s7: #a39a14 }
@media screen and (prefers-color-scheme: dark) {
  :root { color-scheme: dark; --page: #0f1318; --surface: #171c23; --line: #29313b; --text: #e1e7ee; --muted: #96a3b2;
    --accent: #62adf7; --good: #4cc79a; --warning: #e8b04c; --bad: #ff8577;
    --s0: #4a9fe3; --s1: #e69f00; --s2: #1fb98c; --s3: #dc8fba; --s4: #ee7330; --s5: #9bd7f7; --s6: #c5ccd6; --s7: #f0e442 }
}
* { box-sizing: border-box; margin: 0 }
body { max-width: 1200px; margin: auto; padding: 28px 24px; color: var(--text); background: var(--page);
  font: 14px/1.45 -apple-system, BlinkMacSystemFont, "Segoe UI", "Noto Sans", Ubuntu, "Liberation Sans", system-ui, sans-serif;
  font-variant-numeric: tabular-nums; overflow-wrap: anywhere; print-color-adjust: exact }
main > * + *, section > * + * { margin-top: 12px }
header { margin-bottom: 16px }
header > div { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 10px }
h1, h2, h3, strong { font-weight: 600 }
h1 { font-size: 24px } h2 { font-size: 15px } h3 { font-size: 13px }
section > h3 { margin-top: 20px } section > h3 + * { margin-top: 2px }
footer { margin-top: 16px; font-size: 12px }
footer, dt, th, .muted { color: var(--muted) }
.good { --tone: var(--good) } .warning { --tone: var(--warning) } .bad { --tone: var(--bad) }
.badge { padding: 1px 10px; border: 1px solid; border-radius: 12px; color: var(--tone); font-size: 13px; font-weight: 600 }
section, figure, .stats > div, .notice { padding: 12px 16px; border: 1px solid var(--line); border-radius: 7px; background: var(--surface) }
.notice { border-left: 4px solid var(--tone); white-space: pre-line }
.notice h2, td.warning { color: var(--tone) }
.notice p { margin-top: 4px }
.stats { display: grid; grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)); gap: 8px; font-size: 12px }
.stats .value { font-size: 23px; font-weight: 600; white-space: nowrap }
.facts { display: grid; grid-template-columns: minmax(110px, max-content) 1fr; gap: 2px 16px }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 440px), 1fr)); gap: 12px }
figure p { font-size: 12px }
figure > svg { display: block; width: 100%; margin-top: 6px; font-size: 11px; fill: var(--muted) }
.key { display: flex; flex-wrap: wrap; gap: 0 14px; margin-top: 4px }
.grid { stroke: var(--line) } .mark { stroke: var(--text); stroke-dasharray: 4 3 } .shade { fill: var(--muted); fill-opacity: .12 }
.line { fill: none; stroke-width: 1.75; stroke-linejoin: round } .dots { stroke-width: 5; stroke-linecap: round }
.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-size: 13px; overflow-wrap: normal }
th, td { padding: 4px 16px 4px 0; border-bottom: 1px solid var(--line); text-align: left; white-space: pre-wrap }
th { font-size: 12px; font-weight: 400 }
:is(th, td):last-child { padding-right: 0 }
td.right + td:not(.right), th.right + th:not(.right) { padding-left: 16px }
.right { text-align: right; white-space: nowrap }
pre { font: 12px/1.5 ui-monospace, "SF Mono", Consolas, "Liberation Mono", monospace; white-space: pre-wrap }
@media print {
  body { max-width: none; padding: 0; background: none; zoom: .66 }
  section { padding: 8px 0 0; border-width: 1px 0 0; border-radius: 0 }
  figure, tr, .notice, .stats { break-inside: avoid }
  h2, h3 { break-after: avoid }
  .scroll { overflow: visible }
}
</style>`;
