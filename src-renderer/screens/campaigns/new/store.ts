import { create } from 'zustand';
import type { CampaignDraft } from '../../../../src-shared/api/campaigns.ts';
import type { RunTarget } from '../../../../src-shared/api/hosts.ts';
import type { Lane } from '../../../../src-shared/model/campaigns/queue.ts';
import type { Diagnostic } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { STRING } from '../../../parts/experiment/editor/scan.ts';
import { call, pickFile } from '../../../platform/api.ts';
import { confirmed } from '../../../ui/dialog.tsx';
import { attempt } from '../../../ui/toasts.tsx';

const EXTENSIONS = ['textpb', 'txtpb', 'pbtxt', 'textproto', 'json'];

interface NewCampaignState {
  /** Null until it has been loaded. */
  draft: CampaignDraft | null;
  /** Counts the texts that were opened, each of which gets an editor of its own. */
  opened: number;
  target: RunTarget;
  onOwnHosts: boolean;
  time: string;
  tags: string;
  lane: Lane;
}

export const useNewCampaign = create<NewCampaignState>(() => ({
  draft: null,
  opened: 0,
  target: { kind: 'local' },
  onOwnHosts: false,
  time: '',
  tags: '',
  lane: 'normal',
}));

/** The first example stands in for a draft that is not there, or cannot be read. */
export async function loadDraft(): Promise<void> {
  if (useNewCampaign.getState().draft) return;
  const [example = null] = await call('campaigns.examples');
  let draft: CampaignDraft | null = example;
  try {
    draft = (await call('campaigns.draft')) ?? example;
  } finally {
    useNewCampaign.setState((state) => ({ draft: state.draft ?? draft }));
  }
}

export function changeDraft(changes: Partial<CampaignDraft>): void {
  const draft = { name: '', text: '', keptText: '', folder: '', ...useNewCampaign.getState().draft, ...changes };
  useNewCampaign.setState({ draft });
  attempt(() => call('campaigns.keepDraft', draft));
}

export async function openDraft({ name, text, folder }: Omit<CampaignDraft, 'keptText'>): Promise<void> {
  const { draft, opened } = useNewCampaign.getState();
  const question = { title: 'Replace the text?', message: 'Your changes to it will be lost.', action: 'Replace' };
  if (draft && draft.text !== draft.keptText && !(await confirmed(question))) return;
  changeDraft({ name, text, folder, keptText: text });
  useNewCampaign.setState({ opened: opened + 1, onOwnHosts: false });
}

export async function openFile(): Promise<void> {
  const file = await pickFile({ title: 'Open a campaign or sweep file', extensions: EXTENSIONS });
  if (file) await openDraft({ ...(await call('experiments.readFile', file)), folder: file.folder ?? '' });
}

/** Has the user pick the config that the text could not find, and writes its copy's path in place of the old one. */
export async function chooseBase({ start, column }: Diagnostic): Promise<void> {
  const file = await pickFile({ title: 'Choose the config to start from', extensions: EXTENSIONS });
  if (!file) return;
  const path = await call('campaigns.keepBase', file);
  const text = useNewCampaign.getState().draft?.text ?? '';
  const lineStart = Math.max(0, start - column + 1);
  const field = new RegExp(`((?:base_?file|template_?file_?path)"?\\s*:\\s*)(?:${STRING.source})`, 'i');
  const rest = text.slice(lineStart).replace(field, (_, name: string) => name + JSON.stringify(path));
  changeDraft({ text: text.slice(0, lineStart) + rest });
}
