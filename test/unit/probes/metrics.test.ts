import { execFileSync } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { readCounters } from '../../../agent/probes/counters.ts';
import { ProbeRunner } from '../../../agent/probes/probe-runner.ts';
import { errorKindOf, movedErrorCounters, riseOf } from '../../../src-shared/model/probes/counters.ts';
import { madeUpHost, PORT, place, probesIn } from './made-up-port.ts';

const netDev = (dropped: number) =>
  `Inter-| Receive\n face |bytes\nveth0: 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9\n  eth0:5000 7 0 ${dropped} 0 0 0 0 6000 8 0 0 0 0 0 0`;

/** Runs the probes, laying each step's files over the tree a second after the last. Returns what the leader would get. */
async function probed(host, text: string, steps: object[]) {
  const batches = [];
  const runner = new ProbeRunner(place, host, (batch) => batches.push(batch));
  onTestFinished(() => runner.close());
  const orders = probesIn(text).map((probe) => ({ probe, fromNs: 0, reports: true }));
  const all = { orders, watchesErrors: true, isFirstOnHost: true };
  await runner.begin(all);
  runner.startIn(0);
  for (const [index, files] of [{}, ...steps].entries()) {
    host.write(files);
    host.seconds = index;
    // Any step makes the runner look at the clock again.
    await runner.change(all);
    await vi.waitUntil(() => batches.length > index, { interval: 2, timeout: 10_000 });
  }
  await runner.finish();
  const readings = batches.flatMap((batch) => batch.readings);
  return {
    batches,
    errors: batches.findLast((batch) => batch.errors).errors,
    of: (name: string) =>
      readings.filter(({ probe }) => probe === name).map(({ value, note }) => (note ? [value, note] : value)),
  };
}

const probe = (name: string, metric: string, rest = '') => `probes { name: "${name}" metric: "${metric}" ${rest} }\n`;
const counting = (name: string, counts: (number | bigint)[]) => counts.map((count) => ({ [`${PORT}/${name}`]: count }));

describe('a counter', () => {
  it.each([
    ['hw.out_of_sequence', 2n ** 32n - 3n, 4n, { rise: 7 }],
    ['net.rx_bytes', 2n ** 64n - 1n, 9n, { rise: 10 }],
    ['net.rx_bytes', 2n ** 63n, 2n ** 63n + 1n, { rise: 1 }],
    ['hw.out_of_sequence', 5000n, 3n, { rise: 3, atLeast: 'reset' }],
    ['net.rx_bytes', 2n ** 40n, 3n, { rise: 3, atLeast: 'reset' }],
    ['hw.out_of_sequence', 65_000n, 65_535n, { rise: 535 }],
    ['port.symbol_error', 65_000n, 65_535n, { rise: 535, atLeast: 'saturated' }],
    ['port.symbol_error', 200n, 255n, { rise: 55 }],
    ['port.link_downed', 255n, 255n, { rise: 0, atLeast: 'saturated' }],
    ['port.port_rcv_data', 10n, 35n, { rise: 100 }],
    ['port.port_xmit_data', 2n ** 32n - 2n, 5n, { rise: 20, atLeast: 'reset' }],
  ])('%s from %d to %d rose by %o', (name, before, after, rise) => {
    expect(riseOf(name, before, after)).toEqual(rise);
  });

  it('is read from the port, its own interface and the driver, and only errors count as moved', async () => {
    const driver = { rx_pause_ctrl_phy: 2n, rx_prio3_pause_duration: 1n };
    const host = madeUpHost(
      {
        [`${PORT}/counters/port_xmit_data`]: 2n ** 60n + 1n,
        [`${PORT}/counters/port_xmit_wait`]: 'N/A (no PMA)',
        [`${PORT}/hw_counters/np_cnp_sent`]: 1,
        [`${PORT}/hw_counters/lifespan`]: 10,
        [`${PORT}/gid_attrs/ndevs/0`]: 'eth0',
        'proc/net/dev': netDev(0),
      },
      driver,
    );
    const before = await readCounters(place, host);
    expect(before).toMatchObject({
      'port.port_xmit_data': '1152921504606846977',
      'net.rx_bytes': '5000',
      'net.tx_bytes': '6000',
    });
    expect(Object.keys(before).join()).not.toMatch(/xmit_wait|lifespan/);
    host.write({
      [`${PORT}/counters/port_xmit_data`]: 2n ** 61n,
      [`${PORT}/hw_counters/np_cnp_sent`]: 41,
      'proc/net/dev': netDev(3),
    });
    Object.assign(driver, { rx_pause_ctrl_phy: 9n, rx_prio3_pause_duration: 900n });
    expect(movedErrorCounters(before, await readCounters(place, host))).toEqual([
      { counter: 'hw.np_cnp_sent', kind: 'congestion', rise: 40 },
      { counter: 'ethtool.rx_pause_ctrl_phy', kind: 'pauses', rise: 7 },
      { counter: 'net.rx_dropped', kind: 'drops', rise: 3 },
    ]);
  });

  it('is shown as a rate, a rise or itself, with InfiniBand data in bytes', async () => {
    const [first, ...steps] = counting('counters/port_xmit_data', [100, 200, 500]);
    const text =
      probe('rate', 'link.sent') +
      probe('rise', 'link.sent', 'counter: RISE') +
      probe('raw', 'port.port_xmit_data', 'counter: RAW');
    const { of } = await probed(madeUpHost(first), text, steps);
    expect([of('rate'), of('rise'), of('raw')]).toEqual([
      [400, 1200],
      [0, 400, 1600],
      [400, 800, 2000],
    ]);
  });

  it.each([
    ['bnxt_re', ['tx_bytes'], ['rx_bytes'], 100],
    ['irdma', ['ip4OutOctets', 'ip6OutOctets'], ['ip4InOctets', 'ip6InOctets'], 200],
    ['erdma', ['tx_bytes_cnt'], ['rx_bytes_cnt'], 100],
    ['ionic', ['tx_rdma_ucast_bytes'], ['rx_rdma_ucast_bytes'], 100],
  ])("gives the link's bytes on %s", async (_driver, sent, received, bytes) => {
    const each = (names: string[], count: number) => names.map((name) => [`${PORT}/hw_counters/${name}`, count]);
    const at = (count: number) => Object.fromEntries([...each(sent, count), ...each(received, 3 * count)]);
    const text = probe('sent', 'link.sent') + probe('received', 'link.received');
    const { of } = await probed(madeUpHost(at(5)), text, [at(105)]);
    expect([of('sent'), of('received')]).toEqual([[bytes], [3 * bytes]]);
  });

  it.each([
    ['rnr', ['hw.rx_out_of_buffer', 'hw.RNR sent', 'hw.resp_rx_outof_buf']],
    ['retransmits', ['hw.tcpRetransSegs', 'hw.RTO', 'hw.tx_rdma_retx_pkts']],
    ['sequence', ['hw.oos_drop_count', 'hw.Nak Sequence Error', 'hw.resp_rx_outouf_seq']],
    ['congestion', ['hw.np_cnp_pkts', 'hw.cnpSent', 'hw.rx_rdma_cnp_pkts']],
    ['pauses', ['ethtool.rx_pfc_ena_frames_pri3', 'ethtool.link_xoff_rx.nic', 'ethtool.frames_rx_pripause']],
    ['link', ['ethtool.rx_fcs_err_frames', 'ethtool.rx_crc_errors.nic', 'ethtool.frames_rx_bad_fcs']],
    [undefined, ['hw.rx_roce_good_pkts', 'hw.ip4InOctets', 'ethtool.rx_pripause_3_1us_count']],
  ])('is of the kind %s under the names of bnxt_re, irdma and ionic', (kind, names) => {
    expect(names.map(errorKindOf)).toEqual([kind, kind, kind]);
  });

  it.each([
    ['discards', ['rx_prio3_discards', 'rx_prio3_buf_discard', 'rx_stat_discard', 'rx_discard_packets_cos4']],
    ['link', ['link_down_events_phy', 'link_down_events']],
    ['pauses', ['tx_pause_storm_warning_events', 'tx_pause_storm_error_events']],
    [undefined, ['rx_discard_bytes_cos4', 'rx_prio3_packets']],
  ])('is of the kind %s under the names of mlx5 and bnxt', (kind, names) => {
    for (const name of names) expect(errorKindOf(`ethtool.${name}`), name).toBe(kind);
  });

  it.each([
    ['in its priority too', 50n, ['ethtool.rx_prio3_pause']],
    ['in no priority', 20n, ['ethtool.rx_pause_ctrl_phy']],
  ])('counts a pause frame once where it is counted %s', async (_where, ofPriority, named) => {
    const driver = { rx_pause_ctrl_phy: 0n, rx_prio3_pause: 0n };
    const host = madeUpHost({ [`${PORT}/gid_attrs/ndevs/0`]: 'eth0' }, driver);
    const { write } = host;
    host.write = (files) => {
      Object.assign(driver, { rx_pause_ctrl_phy: 50n, rx_prio3_pause: ofPriority });
      write(files);
    };
    const { of, errors } = await probed(host, probe('pauses', 'errors.pauses', 'counter: RISE'), [{}]);
    expect(of('pauses').at(-1)).toBe(50);
    expect(errors.moved.map(({ counter }) => counter)).toEqual(named);
  });

  it.each([
    ['counters/port_xmit_data', [100, 5, 30], { rise: 120, atLeast: 'reset' }],
    // Nobody waited for the firmware to write it again.
    ['hw_counters/tx_bytes', [100, 200], { rise: 100, atLeast: 'cached' }],
  ])('gives the bytes of %s as a lower bound after %j', async (file, counts, sent) => {
    const [first, ...steps] = counting(file, counts);
    const { batches } = await probed(madeUpHost(first), probe('sent', 'link.sent'), steps);
    expect(batches.at(-1).traffic).toMatchObject({ sent });
  });

  it('is read again once the kernel has let go of its copy', async () => {
    const file = `${PORT}/hw_counters/sent_bytes`;
    const host = madeUpHost({ [file]: 100, [`${PORT}/hw_counters/lifespan`]: 300 });
    const batches = [];
    const runner = new ProbeRunner(place, host, (batch) => batches.push(batch));
    await runner.begin({ orders: [], watchesErrors: true, isFirstOnHost: true });
    setTimeout(() => host.write({ [file]: 900 }), 100);
    await runner.finish(true);
    expect(batches[0].traffic.sent).toEqual({ counters: ['hw.sent_bytes'], rise: 800 });
  });

  it('adds up over a wrap and a reset, and says that the sum is a lower bound', async () => {
    const [first, ...steps] = counting('hw_counters/packet_seq_err', [2 ** 32 - 5, 5, 100, 2, 3]);
    const { of, errors } = await probed(madeUpHost(first), probe('p', 'errors.sequence'), steps);
    expect(of('p')).toEqual([10, 95, [2, 'reset'], 1]);
    expect(errors).toEqual({
      watched: 1,
      complete: true,
      moved: [{ counter: 'hw.packet_seq_err', kind: 'sequence', rise: 108, atLeast: 'reset' }],
    });
  });

  it('is unknown, not 0, while it is saturated or unreadable', async () => {
    const host = madeUpHost({ [`${PORT}/counters/symbol_error`]: 65_535, [`${PORT}/hw_counters/out_of_buffer`]: 1 });
    const steps = ['N/A', 5, 'N/A'].map((count) => ({ [`${PORT}/hw_counters/out_of_buffer`]: count }));
    const { of, errors } = await probed(host, probe('link', 'errors.link') + probe('rnr', 'errors.rnr'), steps);
    expect(of('link')).toEqual([[null, 'saturated']]);
    expect(of('rnr')).toEqual([[null, 'absent'], 2, [null, 'absent']]);
    expect(errors.complete).toBe(false);
  });
});

describe('a host', () => {
  const metrics = [
    'cpu.busy',
    'cpu.kernel',
    'memory.used',
    'temperature.adapter',
    'temperature.cpu',
    'power.cpu',
    'power.host',
  ];
  const text = metrics.map((metric) => probe(metric, metric)).join('');

  it('gives its CPU, memory, temperatures and power', async () => {
    const zone = (name: string, title: string, energy: number) => ({
      [`sys/class/powercap/${name}/name`]: title,
      [`sys/class/powercap/${name}/energy_uj`]: energy,
      [`sys/class/powercap/${name}/max_energy_range_uj`]: 1e9,
    });
    const host = madeUpHost({
      'proc/stat': 'cpu  100 0 100 100 100 0 0 0 50 0\ncpu0 1 1 1 1',
      'proc/meminfo': 'MemTotal:  1000 kB\nMemFree: 1 kB\nMemAvailable:  600 kB',
      'sys/class/infiniband/mlx5_0/device/hwmon/hwmon3/temp1_input': 61_500,
      'sys/class/hwmon/hwmon0/name': 'coretemp',
      'sys/class/hwmon/hwmon0/temp1_input': 40_000,
      'sys/class/hwmon/hwmon0/temp2_input': 47_000,
      'sys/class/hwmon/hwmon0/temp2_crit': 100_000,
      'sys/class/hwmon/hwmon1/name': 'nvme',
      'sys/class/hwmon/hwmon1/temp1_input': 80_000,
      'sys/class/hwmon/hwmon2/name': 'power_meter',
      'sys/class/hwmon/hwmon2/device/power1_average': 412e6,
      ...zone('intel-rapl:0', 'package-0', 990e6),
      ...zone('intel-rapl:1', 'package-1', 0),
      ...zone('intel-rapl:1:0', 'dram', 0),
    });
    const { of } = await probed(host, text, [
      {
        'proc/stat': 'cpu  130 0 110 140 110 4 6 0 80 0',
        ...zone('intel-rapl:0', 'package-0', 70e6),
        ...zone('intel-rapl:1', 'package-1', 100e6),
        ...zone('intel-rapl:1:0', 'dram', 30e6),
      },
    ]);
    expect(metrics.map((metric) => of(metric).at(-1))).toEqual([50, 20, 400 * 1024, 61.5, 47, 180, 412]);
  });

  it('says once that a metric is absent, and never gives 0 for it', async () => {
    const all = [...metrics, 'hw.out_of_sequence', 'errors.pauses', 'link.sent', 'net.rx_bytes'];
    const { of, errors } = await probed(madeUpHost({}), all.map((metric) => probe(metric, metric)).join(''), [{}, {}]);
    for (const metric of all) expect(of(metric), metric).toEqual([[null, 'absent']]);
    expect(errors.watched).toBe(0);
  });

  it('goes on without a driver that does not answer', async () => {
    const host = madeUpHost({ [`${PORT}/counters/link_downed`]: 1 });
    const stuck = join(host.root, PORT, 'counters', 'symbol_error');
    execFileSync('mkfifo', [stuck]);
    expect(await readCounters(place, host)).toEqual({ 'port.link_downed': '1' });
    closeSync(openSync(stuck, 'r+'));
    await vi.waitFor(async () =>
      expect(await readCounters(place, madeUpHost({ [`${PORT}/counters/x`]: 2 }))).toEqual({ 'port.x': '2' }),
    );
  });
});

describe('a probe', () => {
  const [first, ...steps] = counting('hw_counters/n', [8, 16, 16, 0]);
  const raw = (name: string, rest: string) => probe(name, 'hw.n', `counter: RAW ${rest}`);

  it('smooths, and then filters', async () => {
    const text =
      raw('ewma', 'ewma_weight: 0.25') +
      raw('high', 'ewma_weight: 0.25 filter { above: 10 }') +
      raw('low', 'filter { below: 16 }') +
      raw('changes', 'filter { changed: true }');
    const { of } = await probed(madeUpHost(first), text, steps);
    expect(['ewma', 'high', 'low', 'changes'].map(of)).toEqual([[8, 10, 11.5, 8.625], [11.5], [8, 0], [8, 16, 0]]);
  });

  it('is read at each of its triggers, and all go in one batch a second', async () => {
    const text =
      raw('cause', 'filter { above: 10 }') +
      raw('produced', 'trigger { on_produced: "cause" }') +
      raw('forwarded', 'trigger { on_forwarded: "cause" }') +
      raw('both', 'trigger { on_produced: "forwarded" } trigger { on_forwarded: "cause" }') +
      raw('once', 'trigger { once: true }') +
      raw('slow', 'trigger { period { seconds: 3 } }') +
      raw('ends', 'trigger { phase: CONNECT } trigger { phase: COLLECT }');
    const { of, batches } = await probed(madeUpHost(first), text, steps);
    expect(['produced', 'forwarded', 'both', 'once', 'slow', 'ends'].map(of)).toEqual([
      [8, 16, 16, 0],
      [16, 16],
      [16, 16],
      [8],
      [8, 0],
      [8, 0],
    ]);
    expect(batches.map(({ throughNs }) => throughNs)).toEqual([0, 1e9, 2e9, 3e9, null]);
  });
});
