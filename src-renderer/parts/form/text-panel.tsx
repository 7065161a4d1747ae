import '../experiment/editor/editor.css';
import { redo, redoDepth, undo, undoDepth } from '@codemirror/commands';
import type { Command, EditorView } from '@codemirror/view';
import { type ReactNode, use, useEffect, useEffectEvent, useRef, useState } from 'react';
import type { EditedDraft } from '../../state/drafts/model.ts';
import { Button } from '../../ui/button.tsx';
import { Panel } from '../../ui/layout.tsx';
import { attempt } from '../../ui/toasts.tsx';
import { DiagnosticCounts, DiagnosticList } from '../experiment/editor/diagnostics.tsx';
import { createEditor, goTo, showDiagnostics, showText, snapshotOf } from '../experiment/editor/editor.ts';
import { Edited, useDraft } from './values.ts';

/** Keeps an editor in step with the store, until the function that it returns is called. */
function follow(view: EditorView, { state, editor }: EditedDraft): () => void {
  const { opened } = state.getState();
  let marked: object | undefined;
  const update = (): void => {
    const { draft, checked, opened: nowOpen } = state.getState();
    if (!draft || nowOpen !== opened) return;
    showText(view, draft.text);
    if (checked?.text !== draft.text || checked === marked) return;
    marked = checked;
    showDiagnostics(view, checked.diagnostics);
  };
  editor.snapshot = () => snapshotOf(view);
  update();
  // Not at once: the change may come from this very editor, which takes no update in the midst of another.
  return state.subscribe(({ pointedAt }, before) => {
    queueMicrotask(update);
    if (pointedAt && pointedAt !== before.pointedAt) goTo(view, pointedAt);
  });
}

/** Undefined where the keys are another's: the editor's, a dialog's, or those of a field that is being typed in. */
function commandFor({ key, ctrlKey, metaKey, shiftKey, altKey, target }: KeyboardEvent): Command | undefined {
  const others = '.cm-editor, dialog, input:not([type=checkbox], [type=radio], [data-typing=false])';
  if (!(ctrlKey || metaKey) || altKey || (target as Element).closest(others)) return undefined;
  return { z: shiftKey ? redo : undo, y: redo }[key.toLowerCase()];
}

/** The text, and the one undo history of it and the form. */
export function TextPanel(): ReactNode {
  const { store, kind } = use(Edited);
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const [can, setCan] = useState({ undo: false, redo: false });
  const diagnostics = useDraft((state) => state.checked?.diagnostics);
  useEffect(() => {
    if (!host.current) return undefined;
    const current = (): string => store.state.getState().draft?.text ?? '';
    const showDepths = (): void => setCan({ undo: undoDepth(made.state) > 0, redo: redoDepth(made.state) > 0 });
    const onChange = (text: string): void => {
      showDepths();
      if (text !== current()) store.setText(text);
    };
    const made = createEditor(host.current, { doc: current(), snapshot: store.editor.snapshot?.() }, onChange, kind);
    view.current = made;
    const stopFollowing = follow(made, store);
    showDepths();
    return () => {
      stopFollowing();
      made.destroy();
    };
  }, [store, kind]);

  // An edit that is still on its way is the one to take back.
  const step = (command: Command): void =>
    attempt(() => store.settled().then(() => view.current && command(view.current)));
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const command = commandFor(event);
    if (!command) return;
    event.preventDefault();
    step(command);
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    window.addEventListener('keydown', listener);
    return () => window.removeEventListener('keydown', listener);
  }, []);

  const actions = (
    <>
      <Button variant="quiet" icon="undo" label="Undo" repeats disabled={!can.undo} onClick={() => step(undo)} />
      <Button variant="quiet" icon="redo" label="Redo" repeats disabled={!can.redo} onClick={() => step(redo)} />
    </>
  );
  return (
    <Panel title="Text" detail={diagnostics && <DiagnosticCounts diagnostics={diagnostics} />} actions={actions} flush>
      <div ref={host} className="config-editor" />
      <DiagnosticList diagnostics={diagnostics ?? []} onPoint={(diagnostic) => store.pointAt(diagnostic)} />
    </Panel>
  );
}
