import { createContext, use, useState } from 'react';
import { useStore } from 'zustand';
import {
  type ConfigEdit,
  type Diagnostic,
  type FieldPath,
  isError,
} from '../../../src-shared/model/experiment/diagnostic.ts';
import { type DraftState, type EditedDraft, startsWith, valueAt } from '../../state/drafts/model.ts';
import { attempt } from '../../ui/toasts.tsx';
import type { TextKind } from '../experiment/editor/editor.ts';

export interface EditedText {
  store: EditedDraft;
  kind: TextKind;
}

/** What the form and the text editor inside it edit. They have no meaning outside one. */
export const Edited = createContext(null as unknown as EditedText);

export function useDraft<Part>(partOf: (state: DraftState) => Part): Part {
  return useStore(use(Edited).store.state, partOf);
}

/** The path that the controls inside start from. */
export const Within = createContext<FieldPath>([]);

/** `at` is a field's name, or several joined by dots. */
export function usePath(at: string | FieldPath = []): FieldPath {
  return [...use(Within), ...(typeof at === 'string' ? at.split('.') : at)];
}

export function useValue<Value>(at: string | FieldPath): Value | undefined {
  const path = usePath(at);
  return useDraft((state) => valueAt(state.readable?.values, path) ?? undefined) as Value | undefined;
}

/** The worst problem at a path or, with `andInside`, beneath it. */
export function useProblem(path: FieldPath, andInside = false): Diagnostic | undefined {
  return useDraft(({ checked }) => {
    const here = checked?.diagnostics.filter(
      (one) => startsWith(one.path, path) && (andInside || one.path.length === path.length),
    );
    return here?.find(isError) ?? here?.[0];
  });
}

export function useApply(): (...edits: ConfigEdit[]) => void {
  const { store } = use(Edited);
  return (...edits) => attempt(() => store.edit(edits));
}

/** What a control shows: the user's choice while main writes it into the text, and then what the text says. */
export function useShown<Value>(actual: Value): [shown: Value, show: (value: Value, until: Promise<void>) => void] {
  const [pending, setPending] = useState<{ value: Value }>();
  function show(value: Value, until: Promise<void>): void {
    const choice = { value };
    setPending(choice);
    attempt(() => until.finally(() => setPending((latest) => (latest === choice ? undefined : latest))));
  }
  return [pending ? pending.value : actual, show];
}

export function lowestUnused(numbers: readonly number[]): number {
  const used = new Set(numbers);
  let number = 0;
  while (used.has(number)) number++;
  return number;
}
