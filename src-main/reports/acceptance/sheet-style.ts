import { html } from '../html/markup.ts';

/** Laid over every report's. A sheet is signed and filed, so it prints larger, in numbered pages, and reads in grey. */
export const sheetStyle = html`<style>
a { color: inherit }
ul { padding-left: 20px } li + li { margin-top: 2px }
td { vertical-align: top; overflow-wrap: break-word }
.pass { color: var(--good) } .fail { color: var(--bad); font-weight: 700 } .untested { color: var(--warning); font-style: italic }
.skipped, .not-applicable { color: var(--muted) }
.verdict h2 { font-size: 18px }
.place { width: 1%; min-width: 11em; overflow-wrap: anywhere } .tight { width: 1%; white-space: nowrap }
.page > h2 { font-size: 20px } .page > h2 + p { margin-top: 0 }
.page table, .compact table { font-size: 12px } :is(.page, .compact) :is(th, td) { padding: 2px 10px 2px 0 }
.finding { white-space: normal } .finding h3 { font-size: 14px } .finding .facts { margin-top: 6px; font-size: 13px; grid-template-columns: 84px 1fr }
code { font: 12px/1.5 ui-monospace, "SF Mono", Consolas, "Liberation Mono", monospace; user-select: all }
code span { display: inline-block; max-width: 100% }
.signatures { display: grid; grid-template-columns: 9em 3fr 3fr 2fr; gap: 0 16px; align-items: end; break-inside: avoid }
.signatures span { margin-top: 34px; border-top: 1px solid var(--text); color: var(--muted); font-size: 11px }
.box { display: inline-block; width: 11px; height: 11px; margin: 0 6px 0 18px; border: 1px solid var(--text) }
@page { margin: 14mm 14mm 16mm; @bottom-right { content: "Page " counter(page) " of " counter(pages); font: 8pt sans-serif } }
@media print {
  body { zoom: .78 }
  a { text-decoration: none }
  .page { break-before: page; border: 0; padding: 0 }
  .whole, li { break-inside: avoid }
}
</style>`;
