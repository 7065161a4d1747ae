// A rank's side of a collective: its engine's spec, what it measured, and its failures in words.

import { groupBy } from '../../src-shared/common/collections.ts';
import { NS_PER_MS } from '../../src-shared/common/duration.ts';
import { formatBytes, formatCount } from '../../src-shared/common/units.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { DRAIN_LIMIT_MS } from '../../src-shared/rdma/traffic/timeline.ts';
import type { CollectiveDetail, CollectivePlan } from '../../src-shared/wire/generated/messages.ts';
import type { EngineFailure, EngineSpec } from '../addon.ts';
import { nameOfPeer } from '../connect/port.ts';
import type { ConnectedPattern } from './engine-spec.ts';
import type { PatternParts } from './pattern-run.ts';
import { hex, SUSPECT_THE_HOSTS } from './problems.ts';

/** For each peer in the plan's order, the places of its QPs among the pattern's. */
function qpsByPeer({ ends }: ConnectedPattern, { peerIds }: CollectivePlan): number[][] {
  const places = groupBy(ends.keys(), (place) => ends[place]?.peerId);
  return peerIds.map((id) => places.get(id) ?? []);
}

/** The loop keeps its own receives and its own window, so the engine's are left out of the way. */
export function collectiveSpec(spec: EngineSpec, connected: ConnectedPattern, plan: CollectivePlan): EngineSpec {
  const { isRing, steps, chunks, channels } = plan;
  const { windowNs, iterations } = spec;
  const { receiveDepth = 0, readableDistance = 0 } = connected.ends[0]?.layout ?? {};
  const qpOrder = qpsByPeer(connected, plan).flat();
  return {
    ...spec,
    loop: 'collective',
    collective: { isRing, steps, chunks, channels, qpOrder, receiveDepth, windowNs, iterations },
    qps: spec.qps.map((qp) => ({
      ...qp,
      receiveDepth: 0,
      readable: spec.validate ? qp.exposed + readableDistance : 0,
    })),
    windowNs: Number.MAX_SAFE_INTEGER,
    iterations: 0,
  };
}

/** Once the window has ended. */
export function collectiveDetail({ engine, connected }: PatternParts): CollectiveDetail | null {
  const plan = connected.pattern.collective;
  if (!plan) return null;
  const { iterations, time, validated, busyNs, sent, sendingNs, queued, queuedNs } = engine.collectiveResult();
  const peers = qpsByPeer(connected, plan);
  // A step is over when its slowest channel is.
  const stepTimes = (ns: number[], chunks: number[]): number[] =>
    peers.map((places) => Math.max(...places.map((at) => (plan.chunks * (ns[at] ?? 0)) / (chunks[at] || 1))));
  return {
    iterations,
    time,
    waitedNs: Math.max(0, time.sumNs - busyNs),
    stepNs: stepTimes(sendingNs, sent),
    sustainedStepNs: stepTimes(queuedNs, queued),
    validatedChunks: validated,
  };
}

/** A chunk that arrived wrong. Undefined for any other failure. */
export function chunkProblem(failure: EngineFailure, { port, connected }: PatternParts): Problem | undefined {
  const { cause, queuePairNumber, sequence, sizeBytes, code, offset, found, expected } = failure;
  const end = connected.ends.find(({ queuePair }) => queuePair.number === queuePairNumber);
  if (!connected.pattern.collective || !end) return undefined;
  const chunk = `chunk ${formatCount(sequence + 1)} from ${nameOfPeer(port, end.peerId)}, on queue pair ${end.queuePairId} of pattern ${end.patternId},`;
  if (cause === 'mismatch') {
    const message = `${chunk} arrived corrupted: it has ${hex(found)} at offset ${offset} of its ${formatBytes(sizeBytes)}, where ${hex(expected)} was sent.`;
    return { kind: 'validation', code: 'data-corrupted', message, remedy: SUSPECT_THE_HOSTS };
  }
  if (cause !== 'immediate') return undefined;
  const message = `${chunk} did not arrive whole: in its place came ${formatBytes(sizeBytes)} marked as chunk ${formatCount(code + 1)}.`;
  return { kind: 'validation', code: 'chunk-missing', message };
}

/** A rank that only waits has nothing outstanding, and must still not wait for ever. */
export function collectiveOverdue(patternId: number, overNs: number): Problem | undefined {
  if (overNs < DRAIN_LIMIT_MS * NS_PER_MS) return undefined;
  return {
    kind: 'fabric',
    code: 'collective-overdue',
    message: `the collective of pattern ${patternId} had not finished ${DRAIN_LIMIT_MS / 1000} s after its time was up.`,
    remedy: 'Use a smaller size or a longer time, or look for a slow or lossy link.',
  };
}
