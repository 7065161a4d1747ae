// Decides which loop runs a pattern, and with what.

import { deriveSeed } from '../../src-shared/common/seeds.ts';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import { type MixEntry } from '../../src-shared/rdma/traffic/operations.ts';
import { usesTwoThreads } from '../../src-shared/rdma/traffic/threads.ts';
import { carriesPayload, isRead, isWrite, traitsOf } from '../../src-shared/rdma/traffic/traits.ts';
import {
  ArrivalTimeDistributionType,
  type PatternPlan,
  TrafficType,
} from '../../src-shared/wire/generated/messages.ts';
import type { EngineSpec, QpSpec } from '../addon.ts';
import { type Link, QKEY } from '../connect/connect.ts';
import { isForeign, nameOfPeer, type Port } from '../connect/port.ts';
import { type PatternResources, type TrafficEnd } from '../connect/provision.ts';
import { collectiveSpec } from './collective.ts';

export type ConnectedQp = TrafficEnd & Link;
export type ConnectedPattern = PatternResources<ConnectedQp>;

const TRACED_OPERATIONS = 1000;
const KEPT_SAMPLES = 1000;
/** From this many bytes a post, no adapter is fast enough for the timing of each to hold it back. */
const TIME_EVERY_POST_FROM_BYTES = 16 * 1024;
const POSTS_PER_SAMPLE = 64;

export interface EngineSettings {
  seed: number;
  shareCores: boolean;
}

export function initiatingQps({ ends }: ConnectedPattern): ConnectedQp[] {
  return ends.filter(({ layout }) => layout.sendDepth > 0);
}

export function ownMixOf(connected: ConnectedPattern): MixEntry[] {
  return initiatingQps(connected)[0]?.layout.ownMix ?? [];
}

/** What cannot work, and only shows once the other end is known. */
function obstacleTo(port: Port, { pattern }: ConnectedPattern, qp: ConnectedQp): Problem | undefined {
  const peer = nameOfPeer(port, qp.peerId);
  const name = `pattern ${qp.patternId}`;
  if (!qp.transport.isConnected && qp.config.maxOpBytes > qp.mtuBytes) {
    const message = `${name} sends datagrams of ${qp.config.maxOpBytes} bytes, and the MTU towards ${peer} is ${qp.mtuBytes}.`;
    return {
      kind: 'input',
      code: 'datagram-above-mtu',
      message,
      remedy: 'A datagram must fit in one packet: use a smaller size, or RC.',
    };
  }
  if (!isForeign(qp.remote)) return undefined;
  const remedy = 'Run VerbsLab at both ends.';
  if (pattern.validates) {
    return {
      kind: 'input',
      code: 'peer-cannot-validate',
      message: `${name} validates, and cannot check the data of ${peer}, a VerbsMarks follower.`,
      remedy,
    };
  }
  if (pattern.pingPong && qp.layout.ownMix.some(({ op }) => isWrite(op))) {
    const message = `${name} is a WRITE ping-pong, which ${peer}, a VerbsMarks follower, signals in another way.`;
    return { kind: 'input', code: 'peer-cannot-write-ping-pong', message, remedy: `Use SEND. Or: ${remedy}` };
  }
  return undefined;
}

function qpSpec(port: Port, { pattern }: ConnectedPattern, qp: ConnectedQp): QpSpec {
  const { layout, memory, remote } = qp;
  const exposed = memory.address + layout.exposedOffset;
  const servesCheckedReads = pattern.validates && layout.peerMix.some(({ op }) => isRead(op));
  return {
    queuePair: qp.queuePair.id,
    sendDepth: layout.sendDepth,
    receiveDepth: layout.receiveDepth,
    slots: layout.slots,
    strideBytes: layout.strideBytes,
    source: memory.address + layout.sourceOffset,
    landing: memory.address + layout.landingOffset,
    exposed,
    readable: servesCheckedReads ? exposed + layout.readableDistance : 0,
    receive: memory.address + layout.receiveOffset,
    receiveSlots: layout.receiveSlots,
    receiveBytes: layout.receiveBytes,
    receiveStrideBytes: layout.receiveStrideBytes,
    remoteExposed: remote.addr,
    remoteReadable: remote.addr + layout.readableDistance,
    remoteHasSlots: !isForeign(remote),
    atomicWords: layout.atomicWords,
    servesAtomics: qp.servesAtomics ?? false,
    localKeys: memory.keys.map(({ localKey }) => localKey),
    remoteKeys: remote.rkeys,
    addressHandle: qp.addressHandle,
    remoteNumber: remote.qpNum,
    qkey: QKEY,
    ownKey: deriveSeed(qp.patternId, qp.queuePairId, port.followerId),
    peerKey: deriveSeed(qp.patternId, qp.queuePairId, qp.peerId),
  };
}

function paceOf({ pattern }: ConnectedPattern): EngineSpec['pace'] {
  if (pattern.incast) return 'bursts';
  if (!pattern.openLoop || pattern.pingPong) return 'closed';
  const { arrivals } = pattern.openLoop;
  if (arrivals === ArrivalTimeDistributionType.ARRIVAL_TIME_DISTRIBUTION_UNIFORM) return 'uniform';
  return arrivals === ArrivalTimeDistributionType.ARRIVAL_TIME_DISTRIBUTION_POISSON ? 'poisson' : 'fixed';
}

function suitsStream(spec: EngineSpec): boolean {
  const { qps, kinds, loop, pace, batch, populate, validate, traceCount, separatePoster, randomQps } = spec;
  const isPlain = !populate && !validate && traceCount === 0 && !separatePoster && !randomQps;
  const windowsFit =
    spec.maxOutstanding >= Math.max(batch, spec.signalEvery) * qps.filter(({ sendDepth }) => sendDepth > 0).length;
  return loop === 'general' && kinds.length === 1 && pace === 'closed' && isPlain && windowsFit;
}

/** A VerbsMarks config has neither field, and leaves the general loop only for small bandwidth traffic. */
function withLoop(spec: EngineSpec, pattern: PatternPlan): EngineSpec {
  const { trafficType, timeEvery: asked } = pattern;
  if (!suitsStream(spec)) return spec;
  const { kinds, batch, signalEvery } = spec;
  const isSmall = (kinds[0]?.sizeBytes ?? 0) * Math.max(batch, signalEvery) < TIME_EVERY_POST_FROM_BYTES;
  const isSampled = isSmall && trafficType === TrafficType.TRAFFIC_TYPE_BANDWIDTH;
  const timeEvery = asked || (isSampled ? POSTS_PER_SAMPLE * Math.ceil(batch / signalEvery) : 1);
  return timeEvery > 1 || pattern.signalEvery > 1 ? { ...spec, loop: 'stream', timeEvery } : spec;
}

export function engineSpecFor(port: Port, connected: ConnectedPattern, settings: EngineSettings): EngineSpec {
  const { pattern, ends, maxOutstanding } = connected;
  for (const qp of ends) {
    const obstacle = obstacleTo(port, connected, qp);
    if (obstacle) throw new ProblemError(obstacle);
  }
  const { pingPong, bufferNs, windowNs } = pattern;
  const spec: EngineSpec = {
    qps: ends.map((qp) => qpSpec(port, connected, qp)),
    kinds: ownMixOf(connected).map(({ op, sizeBytes, share }) => ({
      opcode: traitsOf(op).wrOpcode,
      sizeBytes,
      share,
      inline: carriesPayload(op) && sizeBytes <= pattern.inlineBytes,
    })),
    loop: pingPong ? (pingPong.begins ? 'ping' : 'pong') : 'general',
    pace: paceOf(connected),
    meanIntervalNs: pattern.openLoop?.meanIntervalNs ?? 0,
    maxOutstanding,
    batch: pingPong ? 1 : pattern.batch,
    signalEvery: pattern.signalEvery || (pattern.signalsLastOnly ? pattern.batch : 1),
    timeEvery: 1,
    randomQps: pattern.trafficType === TrafficType.TRAFFIC_TYPE_UNIFORM_RANDOM,
    populate: pattern.populates,
    validate: pattern.validates,
    seed: deriveSeed(settings.seed, pattern.patternId, port.followerId),
    bufferNs,
    windowNs,
    iterations: pattern.iterations,
    maxOperations: pattern.maxOperations,
    traceCount: pattern.traces ? TRACED_OPERATIONS : 0,
    traceAfter: pattern.traceAfter,
    keepSamples: pingPong?.keepsSamples ? KEPT_SAMPLES : 0,
    readyMessage: pingPong !== null && ends.some(({ remote }) => isForeign(remote)),
    separatePoster: usesTwoThreads(pattern),
    shareCores: settings.shareCores,
    numaNode: port.choice.numaNode,
  };
  refuseIfUnrunnable(spec, pattern.patternId, connected);
  return pattern.collective ? collectiveSpec(spec, connected, pattern.collective) : withLoop(spec, pattern);
}

/** Another leader may plan these, and ours cannot count the QPs of a shape before it knows the hosts. */
function refuseIfUnrunnable(spec: EngineSpec, patternId: number, connected: ConnectedPattern): void {
  if (spec.kinds.length === 0) return;
  const paced = spec.pace !== 'closed' && spec.pace !== 'bursts';
  const shallowest = initiatingQps(connected).reduce(
    (least, { layout }) => Math.min(least, layout.sendDepth),
    spec.maxOutstanding,
  );
  const needsStream = connected.pattern.timeEvery > 1 || (spec.signalEvery > 1 && spec.signalEvery !== spec.batch);
  const fault = [
    spec.windowNs <= 0 && 'has no experiment_time',
    spec.kinds.some(({ opcode, sizeBytes }) => opcode < 0 || sizeBytes < 1) &&
      'has an unknown operation or a size of 0',
    connected.ends.some(({ config }) => spec.kinds.some(({ sizeBytes }) => sizeBytes > config.maxOpBytes)) &&
      'has a message above its max_op_size',
    spec.batch > shallowest && `has a batch of ${spec.batch} and room for ${shallowest}`,
    needsStream &&
      !suitsStream(spec) &&
      'has too few operations outstanding on each queue pair for signal_every or time_every',
    paced && spec.meanIntervalNs <= 0 && 'is open loop with no interval',
  ].find(Boolean);
  if (fault)
    throw new ProblemError({
      kind: 'input',
      code: 'plan-unrunnable',
      message: `cannot run pattern ${patternId}, which ${fault}.`,
    });
}
