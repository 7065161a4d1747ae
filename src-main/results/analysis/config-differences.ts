// How configs differ, field by field, whatever their layout and comments.
import type { ConfigDifference } from '../../../src-shared/api/runs.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import { toProtoJson } from '../../../src-shared/wire/reflection.ts';
import { storedExperiment } from '../../experiment/experiment.ts';
import { fieldLabeller, valueTexts } from './config-words.ts';

const isMessage = (value: unknown): value is object => typeof value === 'object' && value !== null;
const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

function* fieldsOf(value: unknown, path: string): Generator<[path: string, value: string]> {
  if (!isMessage(value)) yield [path, String(value)];
  else if (Array.isArray(value)) {
    if (!value.some(isMessage)) yield [path, value.join(', ')];
    else for (const [index, item] of value.entries()) yield* fieldsOf(item, `${path}[${index}]`);
  } else if (Object.keys(value).length === 0) {
    // An empty message still says something, such as which kind of traffic this is.
    if (path !== '') yield [path, '{}'];
  } else {
    // A map's keys are the user's own words.
    const nameOf = path === 'follower_alias_to_id' ? String : snakeCase;
    for (const [name, field] of Object.entries(value)) yield* fieldsOf(field, `${path && `${path}.`}${nameOf(name)}`);
  }
}

function read(text: string): Map<string, string> {
  try {
    return new Map(fieldsOf(toProtoJson('Experiment', storedExperiment(text)), ''));
  } catch (error) {
    throw inputError(`A run's config could not be read: ${messageOf(error)}.`);
  }
}

export function configDifferences(texts: readonly string[]): ConfigDifference[] {
  const configs = texts.map(read);
  const paths = [...new Set(configs.flatMap((fields) => [...fields.keys()]))];
  const labelOf = fieldLabeller(paths);
  return paths
    .map((path) => ({ path, values: configs.map((fields) => fields.get(path) ?? null) }))
    .filter(({ values }) => new Set(values).size > 1)
    .map(({ path, values }) => ({ path, values, label: labelOf(path), texts: valueTexts(path, values) }));
}
