import './editor.css';
import type { EditorView } from '@codemirror/view';
import { type ReactNode, useEffect, useRef } from 'react';
import { type Diagnostic, isError } from '../../../../proto/diagnostic.ts';
import { counted } from '../../../../proto/units.ts';
import { Icon } from '../../../ui/icon.tsx';
import { Panel } from '../../../ui/layout.tsx';
import { Badge } from '../../../ui/notice.tsx';
import { changeDraft, useExperiment } from '../store.ts';
import { createEditor, goTo, showDiagnostics, showText } from './editor.ts';

function Verdict({ diagnostics }: { diagnostics: Diagnostic[] }): ReactNode {
  const errors = diagnostics.filter(isError).length;
  const warnings = diagnostics.length - errors;
  return (
    <div className="row" role="status">
      {errors > 0 && (
        <Badge tone="bad" icon="bad">
          {counted(errors, 'error')}
        </Badge>
      )}
      {warnings > 0 && (
        <Badge tone="warning" icon="warning">
          {counted(warnings, 'warning')}
        </Badge>
      )}
      {diagnostics.length === 0 && (
        <Badge tone="good" icon="check">
          No problems
        </Badge>
      )}
    </div>
  );
}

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
    <Panel title="Text" detail={diagnostics && <Verdict diagnostics={diagnostics} />} flush>
      <div ref={host} className="config-editor" />
      {diagnostics && diagnostics.length > 0 && (
        <ul className="diagnostics" aria-label="Problems">
          {diagnostics.map((diagnostic, index) => {
            const tone = isError(diagnostic) ? 'bad' : 'warning';
            return (
              <li key={index} data-tone={tone}>
                <button type="button" onClick={() => useExperiment.setState({ pointedAt: { ...diagnostic } })}>
                  <Icon name={tone} />
                  <span className="visually-hidden">{diagnostic.severity} at </span>
                  <span className="mono muted">
                    {diagnostic.line}:{diagnostic.column}
                  </span>
                  <span className="grow">{diagnostic.message}</span>
                </button>
              </li>
            );
          })}
        </ul>
      )}
    </Panel>
  );
}
