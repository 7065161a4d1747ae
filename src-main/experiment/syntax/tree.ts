// One syntax tree for text format and JSON. It knows no schema, and goes on after a mistake.
import { formatCount } from '../../../src-shared/common/units.ts';
import { limits } from '../limits.ts';
import { type Span, type Token, Tokenizer } from './tokens.ts';
import { quoted } from './wording.ts';

export type Format = 'text' | 'json';

export interface ScalarNode extends Span {
  kind: 'scalar';
  /** As written, with its quotes. Empty where the value is missing. */
  text: string;
}

export interface MessageNode extends Span {
  kind: 'message';
  entries: Entry[];
}

export interface ListNode extends Span {
  kind: 'list';
  items: Item[];
}

export type Node = ScalarNode | MessageNode | ListNode;

/** A member of a list or message. Its span leaves out the comma or semicolon after it. */
export interface Item extends Span {
  value: Node;
  separator?: Span;
}

export interface Entry extends Item {
  name: string;
  nameEnd: number;
}

export interface Mistake extends Span {
  message: string;
}

export interface Tree {
  format: Format;
  root: MessageNode;
  mistakes: Mistake[];
  /** False if brackets do not pair up, so that fields may have landed in the wrong message. */
  shapeIsSure: boolean;
}

const CLOSERS = new Map([
  ['{', '}'],
  ['<', '>'],
  ['[', ']'],
]);
const isCloser = ({ text }: Token) => text === '}' || text === '>' || text === ']';
const isAtom = ({ kind }: Token) => kind === 'word' || kind === 'string';
const followsName = ({ text }: Token) => text === ':' || text === '=' || CLOSERS.has(text);

class GiveUp extends Error {}

function jsonName(text: string): string | undefined {
  try {
    return String(JSON.parse(text));
  } catch {
    return undefined;
  }
}

class Parser {
  private readonly tokens: Tokenizer;
  private readonly format: Format;
  private readonly mistakes: Mistake[] = [];
  private readonly awaited: string[] = [];
  private token: Token;
  private following: Token;
  private lastEnd = 0;
  private values = 0;
  private lineIndent = 0;
  private shapeIsSure = true;

  /** With `byIndent`, a line that is indented no deeper than an open bracket's line closes that bracket. */
  constructor(
    private readonly text: string,
    private readonly byIndent: boolean,
  ) {
    this.tokens = new Tokenizer(text);
    this.token = this.tokens.next();
    this.following = this.tokens.next();
    this.format = this.token.text === '{' ? 'json' : 'text';
  }

  parse(): Tree {
    let root: MessageNode = { kind: 'message', start: 0, end: this.text.length, entries: [] };
    try {
      if (this.format === 'json') {
        root = this.message();
        if (this.token.kind !== 'end') this.misshapen(this.token, "Nothing may follow the JSON object's last '}'.");
      } else {
        while (this.token.kind !== 'end') this.entry(root.entries);
        for (const comment of this.tokens.slashComments)
          this.report(comment, "In text format a comment starts with '#'.");
      }
    } catch (error) {
      if (!(error instanceof GiveUp)) throw error;
      this.shapeIsSure = false;
    }
    return { format: this.format, root, mistakes: this.mistakes, shapeIsSure: this.shapeIsSure };
  }

  private take(): Token {
    const taken = this.token;
    this.lastEnd = taken.end;
    this.lineIndent = taken.indent ?? this.lineIndent;
    this.token = this.following;
    this.following = this.tokens.next();
    return taken;
  }

  private report({ start, end }: Span, message: string): void {
    if (this.mistakes.push({ start, end, message }) > limits.diagnostics) throw new GiveUp();
  }

  private giveUp(span: Span, message: string): never {
    this.report(span, message);
    throw new GiveUp();
  }

  private misshapen(span: Span, message: string): void {
    this.shapeIsSure = false;
    this.report(span, message);
  }

  /** Reads from an opening bracket to its partner. */
  private bracketed(readMember: () => void): Span {
    const opener = this.take();
    const indent = this.lineIndent;
    const closer = CLOSERS.get(opener.text) ?? '';
    if (this.awaited.push(closer) > limits.nesting) {
      this.giveUp(opener, `Brackets are nested more than ${limits.nesting} deep.`);
    }
    for (;;) {
      const { token } = this;
      const outdented = this.byIndent && (token.indent ?? Infinity) < indent + (isCloser(token) ? 0 : 1);
      if (token.text === closer && !outdented) {
        this.take();
        break;
      }
      if (token.kind === 'end' || outdented || this.awaited.includes(token.text)) {
        this.misshapen(opener, `This '${opener.text}' is never closed. Add its '${closer}'.`);
        break;
      }
      readMember();
    }
    this.awaited.pop();
    return { start: opener.start, end: this.lastEnd };
  }

  private message(): MessageNode {
    const entries: Entry[] = [];
    return { kind: 'message', entries, ...this.bracketed(() => this.entry(entries)) };
  }

  private list(): ListNode {
    const items: Item[] = [];
    const span = this.bracketed(() => {
      if (!isAtom(this.token) && !CLOSERS.has(this.token.text)) return this.skipStray('a value');
      const value = this.value(true);
      items.push({ start: value.start, end: value.end, value, separator: this.separator(true) });
    });
    return { kind: 'list', items, ...span };
  }

  private separator(required: boolean): Span | undefined {
    if (this.token.text === ',' || (this.token.text === ';' && !required)) return this.take();
    if (required && (isAtom(this.token) || CLOSERS.has(this.token.text))) {
      this.report({ start: this.lastEnd - 1, end: this.lastEnd }, "A ',' is missing after this.");
    }
    return undefined;
  }

  /** Skips what cannot stand here, and the rest of its line with it. */
  private skipStray(expected: string): void {
    const { token } = this;
    if (isCloser(token)) return this.misshapen(this.take(), `This '${token.text}' closes nothing.`);
    this.misshapen(token, `Expected ${expected}, but found ${quoted(token.text)}.`);
    do {
      if (CLOSERS.has(this.token.text)) this.value(false);
      else this.take();
    } while (this.token.indent === undefined && this.token.kind !== 'end' && !isCloser(this.token));
  }

  private entry(entries: Entry[]): void {
    const json = this.format === 'json';
    const isBare = this.token.kind === 'word' && /^\p{L}|^_/u.test(this.token.text);
    if (!isBare && !(this.token.kind === 'string' && followsName(this.following))) {
      return this.skipStray("a field's name");
    }
    const label = this.take();
    const properName = json ? (isBare ? undefined : jsonName(label.text)) : isBare ? label.text : undefined;
    const name = properName ?? label.text.replace(/^["']|["']$/g, '');
    if (properName === undefined) {
      const rule = json
        ? "In JSON a name stands in double quotes. If this is text format, drop the outermost '{' and '}'."
        : "In text format a name has no quotes. If this is JSON, put '{' and '}' around it all.";
      if (!this.mistakes.some(({ message }) => message === rule)) this.report(label, rule);
    }

    const hasColon = this.token.text === ':' || this.token.text === '=';
    if (this.token.text === '=') this.report(this.token, "Write ':' in place of '='.");
    if (hasColon) this.take();
    const startsNextEntry = this.token.kind === 'word' || json ? followsName(this.following) : false;
    let value: Node = { kind: 'scalar', text: '', start: this.lastEnd, end: this.lastEnd };
    if (CLOSERS.has(this.token.text) || (isAtom(this.token) && !startsNextEntry)) {
      value = this.value(false);
      if (!hasColon && (json || value.kind === 'scalar')) this.report(label, `A ':' is missing after ${quoted(name)}.`);
    }
    entries.push({
      name,
      start: label.start,
      nameEnd: label.end,
      end: value.end,
      value,
      separator: this.separator(json),
    });
  }

  private value(inList: boolean): Node {
    if (++this.values > limits.values)
      this.giveUp(this.token, `The file has more than ${formatCount(limits.values)} values.`);
    if (this.token.text === '[') return this.list();
    if (CLOSERS.has(this.token.text)) return this.message();
    const first = this.take();
    let { text } = first;
    while (this.continuesScalar(first, inList)) {
      const gap = this.token.start > this.lastEnd ? ' ' : '';
      text += gap + this.take().text;
    }
    return { kind: 'scalar', text, start: first.start, end: this.lastEnd };
  }

  /** Text format joins adjacent strings. "4 KiB" and "0,5" are kept whole too, to be refused as one mistake. */
  private continuesScalar(first: Token, inList: boolean): boolean {
    const { token, following } = this;
    if (this.format === 'text' && first.kind === 'string' && token.kind === 'string') return !followsName(following);
    if (token.indent !== undefined) return false;
    if (token.text === ',') return !inList && /^\d/.test(following.text) && following.indent === undefined;
    return token.kind === 'word' && !followsName(following) && (!inList || first.text === '-');
  }
}

export function parseTree(text: string): Tree {
  const tree = new Parser(text, false).parse();
  if (tree.shapeIsSure) return tree;
  // Counting brackets blames the outermost one. The indentation usually knows which was really left open.
  const byIndent = new Parser(text, true).parse();
  return byIndent.mistakes.length <= tree.mistakes.length ? byIndent : tree;
}
