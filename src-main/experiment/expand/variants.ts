// A campaign file's settings and variants, as changes to a config, and their combinations.
import type { Choice, FieldSetting, Variant } from '../../../src-shared/wire/generated/messages.ts';
import type { Place } from '../checks/place.ts';
import { snakeName } from '../syntax/fields.ts';
import { closestName, quoted } from '../syntax/wording.ts';
import type { Change } from './expansion.ts';
import { covers, type FieldValue, type PathStep, readValue, resolveField, setField } from './field-paths.ts';

/** Conditions can make few combinations out of very many tries. */
const MOST_TRIES = 2_000_000;

export type Option = Change & Omit<Choice, 'value'>;

/** A variant, or a setting, which has no `parameter` and one option. */
export interface Axis {
  place: Place;
  parameter?: string;
  paths: PathStep[][];
  options: Option[];
}

const lastNameOf = (path: readonly PathStep[]): string =>
  path
    .slice(-1)
    .map(({ field }) => snakeName(field))
    .join('');

function axisOf(place: Place, fields: readonly string[], choices: readonly [Place, Choice][], name?: string): Axis {
  const paths = fields
    .map((text, index) => resolveField(place.at('field', index), text))
    .filter((path) => path !== null);
  const parameter = name === '' ? lastNameOf(paths[0] ?? []) : name;
  const options = choices.flatMap(([at, { value: given, ...choice }]): Option | [] => {
    const values = paths.flatMap((path): FieldValue | [] => {
      const last = path.at(-1);
      return (last && readValue(at, last, given)) ?? [];
    });
    const [first] = values;
    if (!first || values.length < fields.length) return [];
    return {
      ...choice,
      place: at,
      fields: paths.map(lastNameOf),
      shownAs: parameter ? { parameter, value: { text: choice.name || first.text, number: first.number } } : undefined,
      apply(config) {
        const missed = paths.findIndex((path, index) => setField(config as never, path, values[index]?.value) === 0);
        if (missed < 0) return undefined;
        return `The config has no place for ${quoted(fields[missed] ?? '')}: a list on the way is too short, or each pattern has another kind of traffic or load.`;
      },
    };
  });
  return { place, parameter, paths, options };
}

const plainChoice = (value: string): Choice => ({ name: '', value, require: [], conflict: [] });

export function settingAxis(place: Place, { field, value }: FieldSetting): Axis {
  return axisOf(place, [field], [[place.at('value'), plainChoice(value)]]);
}

export function variantAxis(place: Place, { name, field, values, choices }: Variant): Axis {
  if (field.length === 0) place.error('This variant needs a field, such as field: "batch_size".');
  if (values.length + choices.length === 0) place.error('This variant needs values, such as values: ["1", "16"].');
  if (values.length > 0 && choices.length > 0)
    place.at('choices').error('choices cannot stand beside values. Keep one.');
  const all = [
    ...values.map((value, index): [Place, Choice] => [place.at('values', index), plainChoice(value)]),
    ...choices.map((choice, index): [Place, Choice] => [place.at('choices', index), choice]),
  ];
  return axisOf(place, field, all, name);
}

/** Checks one configuration's axes against each other. `names` are those that exist before the first. */
export function checkAxes(axes: readonly Axis[], names: readonly string[], reserved: string): void {
  const known = new Set(names);
  for (const [index, { place, parameter, paths, options }] of axes.entries()) {
    const earlier = axes.slice(0, index);
    if (earlier.some((other) => other.paths.some((path) => paths.some((later) => covers(later, path))))) {
      place.error('This replaces a field that an earlier variant or set has given its value. Keep one.');
    } else if (parameter && (parameter === reserved || earlier.some((other) => other.parameter === parameter))) {
      place.error(`The name ${quoted(parameter)} is taken. Give this variant another name.`);
    }
    for (const option of options) {
      for (const list of ['require', 'conflict'] as const) {
        for (const [at, name] of option[list].entries()) {
          if (known.has(name)) continue;
          const meant = closestName(name, [...known]);
          option.place
            .at(list, at)
            .error(
              `No configuration, and no choice of an earlier variant, is named ${quoted(name)}.${meant ? ` Did you mean ${quoted(meant)}?` : ''}`,
            );
        }
      }
    }
    for (const { name, place: at } of options.filter((option) => option.name !== '')) {
      if (known.has(name)) at.at('name').error(`The name ${quoted(name)} is taken.`);
      known.add(name);
    }
  }
}

/** Depth first, in the order written. Null if there are more than `most`. No config is made here. */
export function combine(axes: readonly Axis[], configuration: string, most: number): Option[][] | null {
  let rows: Option[][] = [[]];
  let tries = 0;
  for (const [depth, { options }] of axes.entries()) {
    tries += rows.length * options.length;
    const canShrink = axes
      .slice(depth)
      .some((axis) => axis.options.some((one) => one.require.length + one.conflict.length > 0));
    if (tries > MOST_TRIES || (!canShrink && rows.length * options.length > most)) return null;
    rows = rows.flatMap((row) => {
      const isChosen = (name: string) => name === configuration || row.some((option) => option.name === name);
      const fitting = options.filter(({ require, conflict }) => require.every(isChosen) && !conflict.some(isChosen));
      return fitting.map((option) => [...row, option]);
    });
  }
  return rows.length > most ? null : rows;
}
