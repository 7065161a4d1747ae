// Shapes, names and absent hosts, as whole runs on the model cluster.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { completed } from '../../../src-main/experiment/experiment.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { standingOfRecord } from '../../../src-main/findings/findings.ts';
import { exportRecord } from '../../../src-main/reports/export-record.ts';
import { formatDiagnosis } from '../../../src-main/shells/cli/views/doctor-view.ts';
import { doctorStudy } from '../../../src-main/studies/doctor.ts';
import { fabricStudy } from '../../../src-main/studies/fabric/fabric-study.ts';
import { runStudy } from '../../../src-main/studies/run.ts';
import { loadCampaignFile } from '../../../src-main/studies/sweep/campaign-file.ts';
import { createCampaign } from '../../../src-main/studies/sweep/create-campaign.ts';
import { sweepStudy } from '../../../src-main/studies/sweep/sweep.ts';
import { absentHostsOf } from '../../../src-shared/model/absent-hosts.ts';
import { standingOfRun } from '../../../src-shared/presentation/standing.ts';
import { modelCluster } from '../../model/cluster.ts';
import { conductOn } from '../../model/studies.ts';
import { projectRoot } from '../../support/cli.ts';

const RAILS = { device: 'rails' };

async function run(
  traffic: string,
  description = {},
  { top = '', op = 'WRITE', size = '64K', target = {}, entry = {}, fabric = RAILS, level = 'stand-ins' } = {},
) {
  const model = modelCluster({
    hosts: 6,
    rails: 2,
    noise: 0.02,
    counters: ['port_xmit_data', 'port_rcv_data'],
    ...description,
  });
  const { config, diagnostics } = readConfig(`${top} traffic_patterns { ${traffic} outstanding_per_qp: 32
    traffic_characteristics { op_ratio { op_code: RDMA_OP_${op} } size_distribution_params_in_bytes { mean: ${size} }
    experiment_time { seconds: 1 } } }`);
  expect(diagnostics).toEqual([]);
  const hosts = model.hosts.map(({ name }, at) => ({
    name,
    ...entry,
    ...(description.hostsPerLeaf && { group: `leaf${Math.floor(at / description.hostsPerLeaf)}` }),
  }));
  const request = { experiment: completed(config), criteria: null, tags: [], warnings: [] };
  const plan = (place) => runStudy({ place: { ...place, ...target }, ...request });
  const { record } = (await conductOn(model, fabric, plan, { level, launcher: model.launcher(fabric, hosts) })).record
    .run;
  return {
    ...record,
    model,
    standing: standingOfRun(record).text,
    apart: record.adapters?.flatMap(({ alias, apart }) => (apart ? `${alias} ${apart}` : [])).sort(),
    said: record.warnings.map(({ message }) => message).join('\n'),
  };
}

const shaped = (shape: string, more = '') => `shaped_traffic { shape: SHAPE_${shape} ${more} }`;
const SHAPES = ['PAIRS', 'RING', 'BISECTION', 'ALL_TO_ALL', 'INCAST'];
const slowPort = (host = 'gpu03', more = {}) => ({ kind: 'slow-port', host, device: 1, share: 0.5, ...more });

describe('on a sound cluster with an odd host', () => {
  test.each(SHAPES.flatMap((shape) => ['SAME', 'CROSS'].map((rails) => [shape, rails])))(
    '%s on rails %s tests every adapter, and accuses none',
    async (shape, rails) => {
      const level = rails === 'SAME' ? 'agents' : 'stand-ins';
      const { standing, adapters, apart } = await run(
        shaped(shape, `rails: RAILS_${rails} qps_per_flow: 4`),
        { hosts: 5 },
        { level },
      );
      expect([standing, adapters.length, apart]).toEqual(['Passed', 10, []]);
      const rates = adapters.map(({ sentGbps, receivedGbps }) => Math.min(sentGbps ?? 999, receivedGbps ?? 999));
      expect(rates).toEqual(rates.toSorted((a, b) => a - b));
      expect(rates[0]).toBeGreaterThan(shape === 'INCAST' ? 80 : 90);
    },
  );

  test.each(['8', '64K', '8M'])('a ping-pong of %s names the host that has no partner', async (size) => {
    const { standing, adapters, said } = await run(shaped('PAIRS', 'ping_pong: true'), { hosts: 5 }, { size });
    expect([standing, adapters.length], said).toEqual(['Passed, leaving out gpu05', 8]);
  });

  test('the data of a READ incast meets at the first host', async () => {
    const { adapters } = await run(shaped('INCAST'), { hosts: 3 }, { op: 'READ' });
    expect(adapters.filter(({ receivedGbps }) => receivedGbps).map(({ host }) => host)).toEqual(['gpu01', 'gpu01']);
  });
});

describe('one slow port', () => {
  test.each([
    ['RING', {}, slowPort(), ['gpu03/mlx5_1 adapter']],
    ['RING', {}, slowPort('gpu03', { direction: 'send' }), ['gpu03/mlx5_1 flow', 'gpu04/mlx5_1 flow']],
    ['PAIRS', {}, slowPort(), ['gpu03/mlx5_1 flow', 'gpu04/mlx5_1 flow']],
    ['BISECTION', {}, slowPort(), ['gpu03/mlx5_1 flow', 'gpu06/mlx5_1 flow']],
    ['ALL_TO_ALL', {}, slowPort(), ['gpu03/mlx5_1 adapter']],
    ['ALL_TO_ALL', { hosts: 3 }, slowPort('gpu03', { direction: 'send' }), ['gpu03/mlx5_1 adapter']],
    ['ALL_TO_ALL', { hosts: 3, rails: 4 }, slowPort(), ['gpu03/mlx5_1 adapter']],
    ['INCAST', {}, slowPort('gpu01'), ['gpu01/mlx5_1 adapter']],
    ['INCAST', {}, slowPort('gpu03', { share: 0.05 }), ['gpu03/mlx5_1 flow']],
  ])('in %s on %j, %j', async (shape, description, fault, expected) => {
    const { apart, said, adapters } = await run(shaped(shape), { ...description, faults: [fault] });
    expect(apart).toEqual(expected);
    expect(said).toContain('stands apart');
    expect(adapters[0].rail).toBe(1);
  });

  test('in a ping-pong, it is first by its latency', async () => {
    const faults = [{ kind: 'latency', host: 'gpu03', device: 1, extraNs: 20_000 }];
    const { adapters, apart } = await run(shaped('PAIRS', 'ping_pong: true'), { faults });
    expect(adapters.slice(0, 2).map(({ alias }) => `${alias} flow`)).toEqual(apart);
    expect(apart).toContain('gpu03/mlx5_1 flow');
  });
});

test.each([
  ['BISECTION', { uplinks: 8 }],
  ['BISECTION', { uplinks: 32 }],
  ['RING', { uplinks: 1 }],
  ['ALL_TO_ALL', { uplinks: 1, hosts: 11 }],
  ['INCAST', { uplinks: 1 }],
])('shared uplinks in %s on %j accuse nobody', async (shape, more) => {
  const { apart, outcome } = await run(shaped(shape), { hosts: 16, hostsPerLeaf: 8, ...more });
  expect([outcome, apart]).toEqual(['passed', []]);
});

describe('what a run leaves out', () => {
  const ONE_FLOW = 'bandwidth_traffic { target: 1 }';

  test('a group_size below the list names the other hosts', async () => {
    const { standing, said } = await run(shaped('RING'), {}, { top: 'group_size: 4', fabric: {} });
    expect(standing).toBe('Passed, leaving out 2 of 6 hosts');
    expect(said).toContain('Left out: gpu[05-06].');
  });

  test('traffic that stays on the first host says so, and a shape takes it out', async () => {
    const options = { entry: { followers: 4 }, fabric: {} };
    const stays = await run('uniform_random_traffic {}', {}, { ...options, top: 'group_size: 4' });
    expect(stays.standing).toBe('Passed, leaving out 5 of 6 hosts and the network (no traffic left gpu01)');
    expect((await run(shaped('PAIRS'), {}, options)).standing).toBe('Passed');
  });

  test('hosts without a flow are named', async () => {
    expect((await run(ONE_FLOW, {}, { fabric: {} })).standing).toBe('Passed, leaving out gpu[03-06]');
  });

  test('named hosts are the only ones started', async () => {
    const named = await run(
      'bandwidth_traffic { initiator: "gpu05" target: "gpu02" }',
      { faults: [{ kind: 'host-down', host: 'gpu01' }] },
      { fabric: {} },
    );
    expect(named.followers.map(({ alias, sentGbps }) => [alias, sentGbps > 0])).toEqual([
      ['gpu05', true],
      ['gpu02', false],
    ]);
    expect(named.standing).toBe('Passed, leaving out 4 of 6 hosts');
  });

  test('in a list, a name stands for every adapter of its host', async () => {
    const { adapters } = await run(
      `participants { specific_followers { participant: ["gpu04", "gpu02"] } } ${shaped('PAIRS')}`,
    );
    const senders = adapters.filter(({ sentGbps }) => sentGbps).map(({ alias, partners }) => [alias, ...partners]);
    expect(senders.sort(([a], [b]) => a.localeCompare(b))).toEqual([
      ['gpu04/mlx5_0', 'gpu02/mlx5_0'],
      ['gpu04/mlx5_1', 'gpu02/mlx5_1'],
    ]);
  });

  test('a name that is not among the hosts is refused', async () => {
    const { cause } = await run('bandwidth_traffic { initiator: "gpu05" target: "gpu9" }');
    expect(cause).toBe('The config names "gpu9", which is not among the hosts: gpu[01-06].');
  });

  const down = [{ kind: 'host-down', host: 'gpu02' }];

  test('an excluded host is never tried', async () => {
    const record = await run(shaped('RING'), { faults: down }, { target: { exclude: ['gpu02'] } });
    expect([record.standing, absentHostsOf(record), record.adapters.length]).toEqual([
      'Passed, leaving out gpu02',
      ['gpu02'],
      10,
    ]);
  });

  test.each([RAILS, {}])('hosts that are down, or have no port, are skipped only when asked: %j', async (fabric) => {
    const faults = [...down, ...[0, 1].map((device) => ({ kind: 'port-down', host: 'gpu05', device }))];
    expect((await run(shaped('RING'), { faults }, { fabric })).outcome).toBe('failed');
    const record = await run(shaped('RING'), { faults }, { fabric, target: { skipFailedHosts: true } });
    expect(record.standing).toBe('Passed, leaving out gpu02, gpu05');
    expect(record.said).toContain('does not answer');
  });

  test('a later host takes the place of a skipped one', async () => {
    const { hosts } = await run(
      ONE_FLOW,
      { faults: down },
      { top: 'group_size: 2', fabric: {}, target: { skipFailedHosts: true } },
    );
    expect(hosts.map(({ name }) => name)).toEqual(['gpu01', 'gpu03']);
  });

  test('skipping down to one follower fails for the reason that the hosts did', async () => {
    const { cause } = await run(
      shaped('RING'),
      { hosts: 2, faults: down },
      { fabric: {}, target: { skipFailedHosts: true } },
    );
    expect(cause).toBe('gpu02: does not answer.');
  });
});

test('doctor goes on with the one host that is left, and has the others as untested', async () => {
  const model = modelCluster({ hosts: 3, rails: 2, faults: [{ kind: 'host-down', host: 'gpu02' }] });
  const plan = (target) => doctorStudy({ ...target, exclude: ['gpu03'], skipFailedHosts: true });
  const diagnosis = await conductOn(model, RAILS, plan, { level: 'stand-ins' });
  const untested = diagnosis.findings.filter(({ status }) => status === 'untested');
  expect(untested.map(({ subject, code }) => `${subject.host} ${code}`)).toEqual([
    'gpu03 host-excluded',
    'gpu02 host-skipped',
  ]);
  expect(formatDiagnosis(diagnosis, (_style, text) => text, 200)).toContain('1 host inspected, leaving out gpu[02-03]');
});

test('a fabric check and a campaign name an excluded host in their standings and CSVs', async () => {
  const model = modelCluster({ hosts: 4, rails: 1 });
  const leaving = (target) => ({ ...target, exclude: ['gpu02'] });
  const check = (target) =>
    fabricStudy({ target: leaving(target), quick: true, timeNs: 1e9, tags: [], criteria: null });
  const sweep = (target) =>
    async function* (context) {
      const loaded = await loadCampaignFile(join(projectRoot, 'examples/campaigns/sweep.textpb'), {
        experimentTimeNs: 1e8,
      });
      return yield* sweepStudy(await createCampaign(loaded, { target: leaving(target) }))(context);
    };
  for (const [plan, text] of [
    [check, 'Healthy'],
    [sweep, 'Passed'],
  ]) {
    const { record } = await conductOn(model, {}, plan, { level: 'stand-ins' });
    expect(standingOfRecord(record, null).text).toBe(`${String(text)}, leaving out gpu02`);
    let csv = '';
    for await (const piece of await exportRecord(record, { format: 'csv' })) csv += piece;
    expect(csv).toMatch(/,left_out_hosts\s+.*,gpu02\s/);
  }
});
