import { HighlightStyle, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
import type { Extension } from '@codemirror/state';
import { tags } from '@lezer/highlight';
import { complete } from './assistance.ts';
import { STRING } from './scan.ts';

const BEFORE_VALUE = /^\s*[:{<[]/;

/** Text format, and JSON, which is near enough. */
const textFormat = StreamLanguage.define<{ depth: number }>({
  startState: () => ({ depth: 0 }),
  token(stream, state) {
    if (stream.eatSpace()) return null;
    if (stream.match(/^#.*/)) return 'comment';
    if (stream.match(STRING)) return stream.match(BEFORE_VALUE, false) ? 'propertyName' : 'string';
    if (stream.match(/^[-+]?\.?\d[\w.+-]*/)) return 'number';
    if (stream.match(/^([A-Z][A-Z\d_]*|true|false)\b/)) return 'atom';
    if (stream.match(/^\w+/)) return 'propertyName';
    const mark = stream.next() || ' ';
    if ('{<['.includes(mark)) state.depth++;
    if ('}>]'.includes(mark)) state.depth = Math.max(0, state.depth - 1);
    return 'punctuation';
  },
  indent: ({ depth }, after, { unit }) => Math.max(0, depth - Number(/^[}>\]]/.test(after))) * unit,
  languageData: { commentTokens: { line: '#' }, indentOnInput: /^\s*[}>\]]$/, autocomplete: complete },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, class: 'syntax-comment' },
  { tag: tags.string, class: 'syntax-string' },
  { tag: tags.number, class: 'syntax-number' },
  { tag: tags.atom, class: 'syntax-atom' },
  { tag: tags.punctuation, class: 'syntax-punctuation' },
]);

export const configLanguage: Extension = [textFormat, syntaxHighlighting(colours)];
