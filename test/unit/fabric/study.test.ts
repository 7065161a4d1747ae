// The whole fabric check on stand-ins: its record, its exports, and hosts that drop out.
import { readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { findingsOfCheck } from '../../../src-main/findings/findings.ts';
import { exportRecord } from '../../../src-main/reports/export-record.ts';
import { CheckWriter } from '../../../src-main/results/fabric/check-writer.ts';
import { pathsOf, readCheck } from '../../../src-main/results/fabric/stored-check.ts';
import { listChecks } from '../../../src-main/results/store/history.ts';
import { openRecord } from '../../../src-main/results/store/open-record.ts';
import { fabricStudy, resumedFabricStudy } from '../../../src-main/studies/fabric/fabric-study.ts';
import { refuseIfTooLarge } from '../../../src-main/studies/fabric/size.ts';
import { type ModelCluster, modelCluster } from '../../model/cluster.ts';
import { planted } from '../../model/fabric-table.ts';
import { accusedIn } from '../../model/fluid-check.ts';
import { conductOn } from '../../model/studies.ts';

/** `onStep` hears each activity. */
async function checked(
  model: ModelCluster,
  { quick = false, onStep = (_activity: string): unknown => undefined } = {},
) {
  const steps: string[] = [];
  const { record } = await conductOn(
    model,
    { device: 'all' },
    (target) => fabricStudy({ target, quick, timeNs: 1e8, seed: 1, tags: [], criteria: null }),
    {
      level: 'stand-ins',
      listsGroups: true,
      onEvent: (event) => event.type === 'step' && steps.push(event.step.activity) && onStep(event.step.activity),
    },
  );
  const csv = async (): Promise<Record<string, string>[]> =>
    parse(await text((await exportRecord(record, { format: 'csv' })) as never), { columns: true });
  return { record, check: record.check, steps, csv };
}

const small = (more = {}) => modelCluster({ hosts: 4, rails: 2, noise: 0.02, counters: [], ...more });

test('stand-ins name the same three faults as the fluid model, and charge a leaf to no host', async () => {
  const { model, expected } = planted('4 × 8 at 1:1', 'three at once', 2, { hosts: 18, hostsPerLeaf: 6, counters: [] });
  const { check, steps } = await checked(model, { quick: true });
  expect(accusedIn(check)).toEqual(expected);
  expect(steps[1]).toMatch(/^Checking 36 ports in 13 rounds, which takes about \d+ s/);
  expect(steps.filter((step) => step.startsWith('Round')).at(-1)).toMatch(/^Round 13 of 13/);
  const failed = findingsOfCheck(check).filter(({ status }) => status === 'fail');
  expect(failed.map(({ code, subject }) => [code, Object.keys(subject)])).toEqual([
    ['path-slow', ['host', 'device', 'rail']],
    ['host-slow', ['host']],
    ['uplinks-slow', ['group', 'rail']],
  ]);
});

test('InfiniBand rails and Ethernet storage ports are retested side by side', async () => {
  const faults = ['mlx5_0', 'mlx5_1'].map((device, index) => ({
    kind: 'slow-port',
    host: `gpu0${1 + 3 * index}`,
    device,
    share: 0.5,
  }));
  const { check } = await checked(small({ hosts: 5, layout: 'infiniband-with-storage', faults }), { quick: true });
  expect([check.problems, accusedIn(check)]).toEqual([[], ['slow host gpu01/mlx5_0', 'slow host gpu04/mlx5_1']]);
});

test('a host that drops out and comes back is tested on all that it missed', async () => {
  const model = small();
  let mend = () => {};
  const onStep = (activity: string) => {
    if (activity.startsWith('Round 1 ')) mend = model.inject({ kind: 'host-down', host: 'gpu02' });
    if (activity.startsWith('Round 9 ')) mend();
  };
  const { check, csv } = await checked(model, { onStep });
  expect([check.verdict?.headline, check.problems]).toEqual(['No fault found among 4 hosts.', []]);
  expect(check.warnings[0]).toMatchObject({ code: 'dropped-out', host: expect.stringContaining('gpu02') });
  expect((await csv()).map(({ state }) => state)).toEqual(Array(24).fill('ok'));
});

test('a port that goes down between rounds is untested, and spoils no other', async () => {
  const model = small();
  const onStep = (activity: string) =>
    activity.startsWith('Round 2 ') && model.inject({ kind: 'port-down', host: 'gpu02', device: 1 });
  const { check } = await checked(model, { onStep });
  expect(check.verdict?.headline).toMatch(/^No suspect, but 1 port on gpu02 could not be tested \(gpu02\/mlx5_1: /);
  expect(check.paths.filter(({ gbps }) => gbps).length).toBeGreaterThanOrEqual(12 + 6);
});

test('hosts that are down or stay away are untested, with the cause, in the headline, the CSV and the findings', async () => {
  const model = small({ hosts: 5, rails: 1, faults: [{ kind: 'host-down', host: 'gpu05' }] });
  const onStep = (activity: string) =>
    activity.startsWith('Round 2 ') && model.inject({ kind: 'host-down', host: 'gpu02' });
  const { check, csv } = await checked(model, { onStep });
  expect(check.verdict).toMatchObject({
    status: 'inconclusive',
    headline: 'No suspect, but 2 hosts could not be tested (gpu05: does not answer).',
  });
  const untested = (await csv()).filter(({ state }) => state === 'untested');
  expect(untested.at(-1)).toMatchObject({ from: 'gpu05', to: '', error: 'does not answer.' });
  expect(untested.slice(0, -1).map(({ error }) => error.slice(0, 5))).toEqual(Array(5).fill('gpu02'));
  const findings = findingsOfCheck(check).filter(({ status }) => status === 'untested');
  expect(findings.map(({ subject, code }) => subject.host ?? code)).toEqual([
    'fabric-inconclusive',
    'gpu05',
    'gpu02',
    'paths-untested',
  ]);
});

test('a resumption that ends early keeps the figures, and the next goes on from them', async () => {
  const model = small({ rails: 1 });
  const mend = model.inject({ kind: 'host-down', host: 'gpu04' });
  const { record, check } = await checked(model);
  const folder = record.folder as string;
  const stored = () => readCheck(join(folder, 'fabric.json'));
  const resume = (options = {}) =>
    conductOn(model, { device: 'all' }, (target) => resumedFabricStudy(folder, target), {
      level: 'stand-ins',
      listsGroups: true,
      ...options,
    });
  const shown = { members: JSON.parse(JSON.stringify(check.members)), paths: check.paths };
  expect(shown.paths).toHaveLength(6);

  const mends = ['gpu01', 'gpu02', 'gpu03'].map((host) => model.inject({ kind: 'host-down', host }));
  const failed = await resume();
  expect(failed.problems).not.toEqual([]);
  for (const one of [failed.record.check, await stored()]) expect(one).toMatchObject({ ...shown, state: 'failed' });

  for (const one of [mend, ...mends]) one();
  const stop = new AbortController();
  const onEvent = (event) => event.step?.activity.startsWith('Round 1 ') && stop.abort();
  await resume({ signal: stop.signal, onEvent });
  expect(await stored()).toMatchObject({ ...shown, state: 'interrupted' });

  await resume();
  const whole = await stored();
  expect([whole.verdict?.headline, whole.problems, whole.paths.length]).toEqual([
    'No fault found among 4 hosts.',
    [],
    12,
  ]);
});

test('a large check keeps its paths apart, and the history reads only its heading', async () => {
  const { record, check } = await checked(small({ hosts: 2, rails: 1 }));
  const folder = record.folder as string;
  const members = Array.from({ length: 250 }, (_, id) => ({ ...check.members[0], alias: `n${id}`, host: `n${id}` }));
  const paths = members.flatMap((_a, from) =>
    members.flatMap((_b, to) => (from === to ? [] : { ...check.paths[0], from, to })),
  );
  const writer = new CheckWriter({ folder, check: { ...check, members, paths, pathCount: paths.length } });
  await writer.begin();
  await writer.append(paths);
  await writer.end();
  const file = join(folder, 'fabric.json');
  expect(statSync(file).size).toBeLessThan(500_000);
  const opened = await openRecord(check.id, ['fabric']);
  expect(opened.check).toMatchObject({ paths: [], pathsApart: true });
  expect(await pathsOf(opened, 7)).toHaveLength(2 * 249);
  const exported = JSON.parse(await text((await exportRecord(opened, { format: 'json' })) as never));
  expect([exported.paths.length, exported.paths.at(-1), exported.pathsApart]).toEqual([
    250 * 249,
    paths.at(-1),
    undefined,
  ]);

  // Unreadable, but with the size and the time that its heading knows.
  const [heading, { size }] = [join(folder, 'heading.json'), statSync(file)];
  writeFileSync(file, ' '.repeat(size));
  utimesSync(file, 1000, 1000);
  expect((await listChecks()).unreadable).toHaveLength(1);
  writeFileSync(heading, JSON.stringify({ ...JSON.parse(readFileSync(heading, 'utf8')), stamp: `${size}/1000000` }));
  expect((await listChecks()).checks).toMatchObject([{ id: check.id, hostCount: 250 }]);
});

test('a check beyond the limits is refused', () => {
  refuseIfTooLarge(Array(8).fill(512), false);
  refuseIfTooLarge([4096], true);
  expect(() => refuseIfTooLarge(Array(8).fill(513), true)).toThrow('at most 4,096 ports, and this one has 4,104');
  const remote = { hosts: Array.from({ length: 1500 }, (_, id) => ({ name: `n${id}` })), ssh: {} };
  const request = {
    target: { description: '', fabric: {}, remote },
    quick: false,
    timeNs: 1e9,
    tags: [],
    criteria: null,
  };
  expect(() => fabricStudy(request)).toThrow('at most 2,100,000 paths');
});
