// A choice such as the kind of traffic displaces fields. This remembers the text as it was, to bring them back.
import type { ConfigEdit, FieldCopy, FieldPath, TextChange } from '../../../src-shared/model/experiment/diagnostic.ts';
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
  /** The items that lists have lost since, which `text` still has. */
  without?: FieldPath[];
  /** Set where `value` is the present choice, and this holds what it displaced: these edits and `paths` undo that. */
  back?: ConfigEdit[];
}

const MOST_REMEMBERED = 30;

const pathsOf = ({ edits, copies = [] }: TextChange): FieldPath[] => [
  ...edits.map(({ path }) => path),
  ...copies.flatMap(({ paths }) => paths),
];

const copyOf = ({ text, without, paths }: LeftChoice): FieldCopy => ({ from: text, without, paths });

function recall(left: readonly LeftChoice[], { control, from, to }: Switch) {
  const own = left.filter((one) => one.control === control);
  return {
    earlier: own.find(({ value, back }) => !back && value === to),
    displaced: own.find(({ value, back }) => back && value === from),
  };
}

/** The text to start from and the change to it, which together make the choice. */
export function requestFor(left: readonly LeftChoice[], choice: Switch, text: string): TextChange & { text: string } {
  const { change, aside } = choice;
  const { earlier, displaced } = recall(left, choice);
  if (earlier?.onlySwitchedUntil === text) return { text: earlier.text, edits: [] };
  const freed = aside?.back ? undefined : displaced;
  const own = earlier ? [copyOf({ ...earlier, paths: [...pathsOf(change), ...earlier.paths] })] : change.copies;
  return {
    text,
    edits: [...change.edits, ...(aside?.edits ?? []), ...(freed?.back ?? [])],
    copies: [...(own ?? []), ...(freed ? [copyOf(freed)] : [])],
  };
}

export function afterSwitch(left: readonly LeftChoice[], choice: Switch, before: string, after: string): LeftChoice[] {
  const { control, from, to, change, aside } = choice;
  const { earlier, displaced } = recall(left, choice);
  const now: LeftChoice = { control, value: from, text: before, paths: [], onlySwitchedUntil: before };
  const others = left.filter((one) => one.control !== control || !(one.back || one.value === from || one.value === to));
  const written = [...pathsOf(change), ...pathsOf(aside ?? { edits: [] })];
  const isWritten = (path: FieldPath): boolean => written.some((one) => startsWith(one, path) || startsWith(path, one));
  const all = [...others, now].map((one) => {
    if (one.control !== control) return one.back ? except(one, isWritten) : one;
    const paths = new Map(
      [...one.paths, ...pathsOf(change), ...(earlier?.paths ?? [])].map((path) => [path.join(), path]),
    );
    const until = one.onlySwitchedUntil;
    return { ...one, paths: [...paths.values()], onlySwitchedUntil: until === before ? after : until };
  });
  if (aside?.back) {
    const { edits = [], paths = [] } = aside.back;
    all.push({ ...(displaced ?? { ...now, paths, back: edits }), value: to });
  }
  return all.slice(-MOST_REMEMBERED);
}

/** A path for which `move` gives nothing is forgotten. */
function withPaths(one: LeftChoice, move: (path: FieldPath) => FieldPath[]): LeftChoice {
  const back = one.back?.flatMap(({ path: old, value }) => move(old).map((path) => ({ path, value })));
  return { ...one, paths: one.paths.flatMap(move), back };
}

function except(one: LeftChoice, isSettled: (path: FieldPath) => boolean): LeftChoice {
  return withPaths(one, (path) => (isSettled(path) ? [] : [path]));
}

/** The items after a removed one move up, and take their choices along. */
function afterRemoval(left: readonly LeftChoice[], item: FieldPath): LeftChoice[] {
  const depth = item.length - 1;
  function move(path: FieldPath): FieldPath[] {
    if (startsWith(path, item)) return [];
    const index = Number(path[depth]);
    const isAfter = startsWith(path, item.slice(0, depth)) && index > Number(item[depth]);
    return [isAfter ? path.with(depth, index - 1) : path];
  }
  return left.flatMap((one) =>
    move(JSON.parse(one.control) as FieldPath).map((control) => ({
      ...withPaths(one, move),
      control: JSON.stringify(control),
      without: [...(one.without ?? []), item],
    })),
  );
}

/** What the user sets afterwards stays. */
export function afterEdits(left: readonly LeftChoice[], edits: readonly ConfigEdit[]): LeftChoice[] {
  return edits.reduce(
    (before, { path, value }) => {
      const rest = before.map((one) => except(one, (remembered) => startsWith(path, remembered)));
      return value === null && typeof path.at(-1) === 'number' ? afterRemoval(rest, path) : rest;
    },
    [...left],
  );
}
