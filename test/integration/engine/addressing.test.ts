// What an InfiniBand device is asked for. The null library's port is one.
import { describe, expect, it } from 'vitest';
import { oneFlow, pattern } from '../../support/experiments.mjs';
import { logged, passingRun } from '../../support/local-run.ts';
import { lacks } from '../../support/tools.ts';

const once = (tuning = {}) => ({ patterns: [pattern({ ...oneFlow, tuning: { maxOpsToInitiate: 1, ...tuning } })] });
const log = { logConnections: true };

describe.skipIf(lacks('libibverbs-dev'))('on InfiniBand', () => {
  it('a queue pair is addressed by LID alone, with the settings that were given', async () => {
    const run = await passingRun(once(), {
      onNull: true,
      faults: { 0: log },
      args: ['--service-level', '3', '--mtu', '2048'],
    });
    expect(logged(run, 'rtr')).toMatchObject([{ lid: 1, global: 0, service_level: 3, mtu: 2048, responder_reads: 16 }]);
    expect(run.record.followers[0].setUp.relaxedOrdering).toBe(true);
  });

  it("a GRH is added where either end's port requires one", async () => {
    const run = await passingRun(once(), { onNull: true, faults: { 0: log, 1: { ...log, grhRequired: true } } });
    expect(logged(run, 'rtr')).toMatchObject(Array(2).fill({ lid: 1, global: 1, hop_limit: 64 }));
  });

  it('followers that are pinned to one core are said to share it', async () => {
    const bothWays = pattern({
      explicitTraffic: { ...oneFlow.explicitTraffic, bidirectional: true },
      tuning: { maxOpsToInitiate: 1 },
    });
    const run = await passingRun(
      { patterns: [bothWays], threadAffinityType: 'THREAD_AFFINITY_PER_TRAFFIC_PATTERN' },
      { onNull: true },
    );
    expect(run.warnings).toContain('take turns');
  });

  it('a GRH is added to carry a traffic class, and the flag wins over the config', async () => {
    const run = await passingRun(once({ trafficClass: 8 }), {
      onNull: true,
      faults: { 0: log },
      args: ['--traffic-class', '96'],
    });
    expect(logged(run, 'rtr')).toMatchObject([{ global: 1, traffic_class: 96 }]);
  });
});
