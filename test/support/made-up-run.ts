// Runs made of events whose figures are known, for testing what is recorded from them.
import { beforeEach, vi } from 'vitest';
import { planExperiment } from '../../src-main/experiment/plan.ts';
import { recordRun } from '../../src-main/results/record/recorded-run.ts';
import { Histogram } from '../../src-shared/rdma/traffic/histogram.ts';
import { create } from '../../src-shared/wire/codec.ts';
import { LatencyKind, RdmaOp, Stage, WindowEnd } from '../../src-shared/wire/generated/messages.ts';
import { fromProtoJson } from '../../src-shared/wire/reflection.ts';
import { scratchFolder } from './cli.ts';

export const SECOND = 1e9;
/** A thousand of these a second are 1 Gb/s. */
export const SIZE = 125_000;
export const passed = { outcome: 'passed', problems: [], burstTimes: {} };
export const lost = (followerId) => ({
  outcome: 'failed',
  problems: [{ kind: 'lost', followerId, message: 'was killed by SIGKILL.' }],
  burstTimes: {},
});

/** Gives each test of the file a history of its own. */
export function useScratchHome() {
  beforeEach(() => void vi.stubEnv('VERBSLAB_HOME', scratchFolder()));
}

export const flows = (...pairs) => ({
  explicitTraffic: { flows: pairs.map(([initiator, target, repeat = 1]) => ({ initiator, target, repeat })) },
});

export function planOf(groupSize, ...trafficPatterns) {
  return planExperiment(fromProtoJson('LeaderConfig', { groupSize, trafficPatterns }));
}

export function histogramOf(samplesNs) {
  const histogram = new Histogram();
  for (const ns of samplesNs) histogram.record(ns);
  return histogram.toData();
}

export function tally(operations, latenciesNs = [], op = RdmaOp.RDMA_OP_WRITE) {
  return { op, sizeBytes: SIZE, operations, latency: histogramOf(latenciesNs) };
}

export function interval(startSeconds, operations, { seconds = 1, latenciesNs = [], ...rest } = {}) {
  const time = { index: Math.floor(startSeconds), startNs: startSeconds * SECOND, lengthNs: seconds * SECOND };
  return create('Interval', { stage: Stage.STAGE_WINDOW, ...time, tallies: [tally(operations, latenciesNs)], ...rest });
}

export const intervals = (followerId, ...list) => ({ type: 'intervals', followerId, intervals: list });

export function window(startSeconds, seconds, tallies, rest = {}) {
  return {
    initiates: true,
    windowStartNs: startSeconds * SECOND,
    windowNs: seconds * SECOND,
    windowEnd: WindowEnd.WINDOW_END_TIME,
    latencyKind: LatencyKind.LATENCY_POST_TO_COMPLETION,
    tallies,
    ...rest,
  };
}

export const detail = (followerId, ...patterns) => ({
  type: 'detail',
  detail: create('FollowerDetail', { followerId, patterns }),
});

export const result = (followerId, ...perTrafficResults) => ({
  type: 'result',
  result: create('ResultRequest', { followerId, followerAlias: `n${followerId}`, perTrafficResults }),
});

export function throughput(opsPerSecond, secondsFromStart = 0) {
  return { opsPerSecond, bytesPerSecond: opsPerSecond * SIZE, gbps: opsPerSecond / 1000, secondsFromStart };
}

export function queuePair(queuePairId, operations, seconds, rest = {}) {
  const row = { opCode: RdmaOp.RDMA_OP_WRITE, opSize: SIZE, numSuccessfulOps: operations };
  return { queuePairId, perOpTypeSizeResults: [{ ...row, throughput: throughput(operations / seconds), ...rest }] };
}

/** The events up to the start of the traffic. With `choice: null` the followers have only the VerbsMarks service. */
export function opening(plan, { choice = { device: 'mlx5_0' }, aliasOf = (id) => `n${id}`, hostOf = aliasOf } = {}) {
  const followers = Array.from({ length: plan.config.groupSize }, (_, id) => ({
    id,
    alias: aliasOf(id),
    host: hostOf(id),
    address: `192.0.2.${id}:9001`,
  }));
  const inspected = ({ id, host }) => ({
    type: 'inspected',
    followerId: id,
    version: '0.1.0',
    inventory: { hostname: host },
    choice,
  });
  return [
    { type: 'quorum', followers },
    ...(choice ? followers.map(inspected) : []),
    { type: 'planned', plan },
    {
      type: 'start',
      epochMs: Date.now(),
      plannedNs: plan.plannedNs,
      skewBoundNs: choice ? 40_000 : null,
      clocks: new Map(),
    },
  ];
}

export function recordEvents(plan, events, { ending = passed, followers, ...request } = {}) {
  return recordRun(
    { experiment: plan.config, tags: [], target: 'lab', warnings: [], ...request },
    async ({ onEvent }) => {
      for (const event of [...opening(plan, followers), ...events]) onEvent(event);
      return ending;
    },
  );
}

export async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}
