// Changes a text in the fewest places: members come and go, and everything around them stays as it is.
import type { Printer, Style } from './print.ts';
import type { Span } from './tokens.ts';
import type { Item, ListNode, MessageNode, Tree } from './tree.ts';

export type Container = MessageNode | ListNode;

interface Splice extends Span {
  text: string;
}

interface Changes {
  removed: Set<Item>;
  added: { print: Printer; after: Item | undefined }[];
}

/** An item's comments: whole lines above it, and the rest of its own line. */
export interface Comments {
  above: string;
  beside: string;
}

const COMMENT_LINES_BEFORE = /(?<=((?:^[ \t]*(?:#|\/\/).*\r?\n)*))/my;
const REST_OF_LINE = /[^\S\r\n]*((?:#|\/\/)[^\r\n]*)?(?=[\r\n]|$)/y;

export class Rewrite {
  private readonly splices: Splice[] = [];
  private readonly changes = new Map<Container, Changes>();
  private readonly newline: string;

  constructor(
    private readonly text: string,
    private readonly tree: Tree,
    private readonly style: Style,
  ) {
    this.newline = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  }

  /** Puts new text in place of an item's tail, from `start` on. */
  replace(item: Item, start: number, print: Printer): void {
    const text = this.indented(print(!this.standsAlone(item)), this.indentAt(item.start));
    this.splices.push({ start, end: item.end, text });
  }

  remove(container: Container, item: Item): void {
    this.changesOf(container).removed.add(item);
  }

  /** Adds a member at the end or, where no commas are in the way, after the given one. */
  add(container: Container, print: Printer, after?: Item): void {
    this.changesOf(container).added.push({ print, after });
  }

  /** With the blanks before it. Empty if there is none. */
  commentBeside(item: Item): string {
    const rest = this.restOfLine(item);
    return rest?.hasComment ? this.text.slice((item.separator ?? item).end, rest.end) : '';
  }

  /** Whether each has a line to itself, so that a comment there is about that item alone. */
  areLines(items: Item[]): boolean {
    return items.every((item) => this.restOfLine(item)) && items.some((item) => this.standsAlone(item));
  }

  takeComments(item: Item, andAbove: boolean): Comments {
    const [start, { end }] = [this.beforeBlanks(item.start), item.separator ?? item];
    COMMENT_LINES_BEFORE.lastIndex = start;
    const above = (andAbove && COMMENT_LINES_BEFORE.exec(this.text)?.[1]) || '';
    const beside = this.commentBeside(item);
    this.cut(start - above.length, start);
    this.cut(end, end + beside.length);
    return { above, beside };
  }

  putComments(item: Item, { above, beside }: Comments): void {
    this.insert(this.beforeBlanks(item.start), above);
    if (this.restOfLine(item)) this.insert((item.separator ?? item).end, beside);
  }

  /** Writes entries back where their removal left their comments behind. False, with nothing done, if it left none. */
  addAtComments(node: MessageNode, entries: { words: string; beside: string }[]): boolean {
    const stranded = [...this.text.slice(node.start, node.end).matchAll(/(?<=^[ \t]*)#.*/gm)]
      .map(({ 0: comment, index }) => ({ comment, at: node.start + index }))
      .filter(({ at }) => !node.entries.some(({ start, end }) => start < at && at < end));
    let waiting: string[] = [];
    let last: (typeof stranded)[number] | undefined;
    for (const { words, beside } of entries) {
      waiting.push(words);
      const place = stranded.find(({ comment, at }) => comment === beside.trimStart() && at > (last?.at ?? -1));
      if (!place) continue;
      const gap = beside.slice(0, -place.comment.length);
      this.insert(place.at, this.indented(waiting.join('\n'), this.indentAt(place.at)) + gap);
      [waiting, last] = [[], place];
    }
    if (!last) return false;
    const rest = waiting.map((words) => `\n${words}`).join('');
    this.insert(last.at + last.comment.length, this.indented(rest, this.indentAt(last.at)));
    return true;
  }

  result(): string {
    for (const [container, changes] of this.changes) this.spliceMembers(container, changes);
    let result = '';
    let cursor = 0;
    for (const { start, end, text } of this.splices.sort((a, b) => a.start - b.start)) {
      result += this.text.slice(cursor, Math.max(cursor, start)) + text;
      cursor = Math.max(cursor, end);
    }
    result += this.text.slice(cursor);
    // A first line has no line end before it to take along.
    return /^[\r\n]/.test(this.text) ? result : result.replace(/^(\r\n?|\n)/, '');
  }

  private changesOf(container: Container): Changes {
    const changes = this.changes.get(container) ?? { removed: new Set(), added: [] };
    this.changes.set(container, changes);
    return changes;
  }

  private insert(at: number, text: string): void {
    this.splices.push({ start: at, end: at, text });
  }

  private cut(start: number, end: number): void {
    this.splices.push({ start, end, text: '' });
  }

  private indented(text: string, indent: string): string {
    return text.replaceAll('\n', this.newline + indent);
  }

  private startsLine(at: number): boolean {
    return at === 0 || this.text[at - 1] === '\n' || this.text[at - 1] === '\r';
  }

  private beforeBlanks(at: number): number {
    let start = at;
    while (this.text[start - 1] === ' ' || this.text[start - 1] === '\t') start--;
    return start;
  }

  private afterBlanks(at: number): number {
    let end = at;
    while (this.text[end] === ' ' || this.text[end] === '\t') end++;
    return end;
  }

  private indentAt(at: number): string {
    let start = at;
    while (!this.startsLine(start)) start--;
    return this.text.slice(start, this.afterBlanks(start));
  }

  /** What is left of the line, if that is no more than blanks and a comment. */
  private restOfLine({ end, separator }: Item): { end: number; hasComment: boolean } | undefined {
    REST_OF_LINE.lastIndex = separator?.end ?? end;
    const match = REST_OF_LINE.exec(this.text);
    return match ? { end: REST_OF_LINE.lastIndex, hasComment: match[1] !== undefined } : undefined;
  }

  private standsAlone(item: Item): boolean {
    return this.startsLine(this.beforeBlanks(item.start)) && this.restOfLine(item) !== undefined;
  }

  /** A comment beside the item stays. */
  private cutItem(item: Item): void {
    const { start, end, separator } = item;
    const blanksStart = this.beforeBlanks(start);
    const rest = this.restOfLine(item);
    const last = separator?.end ?? end;
    if (!this.startsLine(blanksStart)) {
      this.cut(/[\s}\]>]/.test(this.text[last] ?? ' ') ? blanksStart : start, end);
    } else if (rest && !rest.hasComment && last - end <= 1) {
      this.cut(Math.max(0, blanksStart - (this.text.endsWith('\r\n', blanksStart) ? 2 : 1)), rest.end);
    } else {
      this.cut(start, end);
      this.cut(last, this.afterBlanks(last));
    }
    if (separator) this.cut(separator.start, separator.end);
  }

  private spliceMembers(container: Container, { removed, added }: Changes): void {
    const members: Item[] = container.kind === 'list' ? container.items : container.entries;
    const comma = container.kind === 'list' || this.tree.format === 'json' ? ',' : '';
    for (const item of removed) this.cutItem(item);
    const lastKept = members.findLast((item) => !removed.has(item));
    if (comma && lastKept?.separator && added.length === 0) this.cut(lastKept.separator.start, lastKept.separator.end);
    if (comma && lastKept && !lastKept.separator && added.length > 0) this.insert(lastKept.end, comma);

    const last = members.at(-1);
    const prints = added.map(
      ({ print }, index): Printer =>
        (inline) =>
          print(inline) + (index < added.length - 1 ? comma : ''),
    );
    if (!last) return this.fillEmpty(container, prints);
    for (const [index, print] of prints.entries()) {
      const anchor = (comma ? undefined : added[index]?.after) ?? last;
      const rest = this.restOfLine(anchor);
      if (rest) {
        this.insert(rest.end, this.indented(`\n${print(false)}`, this.indentAt(anchor.start)));
      } else {
        const at = anchor.separator?.end ?? anchor.end;
        this.insert(at, ` ${print(true)}${/\w/.test(this.text[at] ?? '') ? ' ' : ''}`);
      }
    }
  }

  private fillEmpty(container: Container, prints: Printer[]): void {
    const lines = prints.map((print) => `\n${print(false)}`).join('');
    if (container === this.tree.root && this.tree.format === 'text') {
      return this.insert(container.end, this.indented(`${lines.slice(this.startsLine(container.end) ? 1 : 0)}\n`, ''));
    }
    const inside = this.text.slice(container.start + 1, container.end - 1);
    const at = container.start + 1 + inside.trimEnd().length;
    const indent = this.indentAt(container.start);
    if (/[\r\n]/.test(inside)) return this.insert(at, this.indented(lines, indent + this.style.step));
    const pad = container.kind === 'message' ? ' ' : '';
    const spreads = lines.includes('{') && this.restOfLine({ ...container, value: container }) !== undefined;
    const text = spreads
      ? this.indented(lines, indent + this.style.step) + this.newline + indent
      : pad + prints.map((print) => print(true)).join(' ') + pad;
    this.splices.push({ start: at, end: container.end - 1, text });
  }
}
