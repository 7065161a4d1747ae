import { describe, expect, test } from 'vitest';
import { printSpec } from '../../../src-main/studies/accept/spec/print-spec.ts';
import { loadSpecFile, readSpec, specFrom } from '../../../src-main/studies/accept/spec/read-spec.ts';
import { acceptanceSpecSchema } from '../../../src-shared/model/acceptance/spec.ts';
import { countersOverLimit } from '../../../src-shared/model/acceptance/spec-limits.ts';
import { movedAmong } from '../../../src-shared/model/probes/counters.ts';

describe('reading a spec', () => {
  test('the example states every item', async () => {
    const spec = await loadSpecFile('examples/specs/delivery.textpb');
    expect(spec).toEqual({
      adaptersPerHost: 8,
      gpusPerHost: 8,
      models: ['ConnectX-7'],
      firmware: ['>=28.39.1002'],
      linkRateGbps: 400,
      pcie: { gigatransfersPerSecond: 32, lanes: 16 },
      mtuBytes: 4096,
      losslessPriority: 3,
      lineRateShare: 0.9,
      latencyNs: 4000,
      oversubscription: 1,
      errorCounters: { link: 0, discards: 0, retransmits: 1000 },
      memory: ['host', 'cuda'],
      burnInNs: 8 * 3600e9,
      linkFlaps: 0,
      throughputSag: 0.1,
    });
    expect(specFrom(printSpec(spec), 'printed')).toEqual(spec);
    expect(Object.keys(spec).sort()).toEqual(Object.keys(acceptanceSpecSchema.shape).sort());
  });

  test.each([
    ['link_rate: 400 Gb/s', { linkRateGbps: 400 }],
    ['link_rate: "100GbE"', { linkRateGbps: 100 }],
    ['pcie: Gen4 x8\nmtu: 1024', { pcie: { gigatransfersPerSecond: 16, lanes: 8 }, mtuBytes: 1024 }],
    ['pcie: PCIe 5.0 x16', { pcie: { gigatransfersPerSecond: 32, lanes: 16 } }],
    ['pcie: "32 GT/s x16"', { pcie: { gigatransfersPerSecond: 32, lanes: 16 } }],
    ['latency: 2.5 µs # idle', { latencyNs: 2500 }],
    ['oversubscription: 3:2', { oversubscription: 1.5 }],
    ['burn_in: 1h 30min', { burnInNs: 5400e9 }],
    ['firmware: 28.39.1002 firmware: 28.40.1000', { firmware: ['28.39.1002', '28.40.1000'] }],
    ['lossless_priority: 0', { losslessPriority: 0 }],
    ['{ "linkRate": "400G", "oversubscription": 2 }', { linkRateGbps: 400, oversubscription: 2 }],
  ])('%s', (text, spec) => {
    expect(specFrom(text, 'spec')).toStrictEqual(spec);
    expect(specFrom(printSpec(spec), 'printed')).toStrictEqual(spec);
  });

  test.each([
    ['link_rate: 400', /spec:2:1: .*link_rate needs a rate .* not '400'/],
    ['link_rate: 50GB/s', /link_rate needs a rate/],
    ['line_rate_share: 0.9', /such as 90%, not '0.9'/],
    ['latency: 4', /latency needs a time/],
    ['mtu: 9000', /the RDMA MTU.*not 9000/],
    ['mtu: 02000', /octal/],
    ['pcie: Gen9 x16', /a generation and a width/],
    ['oversubscription: 1:2', /from 1:1 to 64:1/],
    ['lossless_priority: 26', /from 0 to 7/],
    ['memory: [host, gpu]', /spec:2:16: .*host, cuda or rocm, not 'gpu'/],
    ['memory: cuda gpus_per_host: 0', /gpus_per_host is 0/],
    ['firmware: "28.*"', /firmware needs a version/],
    ['firmware: []', /empty list/],
    ['model: “ConnectX-7”', /straight double quotes/],
    ['linkrate: 400G', /Did you mean link_rate/],
    ['discards: 0', /belongs inside error_counters/],
    ['group_size: 2', /an experiment's config/],
  ])('refuses %s', (text, message) => {
    expect(() => specFrom(`# A spec\n${text}`, 'spec')).toThrow(message);
  });

  test('lists every mistake at once', () => {
    const { spec, diagnostics } = readSpec('mtu: 1500\nlatency: soon\nburn_in: 8');
    expect([spec, diagnostics.map(({ line }) => line)]).toEqual([null, [1, 2, 3]]);
  });
});

test('counters of one kind add up, and only link errors have a limit by default', () => {
  const moved = movedAmong([
    { counter: 'port.symbol_error', rise: 2 },
    { counter: 'port.port_rcv_errors', rise: 2 },
    { counter: 'hw.out_of_sequence', rise: 9 },
  ]);
  const over = (errorCounters?: object) => countersOverLimit(moved, { errorCounters }).map(({ kind }) => kind);
  expect([over(), over({ link: 3 }), over({ link: 4 }), over({ link: 4, sequence: 8 })]).toEqual([
    ['link'],
    ['link'],
    [],
    ['sequence'],
  ]);
});
