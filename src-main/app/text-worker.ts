// The thread that reads what the user types. The largest config takes seconds, in which the leader's own thread must
// go on answering heartbeats and the page.
import { parentPort } from 'node:worker_threads';
import type { ConfigEdit } from '../../proto/diagnostic.ts';
import { editConfig } from '../experiment/edit-config.ts';
import { previewOf, readProposal } from './campaign-drafts.ts';
import { enveloped } from './envelope.ts';
import { analyse } from './experiment-analysis.ts';
import { readLibrary } from './experiment-library.ts';

const jobs = {
  analyse,
  edit({ text: before, edits }: { text: string; edits: ConfigEdit[] }) {
    const text = editConfig(before, edits);
    return { text, analysis: analyse(text) };
  },
  readLibrary,
  previewOf,
  readProposal,
};

export type TextJobs = typeof jobs;

parentPort?.on('message', ({ name, args }: { name: keyof TextJobs; args: never }) => {
  void enveloped<unknown>(() => jobs[name](args)).then((envelope) => parentPort?.postMessage(envelope));
});
