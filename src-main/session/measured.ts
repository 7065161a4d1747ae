// What a study learns from one measurement. It is small, and survives JSON, so that it can be kept and replayed.

import { sumOf } from '../../src-shared/common/collections.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { LatencySummary } from '../../src-shared/rdma/traffic/histogram.ts';
import { Histogram } from '../../src-shared/rdma/traffic/histogram.ts';
import type { CollectiveDetail } from '../../src-shared/wire/generated/messages.ts';
import { fromWire } from '../../src-shared/wire/status.ts';
import type { FollowerIdentity, RunEnding, RunEvent } from '../leader/run-events.ts';

/** One initiator in one pattern. */
export interface MeasuredPart {
  followerId: number;
  patternId: number;
  windowStartNs: number;
  windowNs: number;
  lateStartNs: number;
  bytes: number;
  /** In the order of their ids. Only where the measurement asked for it. */
  queuePairBytes?: number[];
  latency: LatencySummary | null;
  /** How `bytes` divide among its targets. Only where the measurement asked for it. */
  targets?: { followerId: number; bytes: number }[];
}

/** A follower whose buffers are in a GPU. */
export interface GpuEnd {
  followerId: number;
  alias: string;
  host: string;
  device: string | undefined;
  /** Its PCI address. */
  gpu: string;
  registration: string;
}

/** One rank of a collective. */
export interface MeasuredRank extends Pick<CollectiveDetail, 'stepNs' | 'sustainedStepNs'> {
  followerId: number;
  /** Of its mean iteration. */
  timeNs: number;
}

export interface BrokenPath {
  followerId: number;
  peerId: number;
  smallArrived: boolean;
  problem: Problem;
}

export interface Measured extends RunEnding {
  parts: MeasuredPart[];
  brokenPaths: BrokenPath[];
  warnings: Problem[];
  gpuEnds?: GpuEnd[];
  ranks?: MeasuredRank[];
}

export class MeasuredBuilder {
  private readonly found: Omit<Measured, keyof RunEnding> = { parts: [], brokenPaths: [], warnings: [] };
  private followers: readonly FollowerIdentity[] = [];
  private readonly devices = new Map<number, string | undefined>();
  private readonly byQueuePair = new Map<string, number[]>();

  constructor(
    private readonly perQueuePair = false,
    private readonly perTarget = false,
  ) {}

  add(event: RunEvent): void {
    const { parts, brokenPaths, warnings } = this.found;
    if (event.type === 'warning') warnings.push(event.warning);
    if (event.type === 'quorum') this.followers = event.followers;
    if (event.type === 'inspected') this.devices.set(event.followerId, event.choice?.device);
    if (event.type === 'ready') {
      const { followerId, paths, gpu } = event.readiness;
      const follower = this.followers[followerId];
      if (gpu && follower) {
        const { alias, host } = follower;
        this.found.gpuEnds ??= [];
        this.found.gpuEnds.push({
          followerId,
          alias,
          host,
          device: this.devices.get(followerId),
          gpu: gpu.address,
          registration: gpu.registration,
        });
      }
      for (const { peerId, smallArrived, problem } of paths)
        if (problem) brokenPaths.push({ followerId, peerId, smallArrived, problem: fromWire(problem) });
    }
    if (event.type === 'result' && this.perQueuePair) {
      for (const { globalTrafficId, perQueuePairResults } of event.result.perTrafficResults) {
        const bytes = perQueuePairResults
          .toSorted((a, b) => a.queuePairId - b.queuePairId)
          .map((one) => sumOf(one.perOpTypeSizeResults, ({ numSuccessfulOps, opSize }) => numSuccessfulOps * opSize));
        this.byQueuePair.set(`${event.result.followerId} ${globalTrafficId}`, bytes);
      }
    }
    if (event.type !== 'detail') return;
    const { followerId, lateStartNs, patterns } = event.detail;
    for (const { collective } of patterns) {
      if (!collective?.time || collective.iterations === 0) continue;
      const { stepNs, sustainedStepNs, time, iterations } = collective;
      (this.found.ranks ??= []).push({ followerId, stepNs, sustainedStepNs, timeNs: time.sumNs / iterations });
    }
    for (const { initiates, patternId, windowStartNs, windowNs, tallies, peers } of patterns) {
      if (!initiates || windowNs <= 0) continue;
      const bytes = sumOf(tallies, ({ operations, sizeBytes }) => operations * sizeBytes);
      const latency = Histogram.of(...tallies.map((tally) => tally.latency)).summary() ?? null;
      const targets = !this.perTarget
        ? undefined
        : peers.map(({ peerId, sent, fetched }) => ({
            followerId: peerId,
            bytes: (sent?.windowBytes ?? 0) + (fetched?.windowBytes ?? 0),
          }));
      parts.push({ followerId, patternId, windowStartNs, windowNs, lateStartNs, bytes, latency, targets });
    }
  }

  finish(ending: RunEnding): Measured {
    for (const part of this.perQueuePair ? this.found.parts : [])
      part.queuePairBytes = this.byQueuePair.get(`${part.followerId} ${part.patternId}`);
    return { ...ending, ...this.found };
  }
}
