import type { Draft } from '../../src-shared/api/experiments.ts';
import { MAX_NAME_LENGTH } from '../../src-shared/api/limits.ts';
import { call } from '../platform/api.ts';
import { confirmed } from '../ui/dialog.tsx';
import { openDraft, settled, useExperiment } from './experiment-store.ts';
import { navigate } from './router.ts';
import type { ChosenExperiment } from './run-request.ts';

export function draftOf({ name, text }: { name: string; text: string }, isSaved = false): Draft {
  return { name, text, keptText: text, savedAs: isSaved ? name : null };
}

/** False if the user would rather keep what is in the editor. */
export async function replaceDraft(next: Draft): Promise<boolean> {
  const { draft } = await settled();
  const isSafe =
    !draft ||
    draft.text === draft.keptText ||
    (await confirmed({
      title: 'Discard your changes?',
      message: `"${draft.name}" has changes that are not saved.`,
      action: 'Discard',
    }));
  if (isSafe) openDraft(next);
  return isSafe;
}

/** Opens a config on the Experiment screen, asking first if that would lose changes. */
export async function editExperiment({ name, text }: ChosenExperiment): Promise<void> {
  // The editor may not have been shown since the restart, and its draft is then only on disk.
  const kept = useExperiment.getState().draft ? null : await call('experiments.draft');
  if (kept) openDraft(kept);
  const isOpen = useExperiment.getState().draft?.text === text;
  if (isOpen || (await replaceDraft(draftOf({ name: name.slice(0, MAX_NAME_LENGTH), text })))) navigate('experiment');
}
