import type { CampaignAnalysis, CampaignDraft } from '../../../../src-shared/api/campaigns.ts';
import type { Lane } from '../../../../src-shared/model/campaigns/queue.ts';
import type { Diagnostic } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { STRING } from '../../../parts/experiment/editor/scan.ts';
import { call, download, pickFile } from '../../../platform/api.ts';
import { createDraftStore } from '../../../state/drafts/draft-store.ts';
import { keptStore } from '../../../state/kept.ts';
import { navigate } from '../../../state/router.ts';

const EXTENSIONS = ['textpb', 'txtpb', 'pbtxt', 'textproto', 'json'];

export const campaignDraft = createDraftStore<CampaignDraft, CampaignAnalysis>('campaign-draft', {
  analyse: (request) => call('campaigns.analyse', request),
  edit: (request) => call('campaigns.edit', request),
  draft: () => call('campaigns.draft'),
  keepDraft: (request) => call('campaigns.keepDraft', request),
  unsavedDrafts: () => call('campaigns.unsavedDrafts'),
  forgetDraft: (request) => call('campaigns.forgetDraft', request),
});
export const useCampaign = campaignDraft.state;

const NO_CHOICES = { onOwnHosts: false, time: '', tags: '', lane: 'normal' as Lane };

/** What is laid over this text, and holds for no other. */
export const useLaunch = keptStore('campaign-launch', NO_CHOICES);

useCampaign.subscribe(
  ({ opened }, before) => before.draft && opened !== before.opened && useLaunch.setState(NO_CHOICES),
);

/** The first example stands in for a draft that is not there, or cannot be read. */
export async function loadDraft(): Promise<void> {
  try {
    await campaignDraft.load();
  } finally {
    const [example] = useCampaign.getState().draft ? [] : await call('campaigns.examples');
    if (example) campaignDraft.open(example);
  }
}

export function openDraft({ name, text, folder }: Omit<CampaignDraft, 'keptText'>): Promise<boolean> {
  return campaignDraft.replace({ name, text, folder, keptText: text });
}

export async function editCampaign(name: string, text: string): Promise<void> {
  // The editor may not have been shown since the restart, and its draft is then only on disk.
  await campaignDraft.load();
  const { draft } = useCampaign.getState();
  const isOpen = draft?.text === text && draft.name === name;
  if (isOpen || (await openDraft({ name, text, folder: '' }))) navigate('campaigns', { path: ['new'] });
}

export async function openFile(): Promise<void> {
  const file = await pickFile({ title: 'Open a campaign or sweep file', extensions: EXTENSIONS });
  if (file) await openDraft({ ...(await call('experiments.readFile', file)), folder: file.folder ?? '' });
}

export async function saveFile(): Promise<void> {
  const draft = await campaignDraft.finished();
  if (!draft) return;
  const name = useCampaign.getState().analysis?.values?.name || draft.name || 'campaign';
  const fileName = `${name}.${draft.text.trimStart().startsWith('{') ? 'json' : 'textpb'}`;
  if (await download('app.file', { fileName, content: draft.text, encoding: 'utf8' }))
    campaignDraft.change({ keptText: draft.text });
}

/** Has the user pick the config that the text could not find, and writes its copy's path in place of the old one. */
export async function chooseBase({ start, column }: Diagnostic): Promise<void> {
  const file = await pickFile({ title: 'Choose the config to start from', extensions: EXTENSIONS });
  if (!file) return;
  const path = await call('campaigns.keepBase', file);
  const text = useCampaign.getState().draft?.text ?? '';
  const lineStart = Math.max(0, start - column + 1);
  const field = new RegExp(`((?:base_?file|template_?file_?path)"?\\s*:\\s*)(?:${STRING.source})`, 'i');
  const rest = text.slice(lineStart).replace(field, (_, name: string) => name + JSON.stringify(path));
  campaignDraft.setText(text.slice(0, lineStart) + rest);
}
