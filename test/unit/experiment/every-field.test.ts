// No field is accepted and then ignored: each has an effect that test/integration/engine/every-field.test.ts observes.
import { expect, test } from 'vitest';
import { editConfig } from '../../../src-main/experiment/edit-config.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { findField, messageTypeOf } from '../../../src-main/experiment/syntax/fields.ts';
import { typeOf } from '../../../src-shared/wire/reflection.ts';
import {
  atTheDevice,
  inert,
  ofExperiments,
  ofLoneLeaders,
  ofPatterns,
  onStandInGpus,
  onTwoCores,
  pathOf,
} from '../../integration/engine/fields/effects.ts';
import { configFields, configText } from './configs.ts';
import { plantedSchema } from './planted-schema.ts';

const accounted = [
  ...[...ofPatterns, ...atTheDevice].map(({ field }) => `traffic_patterns.${field}`),
  ...[...ofExperiments, ...onTwoCores, ...onStandInGpus, ...ofLoneLeaders].map(({ field }) => field),
  ...Object.keys(inert),
];

function withoutEffect(schema) {
  const tied = new Set();
  for (const path of accounted) {
    let type = schema;
    for (const name of pathOf(path).filter((step) => typeof step === 'string')) {
      const field = findField(type, name);
      tied.add(field);
      type = messageTypeOf(field);
    }
  }
  return configFields(schema).flatMap(({ field, path }) => (tied.has(field) ? [] : path.join('.')));
}

test('every field of the schema has an entry in fields/effects.ts', () => {
  expect(withoutEffect(typeOf('Experiment'))).toEqual([]);
});

test('a new field has none, whether or not the plan copies it', () => {
  expect(withoutEffect(plantedSchema())).toEqual([
    'traffic_patterns.traffic_characteristics.planted_depth',
    'planted_hosts',
  ]);
});

test.each(Object.entries(inert))('%s is said to have no effect', (field, value) => {
  const path = pathOf(field);
  expect(readConfig(editConfig(configText(), [{ path, value }])).diagnostics).toMatchObject([
    { severity: 'warning', path, message: expect.stringContaining('has no effect') },
  ]);
});
