import type { Draft } from '../../src-shared/api/experiments.ts';
import { MAX_NAME_LENGTH } from '../../src-shared/api/limits.ts';
import { experimentDraft, holds, useExperiment } from './experiment-store.ts';
import { navigate } from './router.ts';
import type { ChosenExperiment } from './run-request.ts';

export function draftOf({ name, text }: { name: string; text: string }, isSaved = false): Draft {
  return { name, text, keptText: text, savedAs: isSaved ? name : null };
}

/** Opens a config on the Experiment screen, asking first if that would lose changes. */
export async function editExperiment({ name, text }: ChosenExperiment, isSaved = false): Promise<void> {
  // The editor may not have been shown since the restart, and its draft is then only on disk.
  await experimentDraft.load();
  const { draft } = useExperiment.getState();
  const isOpen = holds(draft, { name, text }) && (!isSaved || draft?.savedAs === name);
  if (isOpen || (await experimentDraft.replace(draftOf({ name: name.slice(0, MAX_NAME_LENGTH), text }, isSaved))))
    navigate('experiment');
}
