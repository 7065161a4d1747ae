import { EditorView, placeholder } from '@codemirror/view';
import { type ReactNode, useEffect, useRef } from 'react';
import type { CampaignDraft } from '../../../../src-shared/api/campaigns.ts';
import type { Diagnostic } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { DiagnosticCounts, DiagnosticList } from '../../../parts/experiment/editor/diagnostics.tsx';
import { createEditor, goTo, showDiagnostics, showText } from '../../../parts/experiment/editor/editor.ts';
import { Button } from '../../../ui/button.tsx';
import { TextField } from '../../../ui/fields.tsx';
import { Panel } from '../../../ui/layout.tsx';
import { Notice } from '../../../ui/notice.tsx';
import { attempt } from '../../../ui/toasts.tsx';
import { changeDraft, chooseBase, useNewCampaign } from './store.ts';
import type { Preview } from './use-preview.ts';

const BASE_FIELDS: unknown[] = ['base_file', 'traffic_pattern_template_file_path'];

const forCampaigns = [
  placeholder('Type or paste a campaign file or a VerbsMarks sweep file.'),
  EditorView.contentAttributes.of({ 'aria-label': 'Campaign text' }),
];

function MissingFile({ missing, hasFolder }: { missing: Diagnostic; hasFolder: boolean }): ReactNode {
  const isBase = BASE_FIELDS.includes(missing.path[0]);
  const choose = isBase && <Button onClick={() => attempt(() => chooseBase(missing))}>Choose the config…</Button>;
  return (
    <Notice tone="info" actions={choose}>
      {hasFolder
        ? 'A file that the text names was not found from this folder. Mend its path or the folder'
        : 'Text that is typed, or opened in a browser, has no folder to find other files from. Give one above'}
      {isBase ? ', or choose the config yourself.' : '.'}
    </Notice>
  );
}

export function SourcePanel({ draft, preview }: { draft: CampaignDraft; preview?: Preview }): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  useEffect(() => {
    const current = (): string => useNewCampaign.getState().draft?.text ?? '';
    const onChange = (text: string) => text !== current() && changeDraft({ text });
    view.current = host.current && createEditor(host.current, current(), onChange, forCampaigns);
    return () => view.current?.destroy();
  }, []);
  useEffect(() => {
    // The store is never behind the editor, and a render may be.
    if (view.current) showText(view.current, useNewCampaign.getState().draft?.text ?? '');
  }, [draft.text]);
  useEffect(() => {
    if (preview && view.current?.state.doc.toString() === preview.of.text) {
      showDiagnostics(view.current, preview.diagnostics);
    }
  }, [preview]);
  const missing = preview?.diagnostics.find(({ code }) => code === 'file-missing');
  const detail = preview && <DiagnosticCounts diagnostics={preview.diagnostics} />;
  return (
    <Panel title="Text" detail={detail} flush>
      <div className="campaign-folder">
        <TextField
          label="Folder"
          title="Where the text's relative paths start, on the computer that runs VerbsLab"
          placeholder="Where its other files are, on the computer that runs VerbsLab"
          value={draft.folder}
          onChange={(folder) => changeDraft({ folder })}
        />
        {missing && <MissingFile missing={missing} hasFolder={draft.folder.trim() !== ''} />}
      </div>
      <div ref={host} className="config-editor" />
      <DiagnosticList
        diagnostics={preview?.diagnostics ?? []}
        onPoint={(diagnostic) => view.current && goTo(view.current, diagnostic)}
      />
    </Panel>
  );
}
