// Text for terminals: safe to print whoever wrote it, coloured only where a person is looking, and lined up.

import { styleText } from 'node:util';
import { sumOf } from '../../../../src-shared/common/collections.ts';
import { listSome } from '../../../../src-shared/common/many-hosts.ts';
import type { Standing } from '../../../../src-shared/model/records.ts';

// Control characters, and the marks that reorder or break a line.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const WIDE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** One line of a user's or a host's text, which can no longer move the cursor or change colours. */
export function printable(text: string): string {
  return text.replace(/[\t\r\n]+/g, ' ').replace(UNPRINTABLE, escaped);
}

/** The same for text whose line breaks matter. */
export function printableLines(text: string): string {
  return text.split(/\r?\n/).map(printable).join('\n');
}

/** What `--json` prints. JSON.stringify alone lets some control characters through. */
export function printableJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2).replace(UNPRINTABLE, (found) => (found === '\n' ? found : escaped(found)))}\n`;
}

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Paint = (style: Style | undefined, text: string) => string;

/** Colours text for this stream, or leaves it alone in a pipe, a dumb terminal or under NO_COLOR. */
export function paintFor(stream: NodeJS.WriteStream): Paint {
  const coloured = stream.isTTY && stream.hasColors();
  return (style, text) => (coloured && style ? styleText(style, text, { validateStream: false }) : text);
}

/** A pipe has room for any line. */
export function roomOn(stream: NodeJS.WriteStream): number {
  return (stream.isTTY && stream.columns) || Number.POSITIVE_INFINITY;
}

/** Where sentences are wrapped. */
export function textWidthOn(stream: NodeJS.WriteStream): number {
  return stream.isTTY ? Math.min(stream.columns || 80, 120) : Number.POSITIVE_INFINITY;
}

function widthOf(text: string): number {
  return Array.from(text.replace(/\p{Mark}/gu, '').replace(WIDE, '  ')).length;
}

export interface Column {
  title: string;
  align?: 'right';
  /** Left out, the lowest number first, where the table would wrap. */
  spare?: number;
}

/** Null is an absent figure. */
export type Cell = string | null | { text: string; style: Style | undefined };

/** Lines of a table, with every cell made printable. A column that is null in every row is left out. */
export function table(
  columns: readonly Column[],
  rows: readonly (readonly Cell[])[],
  paint: Paint,
  room = Infinity,
): string[] {
  const shown = columns.flatMap(({ title, align, spare }, index) => {
    const cells = rows.map((row) => row[index] ?? null);
    if (cells.length > 0 && cells.every((cell) => cell === null)) return [];
    const texts = [{ text: title, style: 'dim' } as const, ...cells].map((cell) =>
      cell === null || typeof cell === 'string'
        ? { text: printable(cell ?? '-'), style: undefined }
        : { text: printable(cell.text), style: cell.style },
    );
    const width = texts.reduce((widest, { text }) => Math.max(widest, widthOf(text)), 0);
    const lines = texts.map(({ text, style }) => {
      const gap = ' '.repeat(width - widthOf(text));
      return align === 'right' ? gap + paint(style, text) : paint(style, text) + gap;
    });
    return { lines, width, spare };
  });
  for (const column of shown.filter(({ spare }) => spare).sort((a, b) => (a.spare ?? 0) - (b.spare ?? 0))) {
    if (sumOf(shown, ({ width }) => width + 2) - 2 > room) shown.splice(shown.indexOf(column), 1);
  }
  return Array.from({ length: rows.length + 1 }, (_, line) =>
    shown
      .map(({ lines }) => lines[line])
      .join('  ')
      .trimEnd(),
  );
}

/** Breaks a sentence at spaces. A word longer than `width` keeps a line to itself. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  let line = '';
  for (const word of text.split(' ')) {
    if (line.trim() !== '' && widthOf(line) + widthOf(word) > width) {
      lines.push(line.trimEnd());
      line = '';
    }
    line += `${word} `;
  }
  return [...lines, line.trimEnd()];
}

/** Wraps a sentence so that it hangs from its `lead`. */
export function hanging(paint: Paint, width: number): (words: string, lead?: string, style?: Style) => string[] {
  return (words, lead = '', style) =>
    wrap(printable(words), width - lead.length).map(
      (line, index) => (index === 0 ? lead : ' '.repeat(lead.length)) + paint(style, line),
    );
}

export function say(text: string): void {
  process.stderr.write(`${printableLines(text)}\n`);
}

export const statusStyles: Record<Standing['status'], Style> = {
  pass: 'green',
  warn: 'yellow',
  fail: 'red',
  untested: 'yellow',
  running: 'cyan',
};

export function standingCell({ text, status, missedBy }: Standing): Cell {
  return {
    text: text.charAt(0).toLowerCase() + text.slice(1) + (missedBy ? ` (${listSome(missedBy, 2)})` : ''),
    style: statusStyles[status],
  };
}
