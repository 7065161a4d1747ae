import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatCount } from '../../../proto/units.ts';
import { limits } from '../../../src-main/experiment/limits.ts';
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

test('it states the limits that hold', () => {
  const { fileBytes, messageBytes, shortestRestNs, ...counts } = limits;
  const figures = [`${fileBytes / 2 ** 20} MiB`, `${messageBytes / 2 ** 30} GiB`, `${shortestRestNs / 1000} µs`];
  const section = page.slice(page.indexOf('## Limits'));
  for (const figure of [...figures, ...Object.values(counts).map(formatCount)])
    expect(section).toContain(`| ${figure} `);
});

test('its sample config is sound', () => {
  expect(readConfig(/```textproto\n(.*?)```/s.exec(page)[1]).diagnostics).toEqual([]);
});
