import type { Analysis, Draft } from '../../src-shared/api/experiments.ts';
import { MAX_NAME_LENGTH } from '../../src-shared/api/limits.ts';
import { call } from '../platform/api.ts';
import { createDraftStore } from './drafts/draft-store.ts';
import { keptStore } from './kept.ts';
import type { ChosenExperiment } from './run-request.ts';
import { leaveDraft, useSetUp } from './set-up-store.ts';

export const experimentDraft = createDraftStore<Draft, Analysis>('experiment-draft', {
  analyse: (request) => call('experiments.analyse', request),
  edit: (request) => call('experiments.edit', request),
  draft: () => call('experiments.draft'),
  keepDraft: (request) => call('experiments.keepDraft', request),
  unsavedDrafts: () => call('experiments.unsavedDrafts'),
  forgetDraft: (request) => call('experiments.forgetDraft', request),
});
export const useExperiment = experimentDraft.state;

const useChosenPattern = keptStore('pattern', { index: 0 });

export const choosePattern = (index: number): void => useChosenPattern.setState({ index });

/** The pattern that the form and the picture show. */
export function usePatternIndex(): number {
  const count = useExperiment(({ readable }) => readable?.patternLabels.length ?? 0);
  return Math.max(0, Math.min(useChosenPattern().index, count - 1));
}

export const nameOf = ({ name }: Draft): string => name.trim() || 'Untitled';

/** Two experiments may have one text, so the name counts too. */
export function holds(draft: Draft | null, other: ChosenExperiment | null): boolean {
  if (!draft || draft.text !== other?.text) return false;
  return nameOf(draft) === other.name.slice(0, MAX_NAME_LENGTH).trim();
}

useExperiment.subscribe(({ draft, opened }, before) => {
  const isHanded = holds(before.draft, useSetUp.getState().handed);
  if (opened !== before.opened) {
    choosePattern(0);
    if (before.draft) leaveDraft({ ...before.draft, name: nameOf(before.draft) }, isHanded);
  } else if (draft && draft !== before.draft && isHanded) {
    // The Run screen must not keep an old version of what is being edited, under the same name.
    useSetUp.setState({ handed: { name: nameOf(draft), text: draft.text } });
  }
});
