import '../../parts/experiment/editor/editor.css';
import type { EditorView } from '@codemirror/view';
import { type ReactNode, useEffect, useRef } from 'react';
import { DiagnosticCounts, DiagnosticList } from '../../parts/experiment/editor/diagnostics.tsx';
import { createEditor, goTo, showDiagnostics, showText } from '../../parts/experiment/editor/editor.ts';
import { changeDraft, useExperiment } from '../../state/experiment-store.ts';
import { Panel } from '../../ui/layout.tsx';

/** Keeps an editor in step with the store, until the function that it returns is called. */
function follow(view: EditorView): () => void {
  const { opened } = useExperiment.getState();
  let marked: object | undefined;
  const update = (): void => {
    const { draft, analysis, opened: nowOpen } = useExperiment.getState();
    if (!draft || nowOpen !== opened) return;
    showText(view, draft.text);
    if (analysis?.text !== draft.text || analysis === marked) return;
    marked = analysis;
    showDiagnostics(view, analysis.diagnostics);
  };
  update();
  // Not at once: the change may come from this very editor, which takes no update in the midst of another.
  return useExperiment.subscribe(({ pointedAt }, before) => {
    queueMicrotask(update);
    if (pointedAt && pointedAt !== before.pointedAt) goTo(view, pointedAt);
  });
}

export function TextPanel(): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const diagnostics = useExperiment((state) => state.analysis?.diagnostics);
  useEffect(() => {
    if (!host.current) return undefined;
    const view = createEditor(host.current, useExperiment.getState().draft?.text ?? '', (text) => {
      if (text !== useExperiment.getState().draft?.text) changeDraft({ text });
    });
    const stopFollowing = follow(view);
    return () => {
      stopFollowing();
      view.destroy();
    };
  }, []);
  return (
    <Panel title="Text" detail={diagnostics && <DiagnosticCounts diagnostics={diagnostics} />} flush>
      <div ref={host} className="config-editor" />
      <DiagnosticList
        diagnostics={diagnostics ?? []}
        onPoint={(diagnostic) => useExperiment.setState({ pointedAt: { ...diagnostic } })}
      />
    </Panel>
  );
}
