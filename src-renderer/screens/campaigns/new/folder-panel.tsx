import type { ReactNode } from 'react';
import type { Diagnostic } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { Button } from '../../../ui/button.tsx';
import { TextField } from '../../../ui/fields.tsx';
import { Notice } from '../../../ui/notice.tsx';
import { attempt } from '../../../ui/toasts.tsx';
import { campaignDraft, chooseBase, useCampaign } from './store.ts';

const BASE_FIELDS: unknown[] = ['base_file', 'traffic_pattern_template_file_path'];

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

export function FolderPanel({ folder }: { folder: string }): ReactNode {
  const missing = useCampaign(({ checked }) => checked?.diagnostics.find(({ code }) => code === 'file-missing'));
  return (
    <div className="panel campaign-folder">
      <TextField
        label="Folder"
        title="Where the text's relative paths start, on the computer that runs VerbsLab"
        placeholder="Where the text's other files are"
        value={folder}
        onChange={(next) => campaignDraft.change({ folder: next })}
      />
      {missing && <MissingFile missing={missing} hasFolder={folder.trim() !== ''} />}
    </div>
  );
}
