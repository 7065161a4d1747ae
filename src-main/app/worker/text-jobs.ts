// What is done with the texts that users write. Arguments and results are plain data, so another thread can do it.
import type { ResultOf } from '../../../src-shared/api/api.ts';
import type { Analysis, LibraryEntry } from '../../../src-shared/api/experiments.ts';
import type { TextChange } from '../../../src-shared/model/experiment/diagnostic.ts';
import { changeText } from '../../experiment/change-text.ts';
import { endNs } from '../../experiment/pattern.ts';
import { readConfig } from '../../experiment/read-config.ts';
import { readSpec } from '../../studies/accept/spec/read-spec.ts';
import { analyseCampaign, previewOf, readProposal } from '../campaigns/campaign-drafts.ts';
import { analyse } from '../experiments/experiment-analysis.ts';

export const configJobs = {
  analyse: ({ text }: { text: string }): Analysis => analyse(text),
  edit({ text: before, ...change }: { text: string } & TextChange): { text: string; analysis: Analysis } {
    const text = changeText(before, change, 'Experiment');
    return { text, analysis: analyse(text) };
  },
  summarise({ text }: { text: string }): Pick<LibraryEntry, 'description' | 'values' | 'size'> {
    const { config, draft } = readConfig(text);
    const size = config && { followers: config.groupSize, plannedNs: Math.max(...config.trafficPatterns.map(endNs)) };
    return { description: draft?.description ?? '', values: draft ?? null, size };
  },
};

function editCampaign({ text: before, ...change }: { text: string } & TextChange): ResultOf<'campaigns.edit'> {
  const text = changeText(before, change, 'Campaign');
  return { text, analysis: analyseCampaign({ text }) };
}

const checkSpec = ({ text }: { text: string }): ResultOf<'accept.checkSpec'> => readSpec(text).diagnostics;

export const textJobs = { ...configJobs, checkSpec, analyseCampaign, editCampaign, previewOf, readProposal };
