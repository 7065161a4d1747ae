import { describe, expect, test } from 'vitest';
import { Journal, MOST_EVENTS, MOST_OF_A_KIND } from '../../../src-main/studies/accept/burn-in/journal.ts';
import { cellsOf, meshesOf } from '../../../src-main/studies/accept/burn-in/pairing.ts';
import { deriveSeed } from '../../../src-shared/common/seeds.ts';
import { type BurnIn, burnInSchema } from '../../../src-shared/model/acceptance/burn-in.ts';
import { BURN_IN_COUNTERS, burnInOn } from '../../model/burn-in.ts';
import { type ModelCluster, modelCluster } from '../../model/cluster.ts';
import type { Fault } from '../../model/faults.ts';

const FULL_GBPS = 350;
const cluster = (hosts: number, more = {}) =>
  modelCluster({ hosts, rails: 1, noise: 0.02, counters: BURN_IN_COUNTERS, ...more });
const down = (host: string): Fault => ({ kind: 'port-down', host, device: 0 });
const lasting = (model: ModelCluster, fault: Fault, seconds: number) => () =>
  setTimeout(model.inject(fault), seconds * 1000);
/** The seconds in which it was not full, after the first two and before the time was up. */
const lowSeconds = (gbps: number[], until: number) =>
  gbps.slice(0, until).flatMap((one, second) => (second >= 2 && one < FULL_GBPS ? second : []));
const within = (what: string, second: number, margin = 1.5) => ({
  what,
  second: expect.toSatisfy((found: number) => Math.abs(found - second) <= margin, `about ${second}`),
});

describe('a burn-in', () => {
  test('fills every port for the time asked, an odd one too', async () => {
    const { record, findings, said, sent } = await burnInOn(cluster(5, { rails: 2 }), { seconds: 30 });
    expect([said, record.events, findings.length]).toEqual([[], [], 10]);
    expect(burnInSchema.parse(record)).toEqual(record);
    for (const { alias, loadedNs, meanGbps } of record.ports) {
      expect(lowSeconds(sent[alias], 30)).toEqual([]);
      expect(Math.floor(loadedNs / 2e9)).toBe(15);
      expect(sent[alias].filter((gbps) => gbps > 0).length).toBeGreaterThanOrEqual(30);
      expect(Number(meanGbps) / sent[alias][20]).toBeCloseTo(0.99, 1);
    }
  });

  test.each([
    [1, 'stand-ins'],
    [6, 'agents'],
  ] as const)('names a flap of %i s on %s, while the rest go on', async (seconds, level) => {
    const model = cluster(6);
    const at = { 5: lasting(model, down('gpu02'), seconds) };
    const { said, events, sent, findings } = await burnInOn(model, { seconds: 20, level, at });
    expect(said).toEqual(['gpu02 fail burn-in-flaps']);
    expect(events).toEqual([within('link-down gpu02 mlx5_0', 5), within('rejoined gpu02 mlx5_0', 7 + seconds, 3)]);
    for (const alias of ['gpu03', 'gpu04', 'gpu05', 'gpu06']) expect(lowSeconds(sent[alias], 20)).toEqual([]);
    expect(lowSeconds(sent.gpu01, 20).length).toBeLessThanOrEqual(2);
    expect(sent.gpu02[19]).toBeGreaterThan(FULL_GBPS);
    expect(findings[1]).toMatchObject({
      expected: 'No link flap',
      control: expect.stringMatching(/kept their links: gpu01/),
      counters: [{ counter: 'ethtool.link_down_events_phy', rise: 1 }],
    });
  });

  test('passes as many flaps as the spec allows once their time is made up, but no link that stays down', async () => {
    const model = cluster(6);
    const at = {
      3: lasting(model, down('gpu01'), 1),
      4: lasting(model, down('gpu03'), 1),
      12: lasting(model, down('gpu03'), 1),
      15: () => model.inject(down('gpu06')),
    };
    const { said, record, findings } = await burnInOn(model, { seconds: 25, limits: { linkFlaps: 1 }, at });
    expect(said).toEqual(['gpu03 fail burn-in-flaps', 'gpu06 fail burn-in-flaps']);
    expect(record.ports.map(({ flaps }) => flaps)).toEqual([1, 0, 2, 0, 0, 1]);
    expect(record.ports[0].loadedNs).toBeGreaterThanOrEqual(25e9);
    expect(findings[5].message).toMatch(/did not come back/);
  });

  test('charges a flap of a whole leaf to the leaf', async () => {
    const model = cluster(8, { hostsPerLeaf: 4 });
    const at = { 3: () => ['gpu05', 'gpu06', 'gpu07', 'gpu08'].map((host) => lasting(model, down(host), 2)()) };
    const { said } = await burnInOn(model, { seconds: 15, listsGroups: true, at });
    expect(said).toEqual(['rack2 fail burn-in-flaps']);
  });

  test.each(['send', 'receive'] as const)(
    'charges a port that comes to %s slowly, and fills its partner',
    async (direction) => {
      const model = cluster(4);
      const at = { 25: () => model.inject({ kind: 'slow-port', host: 'gpu03', device: 0, direction, share: 0.8 }) };
      const { said, events, sent, record } = await burnInOn(model, { seconds: 60, at });
      expect(said).toEqual(['gpu03 fail burn-in-sag']);
      expect(events).toEqual([within('sag gpu03 mlx5_0', 38, 13)]);
      expect(record.ports[2].sag?.way).toBe(direction === 'send' ? 'sending' : 'receiving');
      expect(sent.gpu04[55]).toBeGreaterThan(FULL_GBPS);
    },
  );

  test('takes the allowed sag from the spec, and cannot tell two hosts apart', async () => {
    const sagging = (limits) => {
      const model = cluster(2);
      const at = { 22: () => model.inject({ kind: 'slow-port', host: 'gpu01', device: 0, share: 0.8 }) };
      return burnInOn(model, { seconds: 45, limits, at });
    };
    expect((await sagging({ throughputSag: 0.25 })).said).toEqual([]);
    expect((await sagging({})).said).toEqual([
      'gpu01 untested burn-in-unsettled',
      'gpu02 untested burn-in-unsettled',
      'rail 0 fail burn-in-unsettled',
    ]);
  });

  test('charges damaged packets to the port that counts them, and not its partner for sending them again', async () => {
    const damaged = (errorCounters) => {
      const model = cluster(2);
      const at = { 2: () => model.inject({ kind: 'damaged-packets', host: 'gpu02', device: 0, perMillion: 1 }) };
      return burnInOn(model, { seconds: 5, limits: { errorCounters }, at });
    };
    const { said, record } = await damaged({ sequence: 0 });
    expect(new Set(said)).toEqual(new Set(['gpu02 fail burn-in-errors']));
    expect(record.ports[0].counters).toMatchObject([{ counter: 'hw.packet_seq_err' }]);
    expect((await damaged({ link: 1000 })).said).toEqual([]);
  });

  test('does not pass a limit on counters that a port lacks', async () => {
    const { said } = await burnInOn(cluster(2), { seconds: 5, limits: { errorCounters: { link: 0, pauses: 0 } } });
    expect(said).toEqual(['gpu01 untested burn-in-errors', 'gpu02 untested burn-in-errors']);
  });

  test('charges failed QPs to the port whose every partner has them', async () => {
    const model = cluster(4);
    const at = { 3: () => model.inject({ kind: 'path-mtu', host: 'gpu04', device: 0, bytes: 1024 }) };
    const { said, events, sent } = await burnInOn(model, { seconds: 15, at });
    expect(said).toEqual(['gpu04 fail burn-in-failures']);
    expect(events[0]).toEqual({ ...within('', 3.5), what: expect.stringMatching(/^qp-failed gpu0[34]/) });
    expect(lowSeconds(sent.gpu01, 15)).toEqual([]);
    expect(lowSeconds(sent.gpu03, 15).length).toBeLessThanOrEqual(2);
  });

  test('passes neither end of a QP that failed once for no reason that shows', async () => {
    const model = cluster(4);
    const at = { 3: lasting(model, { kind: 'dead-path', host: 'gpu01', peer: 'gpu02' }, 1) };
    const { said } = await burnInOn(model, { seconds: 10, at });
    expect(said).toEqual([
      'gpu01 untested burn-in-unsettled',
      'gpu02 untested burn-in-unsettled',
      'rail 0 fail burn-in-unsettled',
    ]);
  });

  test('passes no port that had no partner for a part of the time', async () => {
    const model = cluster(2);
    const { said } = await burnInOn(model, { seconds: 10, at: { 4: () => model.inject(down('gpu02')) } });
    expect(said).toEqual(['gpu01 untested burn-in-short', 'gpu02 fail burn-in-flaps']);
  });

  test('ends although a host never comes back, and passes its partner', async () => {
    const model = cluster(3);
    const at = { 4: () => model.inject({ kind: 'host-down', host: 'gpu02' }) };
    const { said, events } = await burnInOn(model, { seconds: 10, at });
    expect([said, events]).toEqual([['gpu02 untested burn-in-host-lost'], [within('host-lost gpu02 mlx5_0', 4.5)]]);
  });

  test('goes on from its last report, with the events and the time so far', async () => {
    const model = cluster(4);
    const stopper = new AbortController();
    let [soFar, last]: (BurnIn | undefined)[] = [];
    const die = () => {
      soFar = JSON.parse(JSON.stringify(last));
      stopper.abort();
    };
    const at = { 3: lasting(model, down('gpu01'), 1), 20: die };
    const onProgress = (record: BurnIn) => void (last = record);
    await expect(burnInOn(model, { seconds: 30, at, signal: stopper.signal, onProgress })).rejects.toThrow(/abort/);
    expect(last?.isOver).toBe(false);
    const { said, events, sent, record } = await burnInOn(model, { seconds: 30, soFar });
    expect(said).toEqual(['gpu01 fail burn-in-flaps']);
    expect(events.map(({ what }) => what)).toEqual(['link-down gpu01 mlx5_0', 'rejoined gpu01 mlx5_0', 'paused']);
    expect(sent.gpu03.length).toBeGreaterThan(10);
    expect(sent.gpu03.length).toBeLessThan(24);
    const again = await burnInOn(model, { seconds: 30, soFar: record });
    expect([again.record, again.sent]).toEqual([record, {}]);
  });
});

describe('a burn-in on whole agents', () => {
  test('takes back a host that went down, keeps its partner loaded meanwhile, and sees that it restarted', async () => {
    const model = cluster(4);
    const crash = () => {
      lasting(model, { kind: 'host-down', host: 'gpu02' }, 45)();
      model.host('gpu02').files['/proc/sys/kernel/random/boot_id'] = 'another';
    };
    const at = { 5: crash };
    const { said, events, sent } = await burnInOn(model, { seconds: 85, level: 'agents', at });
    expect(said).toEqual(['gpu02 fail burn-in-host-restarted']);
    expect(events).toEqual([
      within('host-lost gpu02 mlx5_0', 5.5),
      within('host-restarted gpu02 mlx5_0', 65, 15),
      within('rejoined gpu02 mlx5_0', 65, 15),
    ]);
    expect([lowSeconds(sent.gpu03, 85), lowSeconds(sent.gpu04, 85)]).toEqual([[], []]);
    expect(lowSeconds(sent.gpu01, 85).length).toBeLessThanOrEqual(2);
    expect(sent.gpu02[83]).toBeGreaterThan(FULL_GBPS);
  });

  test('replaces an agent that is killed, frozen or disconnected, and waits out a silent network', async () => {
    const model = cluster(10);
    const agent = (host: string) => model.agentsOn(host)[0];
    const at = {
      3: () => agent('gpu01').kill(),
      4: () => agent('gpu03').disconnect(),
      5: () => agent('gpu05').freeze(),
      6: () => setTimeout(agent('gpu10').cutOff(), 15_000),
    };
    const { said, events, sent } = await burnInOn(model, { seconds: 30, level: 'agents', at });
    expect(said).toEqual(['gpu01', 'gpu03', 'gpu05'].map((host) => `${host} untested burn-in-host-lost`));
    expect(events.filter(({ what }) => what.startsWith('host-lost'))).toEqual([
      within('host-lost gpu01 mlx5_0', 3),
      within('host-lost gpu03 mlx5_0', 4),
      within('host-lost gpu05 mlx5_0', 9, 5),
    ]);
    for (const gbps of Object.values(sent)) expect(gbps[29]).toBeGreaterThan(FULL_GBPS);
    expect(lowSeconds(sent.gpu09, 30)).toEqual([]);
  });

  test('holds it against no host when the leader loses them all', async () => {
    const model = cluster(2);
    const at = { 3: () => [...model.agents].forEach((agent) => agent.disconnect()) };
    const { said, events } = await burnInOn(model, { seconds: 10, level: 'agents', at });
    expect(said).toEqual([]);
    expect(events.map(({ what }) => what)).toContain('paused');
  });
});

test('no port is idle while another of its rail is there, and none has many partners', () => {
  for (let seed = 0; seed < 300; seed++) {
    const draw = (among: number, ...keys: number[]) => deriveSeed(seed, ...keys) % among;
    const ports = Array.from({ length: 2 + draw(30, 0) }, (_, id) => ({ id, rail: 0, group: `${draw(4, 1, id)}` }));
    const isThere = ({ id }) => draw(4, 2, id) > 0;
    const [cells] = cellsOf(ports);
    expect(cells.flat().toSorted((a, b) => a.id - b.id)).toEqual(ports);
    const meshes = meshesOf(cells, isThere, (cell) => cell.some(({ id }) => draw(5, 3, id) === 0));
    const there = ports.filter(isThere);
    expect(meshes.flat().every(isThere)).toBe(true);
    for (const port of there.length > 1 ? there : []) {
      const partners = new Set(meshes.filter((mesh) => mesh.includes(port)).flat()).size - 1;
      expect(partners).toBeGreaterThan(0);
      expect(partners).toBeLessThan(10);
    }
  }
});

test('a record keeps a bounded number of events, with the first of each port, across a resumption too', () => {
  const ports = Array.from({ length: 512 }, (_, id) => ({ host: `gpu${id}`, device: 'mlx5_0', alias: `gpu${id}` }));
  let record: BurnIn | undefined;
  for (const some of [ports.slice(0, 400), ports]) {
    const journal = new Journal(1e9, record);
    for (const port of some) for (let flap = 0; flap < 50; flap++) journal.note('link-down', port, 'It went down.');
    record = journal.copy();
  }
  const { events, eventsLeftOut } = record as BurnIn;
  expect(events.length).toBe(MOST_EVENTS + 512 - MOST_EVENTS / MOST_OF_A_KIND);
  expect(new Set(events.map(({ host }) => host)).size).toBe(512);
  expect(events.length + eventsLeftOut).toBe(912 * 50);
});
