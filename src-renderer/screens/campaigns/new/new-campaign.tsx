import { type ReactNode, useEffect, useMemo } from 'react';
import type { CampaignDraft } from '../../../../src-shared/api/campaigns.ts';
import { readWholeNs } from '../../../parts/experiment/notations.ts';
import { campaignFields } from '../../../parts/experiment/schema.ts';
import { DraftNotices } from '../../../parts/form/form-panel.tsx';
import { TextPanel } from '../../../parts/form/text-panel.tsx';
import { Edited, type EditedText } from '../../../parts/form/values.ts';
import { useQuery } from '../../../platform/hooks.ts';
import { isEdited } from '../../../state/drafts/model.ts';
import { useSetUp } from '../../../state/set-up-store.ts';
import { Button } from '../../../ui/button.tsx';
import { Screen } from '../../../ui/layout.tsx';
import { Menu } from '../../../ui/menu.tsx';
import { Badge } from '../../../ui/notice.tsx';
import { Loading } from '../../../ui/states.tsx';
import { attempt } from '../../../ui/toasts.tsx';
import { UnderCampaigns } from '../parts.tsx';
import { ExpansionPanel } from './expansion-panel.tsx';
import { FolderPanel } from './folder-panel.tsx';
import { CampaignForm } from './form/campaign-form.tsx';
import { LaunchPanel } from './launch-panel.tsx';
import { campaignDraft, loadDraft, openDraft, openFile, saveFile, useCampaign, useLaunch } from './store.ts';
import { usePreview } from './use-preview.ts';

const edited: EditedText = {
  store: campaignDraft,
  kind: {
    label: 'Campaign text',
    placeholder: 'Fill in the form, or paste a campaign file or a VerbsMarks sweep file. Ctrl+Space completes.',
    fields: campaignFields,
  },
};

function Editor({ draft }: { draft: CampaignDraft }): ReactNode {
  const target = useSetUp((setUp) => setUp.target);
  const { onOwnHosts, time } = useLaunch();
  const { name, text, folder } = draft;
  const timeNs = readWholeNs(time.trim()) || undefined;
  const proposal = useMemo(
    () => ({ name, text, folder, target, onOwnHosts, timeNs }),
    [name, text, folder, target, onOwnHosts, timeNs],
  );
  const preview = usePreview(proposal);
  useEffect(() => {
    if (preview) useCampaign.setState({ checked: { text: preview.of.text, diagnostics: preview.diagnostics } });
  }, [preview]);
  return (
    <div className="new-campaign">
      <CampaignForm preview={preview} />
      <TextPanel />
      <div className="campaign-body">
        <ExpansionPanel preview={preview} />
        <FolderPanel folder={folder} />
        <LaunchPanel proposal={proposal} preview={preview} />
      </div>
    </div>
  );
}

export function NewCampaign(): ReactNode {
  const draft = useCampaign((state) => state.draft);
  const opened = useCampaign((state) => state.opened);
  const detail = useCampaign(isEdited) && <Badge tone="info">Edited</Badge>;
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
      <Button icon="save" onClick={() => attempt(saveFile)}>
        Save as a file
      </Button>
    </>
  );
  return (
    <Screen title={<UnderCampaigns>New campaign</UnderCampaigns>} detail={detail} actions={actions} flush>
      <Edited value={edited}>
        <DraftNotices />
        {draft ? <Editor key={opened} draft={draft} /> : <Loading />}
      </Edited>
    </Screen>
  );
}
