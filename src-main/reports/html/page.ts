// What every report is made of. Each part that could grow without end is cut, and says so.

import { formatCount } from '../../../src-shared/common/units.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import type { Fact } from '../../../src-shared/presentation/run-facts.ts';
import type { Table } from '../run/figure-sections.ts';
import { type Content, html, type Markup } from './markup.ts';
import { style } from './style.ts';

const MOST_NOTICES = 40;
const MOST_FACTS = 200;
const MOST_ROWS = 2100;
const MOST_CHARACTERS = 200_000;

export type Tone = 'good' | 'warning' | 'bad';

export interface Heading {
  title: string;
  subtitle: string;
  badges: readonly { text: string; tone: Tone }[];
}

/** One file that loads nothing and runs no script, which its own policy enforces. */
export function page({ title, subtitle, badges }: Heading, body: Content): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${title} · VerbsLab</title>
${style}
</head>
<body>
<header><div><h1>${title}</h1>${badges.map(({ text, tone }) => html`<span class="badge ${tone}">${text}</span>`)}</div>
<p class="muted">${subtitle}</p></header>
<main>${body}</main>
<footer>Written by VerbsLab ${VERSION}. Rates are decimal, and count payload only. Sizes are binary.</footer>
</body>
</html>
`.source;
}

export function section(title: string, ...body: Content[]): Markup {
  return html`<section><h2>${title}</h2>${body}</section>\n`;
}

export function note(text: string): Markup {
  return html`<p class="muted">${text}</p>`;
}

function leftOut(count: number, most: number, what: string): Content {
  return count > most && note(`Left out: ${formatCount(count - most)} more ${what}.`);
}

export function notice(title: string, tone: Tone, texts: readonly string[]): Content {
  const paragraphs = texts.slice(0, MOST_NOTICES).map((text) => html`<p>${text}</p>`);
  const rest = leftOut(texts.length, MOST_NOTICES, 'messages');
  return texts.length > 0 && html`<div class="notice ${tone}"><h2>${title}</h2>${paragraphs}${rest}</div>\n`;
}

export interface Stat {
  label: string;
  /** With its unit. Null if it was not measured. */
  value: string | null;
  note: string | null;
}

export function stats(all: readonly Stat[]): Markup {
  const one = ({ label, value, note: beneath }: Stat): Markup =>
    html`<div><dt>${label}</dt><dd class="value">${value ?? '–'}</dd><dd class="muted">${beneath}</dd></div>`;
  return html`<dl class="stats">${all.map(one)}</dl>\n`;
}

export function facts(all: readonly Fact[]): Content {
  const items = all.slice(0, MOST_FACTS).map(([label, text]) => html`<dt>${label}</dt><dd>${text}</dd>`);
  return all.length > 0 && html`<dl class="facts">${items}</dl>${leftOut(all.length, MOST_FACTS, 'lines')}`;
}

/** A column that is null in every row is left out, and so is a table without rows. */
export function table({ columns, rows }: Table, mostRows = MOST_ROWS): Content {
  if (rows.length === 0) return null;
  const shown = [...columns.entries()].filter(([index]) => rows.some((row) => (row[index] ?? null) !== null));
  const right = html` class="right"`;
  const head = shown.map(([, { title, align }]) => html`<th${align && right}>${title}</th>`);
  const body = rows.slice(0, mostRows).map((row) => {
    const cells = shown.map(([index, { title, align }]) => {
      const cell = row[index] ?? (title && '–');
      return typeof cell === 'string' ? html`<td${align && right}>${cell}` : html`<td class="warning">${cell.text}`;
    });
    return html`<tr>${cells}\n`;
  });
  const rest = leftOut(rows.length, mostRows, 'rows');
  return html`<div class="scroll"><table><thead><tr>${head}</thead><tbody>${body}</tbody></table></div>${rest}`;
}

export function preformatted(text: string): Markup {
  return html`<pre>\n${text.slice(0, MOST_CHARACTERS)}</pre>${leftOut(text.length, MOST_CHARACTERS, 'characters')}`;
}

export interface Captioned {
  title: string;
  detail?: string;
}

export function figure({ title, detail }: Captioned, ...body: Content[]): Markup {
  return html`<figure><figcaption><h2>${title}</h2>${detail && note(detail)}</figcaption>${body}</figure>\n`;
}

export function charts(figures: readonly Content[]): Content {
  return figures.some(Boolean) && html`<div class="charts">${figures}</div>\n`;
}
