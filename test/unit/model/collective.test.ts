import { describe, expect, test } from 'vitest';
import { createExperiment } from '../../../src-main/experiment/experiment.ts';
import { findingsOfRun } from '../../../src-main/findings/findings.ts';
import { runStudy } from '../../../src-main/studies/run.ts';
import { collectiveNames, collectivesByName } from '../../../src-shared/rdma/traffic/collectives.ts';
import { modelCluster } from '../../model/cluster.ts';
import type { Description } from '../../model/hardware.ts';
import { conductOn, type Level } from '../../model/studies.ts';

const MiB = 2 ** 20;
/** Of a 400G link, after headers. */
const nearLineRate = expect.toSatisfy((gbps: number) => gbps > 385 && gbps < 400);

async function run(description: Description, { name = 'all-reduce', level = 'stand-ins', more = {}, ...traffic } = {}) {
  const experiment = createExperiment({
    groupSize: description.hosts * (description.rails ?? 2),
    trafficPatterns: [
      {
        collectiveTraffic: { operation: collectivesByName[name], sizeBytes: 256 * MiB, ...traffic },
        trafficCharacteristics: { bufferTime: { nanos: 1e6 }, experimentTime: { seconds: 1 } },
        ...more,
      },
    ],
  });
  const model = modelCluster({ rails: 2, counters: ['port_xmit_data', 'port_rcv_data'], ...description });
  const study = (place) => runStudy({ place, experiment, criteria: null, tags: [], warnings: [] });
  const { record } = (await conductOn(model, { device: 'rails' }, study, { level: level as Level })).record.run;
  const findings = findingsOfRun(record).filter(({ code }) => code.includes('straggl'));
  return { record, ...record.patterns[0].collective, findings };
}

const slow = (host: string, direction: 'send' | 'receive' | 'both', share = 0.5) =>
  ({ kind: 'slow-port', host, device: 1, direction: direction === 'both' ? undefined : direction, share }) as const;

describe.each(['agents', 'stand-ins'])('on %s', (level) => {
  test.each(collectiveNames)('%s fills every rail, and names nobody', async (name) => {
    const { record, figures, rails, findings } = await run({ hosts: 4 }, { name, level });
    expect(record).toMatchObject({ outcome: 'passed' });
    expect(record.warnings.map(({ code }) => code)).not.toContain('rails-in-separate-subnets');
    expect(record.portChecks.map(({ sent }) => sent.status)).toEqual(Array(8).fill('covered'));
    expect(rails.map(({ rail, figures: own }) => [rail, own.ranks, own.busGbps])).toEqual([
      [0, 4, nearLineRate],
      [1, 4, nearLineRate],
    ]);
    expect(figures.algorithmGbps).toBeCloseTo((256 * MiB * 8) / figures.timeNs);
    expect(figures.busGbps / figures.algorithmGbps).toBeCloseTo(name === 'all-reduce' ? 1.5 : 0.75);
    expect(findings).toMatchObject([{ code: 'no-straggler', status: 'pass' }]);
  });

  test('one halved adapter halves its rail and the figure, and is named with its cost', async () => {
    const { figures, rails, findings } = await run({ hosts: 4, faults: [slow('gpu03', 'send')] }, { level });
    expect(rails[0].figures.busGbps).toEqual(nearLineRate);
    expect(2 * figures.busGbps).toEqual(nearLineRate);
    expect(rails[1].waitedNs.map((ns) => Math.round((10 * ns) / figures.timeNs))).toEqual([5, 5, 0, 5]);
    expect(findings).toMatchObject([
      {
        code: 'straggler',
        subject: { host: 'gpu03', device: 'mlx5_1', rail: 1 },
        message: expect.stringMatching(/slow at sending, .* \(50%\)/),
      },
    ]);
  });
});

test.each([
  ['all-gather', 'receive', 'receiving'],
  ['reduce-scatter', 'both', 'sending and receiving'],
  ['all-to-all', 'send', 'sending'],
  ['all-to-all', 'receive', 'receiving'],
] as const)('%s names a port that is a fifth slow at %s', async (name, direction, words) => {
  const { findings } = await run({ hosts: 6, noise: 0.02, faults: [slow('gpu01', direction, 0.8)] }, { name });
  expect(findings).toMatchObject([{ subject: { host: 'gpu01' }, message: expect.stringContaining(`at ${words},`) }]);
});

test.each(['all-reduce', 'all-to-all'])('%s names nobody on noisy leaves whose flows collide', async (name) => {
  for (const seed of [1, 2, 3]) {
    const { findings } = await run({ hosts: 12, hostsPerLeaf: 4, rails: 1, noise: 0.02, seed }, { name });
    expect(
      findings.filter(({ status }) => status === 'warn'),
      `seed ${seed}`,
    ).toEqual([]);
  }
});

test.each([
  ['all-reduce', 1024],
  ['all-reduce', MiB],
  ['all-to-all', MiB],
])('%s of %i bytes, which is mostly round trips, clears nobody', async (name, sizeBytes) => {
  const { findings } = await run({ hosts: 4 }, { name, sizeBytes });
  expect(findings).toMatchObject([
    { code: 'stragglers-untested', status: 'untested', remedy: 'Use a size of 2 MiB or more.' },
  ]);
});

test('an all-to-all whose ranks wait for no rank that it can name clears nobody', async () => {
  const { findings } = await run({ hosts: 8, hostsPerLeaf: 4, rails: 1, uplinks: 1 }, { name: 'all-to-all' });
  expect(findings).toMatchObject([{ status: 'untested', message: expect.stringContaining('slow receiver') }]);
});

test('with two hosts, a rail that is slow both ways shows against the others', async () => {
  const { findings } = await run({ hosts: 2, rails: 3, faults: [slow('gpu02', 'both')] });
  expect(findings).toMatchObject([{ code: 'straggling-rail', subject: { rail: 1 } }]);
});

test.each(['all-reduce', 'all-to-all'])('%s names a rail whose ports are all slow alike', async (name) => {
  const faults = ['gpu01', 'gpu02', 'gpu03', 'gpu04'].map((host) => slow(host, 'both'));
  const { findings } = await run({ hosts: 4, rails: 3, faults }, { name });
  expect(findings).toMatchObject([{ code: 'straggling-rail', subject: { rail: 1 } }]);
});

test('an all-to-all names no rail for flows that collide', async () => {
  for (const seed of [1, 2]) {
    const racks = { hosts: 8, hostsPerLeaf: 4, rails: 3, noise: 0.02, seed };
    const { findings } = await run(racks, { name: 'all-to-all' });
    expect(
      findings.map(({ code }) => code),
      `seed ${seed}`,
    ).not.toContain('straggling-rail');
  }
});

test('a run in which a rank fails has no figures', async () => {
  const faults = [{ kind: 'corrupts-data', host: 'gpu02', device: 1 }] as const;
  const { record, figures, findings } = await run({ hosts: 3, faults }, { more: { validateOpBuffers: true } });
  expect(record.problems[0].code).toBe('data-corrupted');
  expect([figures, findings]).toEqual([null, []]);
});
