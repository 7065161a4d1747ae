// A run's config, in the words of the text that it was made from.
import { isDeepStrictEqual } from 'node:util';
import type { ConfigEdit, EditValue, FieldPath } from '../../src-shared/model/experiment/diagnostic.ts';
import { editConfig } from './edit-config.ts';
import { completed, experimentText } from './experiment.ts';
import { readConfig } from './read-config.ts';
import { readMessage } from './read-message.ts';

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

function editsBetween(from: unknown, to: unknown, path: FieldPath = []): ConfigEdit[] {
  if (isDeepStrictEqual(from, to)) return [];
  if (Array.isArray(from) && Array.isArray(to) && from.length === to.length)
    return to.flatMap((item, index) => editsBetween(from[index], item, [...path, index]));
  if (!isObject(from) || !isObject(to) || Array.isArray(to)) return [{ path, value: (to ?? null) as EditValue | null }];
  return Object.keys({ ...from, ...to }).flatMap((key) => editsBetween(from[key], to[key], [...path, key]));
}

/** As a run of this text would store it. */
function storedForm(text: string): string | undefined {
  const { draft } = readConfig(text);
  return draft ? experimentText(completed(draft)) : undefined;
}

/**
 * `source`, with whatever flags changed written into it, so that it means exactly what `stored` does.
 * Undefined if it cannot be made to.
 */
export function commentedConfig(stored: string, source: string): string | undefined {
  // The editor counts a line's end as one character.
  const text = source.replaceAll(/\r\n?/g, '\n');
  const own = storedForm(text);
  if (own === undefined) return undefined;
  if (own === stored) return text;
  const [from, to] = [own, stored].map((one) => readMessage('Experiment', one).written);
  const edited = editConfig(text, editsBetween(from, to));
  return storedForm(edited) === stored ? edited : undefined;
}
