import { createContext, use, useState } from 'react';
import {
  type ConfigEdit,
  type Diagnostic,
  type EditValue,
  type FieldPath,
  isError,
} from '../../../../src-shared/model/experiment/diagnostic.ts';
import { fieldAt, type SchemaField } from '../../../parts/experiment/schema.ts';
import { editDraft, useExperiment } from '../../../state/experiment-store.ts';
import { attempt } from '../../../ui/toasts.tsx';

/** The path that the controls inside start from. */
export const Within = createContext<FieldPath>([]);

/** `at` is a field's name, or several joined by dots. */
export function usePath(at: string | FieldPath = []): FieldPath {
  return [...use(Within), ...(typeof at === 'string' ? at.split('.') : at)];
}

function valueAt(values: unknown, path: FieldPath): unknown {
  return path.reduce((value: unknown, step, depth) => {
    const field = fieldAt(path.slice(0, depth + 1));
    return (value as Record<string, unknown> | null | undefined)?.[field?.name === step ? field.key : step];
  }, values);
}

export function useValue<Value>(at: string | FieldPath): Value | undefined {
  const path = usePath(at);
  return (useExperiment((state) => valueAt(state.values, path)) ?? undefined) as Value | undefined;
}

export function startsWith(path: FieldPath, start: FieldPath): boolean {
  return start.every((step, depth) => String(step) === String(path[depth]));
}

/** The worst problem at a path or, with `andInside`, beneath it. */
export function useProblem(path: FieldPath, andInside = false): Diagnostic | undefined {
  return useExperiment(({ analysis }) => {
    const here = analysis?.diagnostics.filter(
      (one) => startsWith(one.path, path) && (andInside || one.path.length === path.length),
    );
    return here?.find(isError) ?? here?.[0];
  });
}

export function apply(...edits: ConfigEdit[]): void {
  attempt(() => editDraft(edits));
}

/** What a control shows: the user's choice while main writes it into the text, and then what the text says. */
export function useShown<Value>(actual: Value): [shown: Value, choose: (value: Value, edits: ConfigEdit[]) => void] {
  const [pending, setPending] = useState<{ value: Value }>();
  function choose(value: Value, edits: ConfigEdit[]): void {
    const choice = { value };
    setPending(choice);
    attempt(() => editDraft(edits).finally(() => setPending((latest) => (latest === choice ? undefined : latest))));
  }
  return [pending ? pending.value : actual, choose];
}

/** A message as a person would write it: without the fields that hold their defaults. */
export function withoutDefaults(message: object, fields: SchemaField[]): Record<string, EditValue> {
  return Object.fromEntries(
    fields.flatMap(({ name, key, oneof, fields: inner }) => {
      const value = (message as Record<string, EditValue | null | undefined>)[key];
      if (value === null || value === undefined || (!value && oneof.length === 0)) return [];
      if (!inner) return [[name, value]];
      const trimmed = (item: unknown): EditValue => withoutDefaults(item as object, inner);
      return [[name, Array.isArray(value) ? value.map(trimmed) : trimmed(value)]];
    }),
  );
}

export function lowestUnused(numbers: readonly number[]): number {
  const used = new Set(numbers);
  let number = 0;
  while (used.has(number)) number++;
  return number;
}
