export interface Span {
  start: number;
  end: number;
}

export interface Token extends Span {
  kind: 'word' | 'string' | 'mark' | 'end';
  text: string;
  /** The token's column, from 0, if it is the first on its line. */
  indent: number | undefined;
}

const BLANK = /[^\S\r\n]+|[\u200b\u2060]+/y;
const LINE_COMMENT = /(?:#|\/\/)[^\r\n]*/y;
/** A ratio such as 2:1 is one word, and so is a least version such as >=28.39. */
const WORD = />=[\d.]*|\d[\d.]*:\d[\d.]*|[^\s{}<>[\]:,;="'#/]+|\//y;
const MARKS = '{}<>[]:,;=';

/** Splits text format and JSON alike. Words are judged later, by the field that they are given to. */
export class Tokenizer {
  private position = 0;
  private lineStart: number | undefined = 0;
  /** The `//` and block comments passed so far, which text format does not allow. */
  readonly slashComments: Span[] = [];

  constructor(private readonly text: string) {}

  next(): Token {
    this.skipBlanks();
    const start = this.position;
    const indent = this.lineStart === undefined ? undefined : start - this.lineStart;
    this.lineStart = undefined;
    const kind = this.scan();
    return { kind, start, end: this.position, text: this.text.slice(start, this.position), indent };
  }

  private scan(): Token['kind'] {
    const first = this.text[this.position];
    if (first === undefined) return 'end';
    if (first === '"' || first === "'") {
      this.skipString(first);
      return 'string';
    }
    if (this.skip(WORD)) return 'word';
    this.position++;
    return MARKS.includes(first) ? 'mark' : 'word';
  }

  private skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.position;
    if (!pattern.test(this.text)) return false;
    this.position = pattern.lastIndex;
    return true;
  }

  /** A string that is never closed ends with its line. */
  private skipString(quote: string): void {
    let escaped = false;
    for (this.position++; this.position < this.text.length; ) {
      const character = this.text[this.position];
      if (character === '\n' || character === '\r') return;
      this.position++;
      if (character === quote && !escaped) return;
      escaped = character === '\\' && !escaped;
    }
  }

  private skipBlanks(): void {
    for (;;) {
      const start = this.position;
      const first = this.text[start];
      if (first === '\n' || first === '\r') {
        this.lineStart = ++this.position;
      } else if (this.text.startsWith('/*', start)) {
        const close = this.text.indexOf('*/', start + 2);
        this.position = close < 0 ? this.text.length : close + 2;
        this.slashComments.push({ start, end: this.position });
      } else if (this.skip(LINE_COMMENT)) {
        if (first === '/') this.slashComments.push({ start, end: this.position });
      } else if (!this.skip(BLANK)) {
        return;
      }
    }
  }
}
