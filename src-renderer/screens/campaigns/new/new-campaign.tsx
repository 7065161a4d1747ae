import { type ReactNode, useEffect, useMemo } from 'react';
import type { CampaignDraft } from '../../../../src-shared/api/campaigns.ts';
import { readWholeNs } from '../../../parts/experiment/notations.ts';
import { download } from '../../../platform/api.ts';
import { useQuery } from '../../../platform/hooks.ts';
import { Button } from '../../../ui/button.tsx';
import { Screen } from '../../../ui/layout.tsx';
import { Menu } from '../../../ui/menu.tsx';
import { Loading } from '../../../ui/states.tsx';
import { attempt } from '../../../ui/toasts.tsx';
import { UnderCampaigns } from '../parts.tsx';
import { ExpansionPanel } from './expansion-panel.tsx';
import { LaunchPanel } from './launch-panel.tsx';
import { SourcePanel } from './source-panel.tsx';
import { changeDraft, loadDraft, openDraft, openFile, useNewCampaign } from './store.ts';
import { usePreview } from './use-preview.ts';

function Editor({ draft }: { draft: CampaignDraft }): ReactNode {
  const { target, onOwnHosts, time } = useNewCampaign();
  const { name, text, folder } = draft;
  const timeNs = readWholeNs(time.trim()) || undefined;
  const proposal = useMemo(
    () => ({ name, text, folder, target, onOwnHosts, timeNs }),
    [name, text, folder, target, onOwnHosts, timeNs],
  );
  const preview = usePreview(proposal);
  return (
    <div className="new-campaign">
      <SourcePanel draft={draft} preview={preview} />
      <div className="campaign-body">
        <ExpansionPanel preview={preview} />
        <LaunchPanel proposal={proposal} preview={preview} />
      </div>
    </div>
  );
}

async function save({ name, text }: CampaignDraft): Promise<void> {
  const file = { fileName: `${name || 'campaign'}.textpb`, content: text, encoding: 'utf8' } as const;
  if (await download('app.file', file)) changeDraft({ keptText: text });
}

export function NewCampaign(): ReactNode {
  const { draft, opened } = useNewCampaign();
  const { value: examples = [] } = useQuery('campaigns.examples');
  useEffect(() => attempt(loadDraft), []);
  const items = [...examples, { title: 'Empty', description: '', name: '', text: '', folder: '' }].map((example) => ({
    label: example.title,
    note: example.description,
    onChoose: () => attempt(() => openDraft(example)),
  }));
  const actions = draft && (
    <>
      <Menu label="Examples" icon="list" items={items} />
      <Button icon="open" onClick={() => attempt(openFile)}>
        Open a file
      </Button>
      <Button icon="save" onClick={() => attempt(() => save(draft))}>
        Save as a file
      </Button>
    </>
  );
  return (
    <Screen title={<UnderCampaigns>New campaign</UnderCampaigns>} actions={actions} flush>
      {draft ? <Editor key={opened} draft={draft} /> : <Loading />}
    </Screen>
  );
}
