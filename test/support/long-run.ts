// A long run of made-up seconds and probe values, stored by the real recorder.
import { setTimeout as sleep } from 'node:timers/promises';
import { createExperiment } from '../../src-main/experiment/experiment.ts';
import { planExperiment } from '../../src-main/experiment/plan.ts';
import { defaultProbes } from '../../src-main/experiment/probes/defaults.ts';
import { recordRun } from '../../src-main/results/record/recorded-run.ts';
import { unitOf } from '../../src-shared/model/probes/metrics.ts';
import { Histogram } from '../../src-shared/rdma/traffic/histogram.ts';
import { create } from '../../src-shared/wire/codec.ts';
import { RdmaOp, Stage } from '../../src-shared/wire/generated/messages.ts';

/** Each has about 100 buckets, as a second of real traffic does. */
const latencies = Array.from({ length: 97 }, (_, variant) => {
  const histogram = new Histogram();
  for (let sample = 0; sample < 1000; sample++) histogram.record(4000 + ((sample * 7919) % (8000 + 20 * variant)));
  return histogram.toData();
});

export function recordLongRun(groupSize: number, seconds: number, folder?: string) {
  const ids = Array.from({ length: groupSize }, (_, id) => id);
  const trafficPatterns = [
    {
      explicitTraffic: { flows: ids.map((id) => ({ initiator: id, target: (id + 1) % groupSize })) },
      closedLoopMaxOutstanding: 8,
      trafficCharacteristics: {
        opRatio: [{ opCode: RdmaOp.RDMA_OP_WRITE }],
        sizeDistributionParamsInBytes: { mean: 65_536 },
        experimentTime: { seconds },
      },
    },
  ];
  const plan = planExperiment(createExperiment({ groupSize, trafficPatterns }));
  const followers = ids.map((id) => ({ id, alias: `n${id}`, host: `n${id}`, address: '' }));
  const sources = ids.map((followerId) => ({ followerId, label: `n${followerId}` }));
  const probes = defaultProbes.map((one, index) => ({
    ...one,
    number: index + 1,
    unit: unitOf(one),
    sources,
    fromNs: 0,
  }));
  const request = { experiment: plan.config, tags: [], target: 'made up', warnings: [], folder };
  return recordRun(request, async ({ onEvent }) => {
    onEvent({ type: 'quorum', followers });
    for (const { id, host } of followers) {
      const facts = { version: '0.1.0', inventory: { hostname: host }, choice: { device: 'mlx5_0' } };
      onEvent({ type: 'inspected', followerId: id, ...facts });
    }
    onEvent({ type: 'planned', plan });
    for (const probe of probes) onEvent({ type: 'probe-added', probe });
    onEvent({ type: 'start', epochMs: Date.now(), plannedNs: plan.plannedNs, skewBoundNs: 0, clocks: new Map() });
    for (let second = 0; second < seconds; second++) {
      for (const followerId of ids) {
        const operations = 700_000 + Math.round(20_000 * Math.sin(second / 7 + followerId));
        const latency = latencies[(second * 31 + followerId) % latencies.length];
        const tallies = [{ op: RdmaOp.RDMA_OP_WRITE, sizeBytes: 65_536, operations, latency }];
        const time = { stage: Stage.STAGE_WINDOW, index: second, startNs: second * 1e9, lengthNs: 1e9 };
        onEvent({ type: 'intervals', followerId, intervals: [create('Interval', { ...time, tallies })] });
        for (const probe of probes.slice(0, second % 5 === 0 ? 5 : 3)) {
          const values = [{ timeNs: (second + 1) * 1e9, spanNs: 1e9, followerId, value: operations / 7 }];
          onEvent({ type: 'probe-values', probe, values });
        }
      }
      // So that the disk keeps up.
      if (second % 10 === 9) await sleep(1);
    }
    return { outcome: 'passed', problems: [], burstTimes: {} };
  });
}
