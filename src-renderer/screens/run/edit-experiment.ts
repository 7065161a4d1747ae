import { MAX_NAME_LENGTH } from '../../../src-shared/api/limits.ts';
import { call } from '../../platform/api.ts';
import { navigate } from '../../shell/router.ts';
import type { ChosenExperiment } from '../../shell/run-request.ts';
import { draftOf, replaceDraft } from '../experiment/actions.ts';
import { openDraft, useExperiment } from '../experiment/store.ts';

/** Opens a config on the Experiment screen, asking first if that would lose changes. */
export async function editExperiment({ name, text }: ChosenExperiment): Promise<void> {
  // The editor may not have been shown since the restart, and its draft is then only on disk.
  const kept = useExperiment.getState().draft ? null : await call('experiments.draft');
  if (kept) openDraft(kept);
  const isOpen = useExperiment.getState().draft?.text === text;
  if (isOpen || (await replaceDraft(draftOf({ name: name.slice(0, MAX_NAME_LENGTH), text })))) navigate('experiment');
}
