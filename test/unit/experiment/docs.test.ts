import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { projectRoot } from '../../support/cli.ts';
import { configFields, examples } from './configs.ts';

const page = readFileSync(join(projectRoot, 'docs', 'config.md'), 'utf8');

test('the config reference names every field, enum value and example', () => {
  const names = configFields().flatMap(({ field, path }) => [
    path.at(-1),
    ...Object.keys(field.resolvedType?.values ?? {}),
  ]);
  const expected = [...names, ...examples.map(({ name }) => name)].filter(
    (name) => !/_UNKNOWN|_UNSPECIFIED/.test(name),
  );
  expect(expected.length).toBeGreaterThan(100);
  expect(expected.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

test('its sample config is sound', () => {
  expect(readConfig(/```textproto\n(.*?)```/s.exec(page)[1]).diagnostics).toEqual([]);
});
