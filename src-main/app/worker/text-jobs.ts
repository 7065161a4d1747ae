// What is done with the texts that users write. Arguments and results are plain data, so another thread can do it.
import type { Analysis, LibraryEntry } from '../../../src-shared/api/experiments.ts';
import type { ConfigEdit } from '../../../src-shared/model/experiment/diagnostic.ts';
import { editConfig } from '../../experiment/edit-config.ts';
import { endNs } from '../../experiment/pattern.ts';
import { readConfig } from '../../experiment/read-config.ts';
import { previewOf, readProposal } from '../campaigns/campaign-drafts.ts';
import { analyse } from '../experiments/experiment-analysis.ts';

export const configJobs = {
  analyse: ({ text }: { text: string }): Analysis => analyse(text),
  edit({ text: before, edits }: { text: string; edits: ConfigEdit[] }): { text: string; analysis: Analysis } {
    const text = editConfig(before, edits);
    return { text, analysis: analyse(text) };
  },
  summarise({ text }: { text: string }): Pick<LibraryEntry, 'description' | 'size'> {
    const { config, draft } = readConfig(text);
    const size = config && { followers: config.groupSize, plannedNs: Math.max(...config.trafficPatterns.map(endNs)) };
    return { description: draft?.description ?? '', size };
  },
};

export const textJobs = { ...configJobs, previewOf, readProposal };
