import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyField, historyKeymap, isolateHistory } from '@codemirror/commands';
import { bracketMatching, indentOnInput } from '@codemirror/language';
import { lintGutter, lintKeymap, setDiagnostics } from '@codemirror/lint';
import { search, searchKeymap } from '@codemirror/search';
import { EditorState, StateEffect, StateField } from '@codemirror/state';
import {
  Decoration,
  type DecorationSet,
  EditorView,
  highlightActiveLine,
  keymap,
  lineNumbers,
  placeholder,
  tooltips,
} from '@codemirror/view';
import type { Diagnostic } from '../../../../src-shared/model/experiment/diagnostic.ts';
import type { SchemaField } from '../schema.ts';
import { hoverHelp, topFields } from './assistance.ts';
import { configLanguage } from './language.ts';

const markChange = StateEffect.define<{ from: number; to: number }>();
const changeMark = Decoration.mark({ class: 'changed-by-form' });

/** Shows what the form last wrote, until the next change. */
const lastFormChange = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, docChanged }) {
    const span = effects.find((effect) => effect.is(markChange))?.value;
    if (span && span.to > span.from) return Decoration.set(changeMark.range(span.from, span.to));
    return docChanged ? Decoration.none : marks;
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** What depends on the kind of file. */
export interface TextKind {
  label: string;
  placeholder: string;
  fields: SchemaField[];
}

const keptFields = { history: historyField };

export const snapshotOf = (view: EditorView): unknown => view.state.toJSON(keptFields);

/** It starts from `snapshot` if there is one, with its text and its undo history. */
export function createEditor(
  parent: HTMLElement,
  { doc, snapshot }: { doc: string; snapshot: unknown },
  onChange: (text: string) => void,
  kind: TextKind,
): EditorView {
  const extensions = [
    configLanguage,
    topFields.of(kind.fields),
    hoverHelp,
    autocompletion({ icons: false }),
    placeholder(kind.placeholder),
    EditorView.contentAttributes.of({ 'aria-label': kind.label }),
    lastFormChange,
    lintGutter(),
    lineNumbers(),
    EditorView.lineWrapping,
    history(),
    highlightActiveLine(),
    bracketMatching(),
    closeBrackets(),
    indentOnInput(),
    search({ top: true }),
    tooltips({ position: 'fixed' }),
    // Tab only completes, and otherwise moves on, so that the keyboard is never trapped here.
    keymap.of([
      { key: 'Tab', run: acceptCompletion },
      ...closeBracketsKeymap,
      ...defaultKeymap,
      ...historyKeymap,
      ...searchKeymap,
      ...lintKeymap,
    ]),
    EditorView.updateListener.of(({ docChanged, state }) => docChanged && onChange(state.doc.toString())),
  ];
  const state = snapshot
    ? EditorState.fromJSON(snapshot, { extensions }, keptFields)
    : EditorState.create({ doc, extensions });
  return new EditorView({ parent, state });
}

/** Replaces only the stretch that differs, as one step of undo, and brings it into sight. */
export function showText(view: EditorView, text: string): void {
  const old = view.state.doc.toString();
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let from = 0;
  while (from < shorter && old[from] === text[from]) from++;
  let tail = 0;
  while (tail < shorter - from && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const to = text.length - tail;
  view.dispatch({
    changes: { from, to: old.length - tail, insert: text.slice(from, to) },
    effects: [markChange.of({ from, to }), EditorView.scrollIntoView(from, { yMargin: 60 })],
    annotations: isolateHistory.of('full'),
  });
}

export function showDiagnostics(view: EditorView, diagnostics: readonly Diagnostic[]): void {
  const marks = diagnostics.map(({ start, end, severity, message }) => ({
    from: start,
    to: end,
    severity,
    message,
  }));
  view.dispatch(setDiagnostics(view.state, marks));
}

export function goTo(view: EditorView, { start, end }: Diagnostic): void {
  const { length } = view.state.doc;
  view.dispatch({ selection: { anchor: Math.min(start, length), head: Math.min(end, length) }, scrollIntoView: true });
  view.focus();
}
