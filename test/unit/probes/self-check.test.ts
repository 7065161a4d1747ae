// A run's check of itself against its ports' counters, on the model cluster.
import { describe, expect, test } from 'vitest';
import { findingsOf, standingOfRecord } from '../../../src-main/findings/findings.ts';
import { runReport } from '../../../src-main/reports/run/run-report.ts';
import { listRuns } from '../../../src-main/results/store/history.ts';
import { summaryLines } from '../../../src-main/shells/cli/views/run-summary.ts';
import { fabricStudy } from '../../../src-main/studies/fabric/fabric-study.ts';
import { runStudy } from '../../../src-main/studies/run.ts';
import { nsToDuration } from '../../../src-shared/common/duration.ts';
import { isDoubt } from '../../../src-shared/model/probes/port-checks.ts';
import { portCheckSummary } from '../../../src-shared/presentation/port-facts.ts';
import { RdmaOp } from '../../../src-shared/wire/generated/messages.ts';
import { modelCluster } from '../../model/cluster.ts';
import type { Description } from '../../model/hardware.ts';
import { betweenPairs, openCluster, runOn } from '../../model/runs.ts';
import { conductOn } from '../../model/studies.ts';
import { all } from '../../support/made-up-run.ts';

const PORT = '/sys/class/infiniband/mlx5_0/ports/1';
const miscount = (share: number, host = 'gpu02') => ({ kind: 'miscount', host, device: 0, share }) as const;

/** `placed` gives how many followers each host has. */
async function checked(description: Partial<Description>, experiment = betweenPairs([[0, 1]]), placed?: number[]) {
  const model = modelCluster({ hosts: 2, rails: 1, ...description });
  const hosts = placed?.map((followers, index) => ({ name: model.hosts[index].name, followers }));
  const cluster = await openCluster(model.launcher({ device: model.adapter('gpu01', 0).name }, hosts));
  const run = await runOn(cluster, { experiment });
  expect(run.problems).toEqual([]);
  const [{ ports }] = run.eventsOf('port-checks');
  const warnings = run.eventsOf('warning').map(({ warning }) => warning);
  const statuses = ports.map(({ sent, received }) => `${sent.status} ${received.status}`);
  return { ...run, ports, warnings, statuses, doubts: warnings.filter(isDoubt) };
}

describe("a port's payload and its counters", () => {
  test.each(['plain-roce', 'plain-infiniband', 'bonded-broadcom', 'pollara-ipv6'] as const)(
    'agree on %s, over the warm-up and the drain too',
    async (layout) => {
      const experiment = betweenPairs([[0, 1]], { queuePairs: 8, tuning: { bufferTime: nsToDuration(5e8) } });
      const { ports, statuses, gbpsOf, doubts } = await checked({ layout }, experiment);
      expect(statuses).toEqual(['covered idle', 'idle covered']);
      expect(doubts).toEqual([]);
      const { payloadBytes, countedBytes } = ports[0].sent;
      // A second is measured, with half a second on either side.
      expect((payloadBytes * 8) / 2e9).toBeCloseTo(gbpsOf(0), 1);
      expect(Number(countedBytes) / payloadBytes).toBeGreaterThan(1);
      expect(Number(countedBytes) / payloadBytes).toBeLessThan(1.021);
    },
  );

  test("go the way of a READ's data, and both ways in a ping-pong", async () => {
    const reads = await checked({}, betweenPairs([[0, 1]], { op: RdmaOp.RDMA_OP_READ }));
    expect(reads.statuses).toEqual(['idle covered', 'covered idle']);
    const pings = { pingPong: true, sizeBytes: 8, op: RdmaOp.RDMA_OP_SEND_RECEIVE };
    expect((await checked({}, betweenPairs([[0, 1]], pings))).statuses).toEqual(['covered covered', 'covered covered']);
  });

  test('are added up over the followers of a port, without what stays inside the host', async () => {
    const pairs = [
      [0, 2],
      [1, 2],
      [0, 1],
    ];
    const { ports, statuses, details } = await checked(
      { faults: [miscount(0.7, 'gpu01')] },
      betweenPairs(pairs),
      [2, 1],
    );
    const bytesOf = (id: number) => details.get(id)?.[0].tallies[0].operations * 65_536;
    expect(ports[0]).toMatchObject({ followerIds: [0, 1], sent: { payloadBytes: bytesOf(0) + bytesOf(1) } });
    // Either follower's half would be covered.
    expect(statuses).toEqual(['not-covered inside-host', 'idle covered']);
  });

  test.each([
    [0.97, 65_536, 'not-covered'],
    // The headers alone would make up for it, were they not allowed for.
    [0.6, 64, 'not-covered'],
    [1.5, 65_536, 'exceeded'],
  ])('differ where the port counts %d of messages of %d bytes', async (share, sizeBytes, status) => {
    const { statuses, doubts } = await checked({ faults: [miscount(share)] }, betweenPairs([[0, 1]], { sizeBytes }));
    expect(statuses).toEqual(['covered idle', `idle ${status}`]);
    expect(doubts.map(({ code, host }) => `${code} ${host}`)).toEqual(share < 1 ? ['payload-not-counted gpu02'] : []);
  });

  test.each([
    ['no-counters', { counters: [] }, /Not checked on gpu01, gpu02: no byte counters/],
    [
      'saturated',
      { change: (host) => host.index === 0 && (host.files[`${PORT}/counters/port_xmit_data`] = '4294967295') },
      /stuck/,
    ],
  ])('are not compared with %s, and that is said', async (status, description, words) => {
    const { ports, doubts } = await checked(description);
    expect([ports[0].sent.status, doubts]).toEqual([status, []]);
    expect(portCheckSummary(ports)?.notes.join(' ')).toMatch(words);
  });

  test('are not compared where traffic stays inside a host', async () => {
    const { ports, statuses } = await checked({}, undefined, [2]);
    expect(statuses).toEqual(['inside-host inside-host']);
    expect(portCheckSummary(ports)).toMatchObject({ rows: [], notes: [expect.stringContaining('inside the host')] });
  });
});

describe('a figure above the ceiling', () => {
  const understated = (host) => (host.files[`/sys/class/net/${host.adapters[0].interfaceName}/speed`] = '300000');

  test('is a finding, and is kept as it was measured', async () => {
    const { doubts, gbpsOf } = await checked({ change: understated });
    expect(gbpsOf(0)).toBeGreaterThan(390);
    expect(doubts).toMatchObject([
      { code: 'above-ceiling', host: 'gpu01', message: expect.stringMatching(/^sent 392 Gb.*ceiling of 294 Gb/) },
      { code: 'above-ceiling', host: 'gpu02' },
    ]);
  });

  test('keeps a fabric check from calling the fabric healthy', async () => {
    const { record } = await conductOn(modelCluster({ hosts: 2, rails: 1, change: understated }), {}, (target) =>
      fabricStudy({ target, quick: false, timeNs: 1e8, tags: [], criteria: null }),
    );
    expect(record.check.verdict).toMatchObject({
      status: 'inconclusive',
      headline: expect.stringMatching(/contradict/),
    });
    expect(record.check.paths.every(({ gbps }) => Number(gbps) > 390)).toBe(true);
    expect(findingsOf(record, null).map(({ code }) => code)).toContain('above-ceiling');
  });
});

test('a run that its counters contradict reads as "Passed" nowhere', async () => {
  const { record } = await conductOn(
    modelCluster({ hosts: 2, rails: 1, faults: [miscount(0.5)] }),
    { trafficClass: 106 },
    (place) => runStudy({ place, experiment: betweenPairs([[0, 1]]), tags: [], warnings: [], criteria: null }),
  );
  const standing = { status: 'warn', text: 'Figures in doubt', detail: expect.stringMatching(/gpu02.*50\.8%/) };
  expect(standingOfRecord(record, null)).toEqual(standing);
  expect((await listRuns()).runs).toMatchObject([{ standing }]);
  expect(findingsOf(record, null)).toMatchObject([
    { code: 'payload-not-counted', subject: { host: 'gpu02', device: 'mlx5_0' } },
  ]);
  const terminal = summaryLines({ record: record.run.record, path: '', verdict: null }, (_style, text) => text, 120);
  const html = (await all(runReport(record.run, null))).join('');
  for (const text of [terminal.join('\n'), html]) {
    expect(text).toMatch(/gpu02.*received.*45\.7 GiB.*23\.2 GiB.*50\.8%.*port_rcv_data/);
    expect(text).toContain('Figures in doubt');
    expect(text).not.toContain('Passed');
  }
});

test('port_xmit_wait is told of only where it stands out among the senders', async () => {
  const pairs = betweenPairs([0, 2, 4].map((id) => [id, id + 1]));
  const waiters = async (hosts: string[]) => {
    const faults = hosts.map((host) => ({ kind: 'slow-port', host, device: 0, share: 0.5 }) as const);
    const { warnings } = await checked({ hosts: 6, layout: 'plain-infiniband', faults }, pairs);
    return warnings.filter(({ code }) => code === 'port-waits').map(({ host }) => host);
  };
  expect(await waiters(['gpu04'])).toEqual(['gpu03']);
  expect(await waiters(['gpu02', 'gpu04', 'gpu06'])).toEqual([]);
});
