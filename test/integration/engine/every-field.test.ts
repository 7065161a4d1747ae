// Runs every entry of fields/effects.ts. test/unit/experiment/every-field.test.ts holds them against the schema.
import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { editConfig } from '../../../src-main/experiment/edit-config.ts';
import { cli, scratchFolder } from '../../support/cli.ts';
import { oneFlow, savedRun } from '../../support/experiments.mjs';
import { type LocalRun, runLocal } from '../../support/local-run.ts';
import {
  atTheDevice,
  type Effect,
  ofExperiments,
  ofLoneLeaders,
  ofPatterns,
  onStandInGpus,
  onTwoCores,
  pathOf,
} from './fields/effects.ts';
import { counted } from './fields/shows.ts';

const faults = { 0: { logPosts: 100, logConnections: true } };

function changed(config: object, edits: [field: string, value: unknown][]) {
  return JSON.parse(
    editConfig(
      JSON.stringify(config),
      edits.map(([field, value]) => ({ path: pathOf(field), value })),
    ),
  );
}

const runs = new Map<string, LocalRun>();

/** Many entries have the same base, which runs once. */
async function local({ trafficPatterns, ...rest }) {
  const key = JSON.stringify([trafficPatterns, rest]);
  // The fault injector reads the buffers.
  const options = rest.memory ? { onGpus: { STAND_IN_PEER_MEMORY: '1' } } : { faults };
  if (!runs.has(key)) runs.set(key, await runLocal({ patterns: trafficPatterns, ...rest }, options));
  return runs.get(key);
}

async function loneLeader(config: object) {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  const flags = ['--leader_config_file=config.json', '--ip=127.0.0.1', '--leader_port=0', '--out=run'];
  await cli(['leader', ...flags], { cwd: folder });
  return savedRun(folder);
}

function check({ field, see, seen }: Effect, pair: LocalRun[], patternId = 0) {
  expect(seen[0], `${field} must make a difference`).not.toEqual(seen[1]);
  return [field, pair.map((run) => see(run, patternId))];
}

async function together(effects: Effect[], groupSize: number) {
  const base = { groupSize, trafficPatterns: effects.map((effect) => effect.base) };
  const edits = effects.map(({ field, value }, id) => [`traffic_patterns.${id}.${field}`, value]);
  const pair = [await local(base), await local(changed(base, edits))];
  for (const run of pair) expect(run.status, run.stderr).toBe(0);
  expect(Object.fromEntries(effects.map((effect, id) => check(effect, pair, id)))).toEqual(
    Object.fromEntries(effects.map(({ field, seen }) => [field, seen])),
  );
}

const alone = (run) => async (effect: Effect) => {
  const { field, base, value, seen } = effect;
  const pair = [await run(base), await run(changed(base, [[field, value]]))];
  expect(check(effect, pair)).toEqual([field, seen]);
};

describe('changing one field changes what happens', () => {
  it('in a pattern', () => together(ofPatterns, 3));
  it('at the device', () => together(atTheDevice, 2));
  it.each(ofExperiments)('$field', alone(local));
  it.skipIf(availableParallelism() < 2).each(onTwoCores)('$field', alone(local));
  it.each(onStandInGpus)('$field', alone(local));
  it.each(ofLoneLeaders)('$field', alone(loneLeader));
});

it('no entry can pass for a field that is only copied into the plan', async () => {
  const copied = {
    field: 'metrics_collection.bypass_tdigest_buffering',
    base: counted(6, oneFlow),
    value: true,
    see: (run) => run.result(0).numCompletions,
  };
  await expect(together([{ ...copied, seen: ['6', '6'] }], 2)).rejects.toThrow('must make a difference');
  await expect(together([{ ...copied, seen: ['6', '7'] }], 2)).rejects.toThrow('to deeply equal');
});
