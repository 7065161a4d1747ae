// Each config field, run for real, with its effect observed. The last test holds the list against the schema.
import type { Type } from 'protobufjs';
import { describe, expect, it } from 'vitest';
import { typeOf } from '../../../src-shared/wire/reflection.ts';
import { configs } from './fields/shows.ts';

describe('traffic', async () => {
  await import('./fields/traffic.ts');
});
describe('posting', async () => {
  await import('./fields/posting.ts');
});
describe('resources', async () => {
  await import('./fields/resources.ts');
});

it('sets every config field of the schema somewhere above', () => {
  const unset = new Set<string>();
  const isOurs = (type: unknown): type is Type =>
    (type as Type | null)?.fields !== undefined && !(type as Type).fullName.startsWith('.google');
  const list = (type: Type) =>
    type.resolveAll() &&
    type.fieldsArray.forEach((field) => {
      unset.add(field.fullName);
      if (isOurs(field.resolvedType)) list(field.resolvedType);
    });
  const strike = (type: Type, message: object) =>
    Object.entries(message).forEach(([name, value]) => {
      const field = type.fields[name === 'patterns' ? 'trafficPatterns' : name];
      if (value === undefined) return;
      unset.delete(field.fullName);
      if (isOurs(field.resolvedType)) for (const item of [value].flat()) strike(field.resolvedType, item);
    });
  list(typeOf('Experiment'));
  expect(unset.size).toBeGreaterThan(70);
  for (const config of configs) strike(typeOf('Experiment'), config);
  expect([...unset]).toEqual([]);
});
