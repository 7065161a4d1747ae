// A choice such as the kind of traffic displaces fields. This remembers the text as it was, to bring them back.
import type { ConfigEdit, FieldPath, TextChange } from '../../../src-shared/model/experiment/diagnostic.ts';
import { type Switch, startsWith } from './model.ts';

export interface LeftChoice {
  /** The JSON of its path. */
  control: string;
  value: string;
  /** As it was when this choice was left. */
  text: string;
  /** What its control has changed since. */
  paths: FieldPath[];
  /** The latest text that differs from `text` only by its control's doing. */
  onlySwitchedUntil: string;
}

const MOST_REMEMBERED = 30;

const pathsOf = ({ edits, copy }: TextChange): FieldPath[] => [
  ...edits.map(({ path }) => path),
  ...(copy?.paths ?? []),
];

/** The text to start from and the change to it, which together make the choice. */
export function requestFor(left: readonly LeftChoice[], choice: Switch, text: string): TextChange & { text: string } {
  const { control, to, change } = choice;
  const earlier = left.find((one) => one.control === control && one.value === to);
  if (!earlier) return { text, ...change };
  if (earlier.onlySwitchedUntil === text) return { text: earlier.text, edits: [] };
  return { text, edits: change.edits, copy: { from: earlier.text, paths: [...pathsOf(change), ...earlier.paths] } };
}

export function afterSwitch(left: readonly LeftChoice[], choice: Switch, before: string, after: string): LeftChoice[] {
  const { control, from, to, change } = choice;
  const restored = left.find((one) => one.control === control && one.value === to)?.paths ?? [];
  const others = left.filter((one) => one.control !== control || (one.value !== from && one.value !== to));
  const all = [...others, { control, value: from, text: before, paths: [], onlySwitchedUntil: before }];
  return all.slice(-MOST_REMEMBERED).map((one) => {
    if (one.control !== control) return one;
    const paths = new Map([...one.paths, ...pathsOf(change), ...restored].map((path) => [path.join(), path]));
    const until = one.onlySwitchedUntil;
    return { ...one, paths: [...paths.values()], onlySwitchedUntil: until === before ? after : until };
  });
}

/** What the user sets afterwards stays. Once a list has lost an item, its paths lead to other items. */
export function afterEdits(left: readonly LeftChoice[], edits: readonly ConfigEdit[]): LeftChoice[] {
  const lists = edits.flatMap(({ path, value }) =>
    value === null && typeof path.at(-1) === 'number' ? [path.slice(0, -1)] : [],
  );
  const isShifted = (path: FieldPath): boolean =>
    lists.some((list) => path.length > list.length && startsWith(path, list));
  const isEdited = (path: FieldPath): boolean => edits.some((edit) => startsWith(edit.path, path));
  return left
    .filter(({ control }) => !isShifted(JSON.parse(control) as FieldPath))
    .map((one) => ({ ...one, paths: one.paths.filter((path) => !isEdited(path)) }));
}
