// Decides which loop runs a pattern, and with what.

import { deriveSeed } from '../../src-shared/common/seeds.ts';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import { isWrite, type MixEntry } from '../../src-shared/rdma/traffic/operations.ts';
import { ArrivalTimeDistributionType, RdmaOp, TrafficType } from '../../src-shared/wire/generated/messages.ts';
import type { EngineSpec, LaneSpec } from '../addon.ts';
import { opcodes } from '../explain/traffic.ts';
import { type Link, QKEY } from '../resources/connect.ts';
import { isForeign, nameOfPeer, type Port } from '../resources/port.ts';
import { type PatternResources, type TrafficEnd } from '../resources/provision.ts';

export type Lane = TrafficEnd & Link;
export type ConnectedPattern = PatternResources<Lane>;

const TRACED_OPERATIONS = 1000;
const KEPT_SAMPLES = 1000;
/** From this many bytes a post, no adapter is fast enough for the timing of each to hold it back. */
const TIME_EVERY_POST_FROM_BYTES = 16 * 1024;

export interface EngineSettings {
  seed: number;
  shareCores: boolean;
}

export function initiatingLanes({ ends }: ConnectedPattern): Lane[] {
  return ends.filter(({ layout }) => layout.sendDepth > 0);
}

export function ownMixOf(connected: ConnectedPattern): MixEntry[] {
  return initiatingLanes(connected)[0]?.layout.ownMix ?? [];
}

export function usesTwoThreads({ pattern }: PatternResources): boolean {
  const affinity = pattern.pinning;
  return affinity !== null && affinity.cpuToPinPoller !== affinity.cpuToPinPoster && !pattern.pingPong;
}

/** What cannot work, and only shows once the other end is known. */
function obstacleTo(port: Port, { pattern }: ConnectedPattern, lane: Lane): Problem | undefined {
  const peer = nameOfPeer(port, lane.peerId);
  const name = `pattern ${lane.patternId}`;
  if (lane.datagram && lane.config.maxOpBytes > lane.mtuBytes) {
    const message = `${name} sends datagrams of ${lane.config.maxOpBytes} bytes, and the MTU towards ${peer} is ${lane.mtuBytes}.`;
    return {
      kind: 'input',
      code: 'datagram-above-mtu',
      message,
      remedy: 'A datagram must fit in one packet: use a smaller size, or RC.',
    };
  }
  if (!isForeign(lane.remote)) return undefined;
  const remedy = 'Run VerbsLab at both ends.';
  if (pattern.validates) {
    return {
      kind: 'input',
      code: 'peer-cannot-validate',
      message: `${name} validates, and cannot check the data of ${peer}, a VerbsMarks follower.`,
      remedy,
    };
  }
  if (pattern.pingPong && lane.layout.ownMix.some(({ op }) => isWrite(op))) {
    const message = `${name} is a WRITE ping-pong, which ${peer}, a VerbsMarks follower, signals in another way.`;
    return { kind: 'input', code: 'peer-cannot-write-ping-pong', message, remedy: `Use SEND. Or: ${remedy}` };
  }
  return undefined;
}

function laneSpec(port: Port, { pattern }: ConnectedPattern, lane: Lane): LaneSpec {
  const { layout, memory, remote } = lane;
  const exposed = memory.address + layout.exposedOffset;
  const servesCheckedReads = pattern.validates && layout.peerMix.some(({ op }) => op === RdmaOp.RDMA_OP_READ);
  return {
    queuePair: lane.queuePair.id,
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
    localKeys: memory.keys.map(({ localKey }) => localKey),
    remoteKeys: remote.rkeys,
    addressHandle: lane.addressHandle,
    remoteNumber: remote.qpNum,
    qkey: QKEY,
    ownKey: deriveSeed(lane.patternId, lane.queuePairId, port.followerId),
    peerKey: deriveSeed(lane.patternId, lane.queuePairId, lane.peerId),
  };
}

function paceOf({ pattern }: ConnectedPattern): EngineSpec['pace'] {
  if (pattern.incast) return 'bursts';
  if (!pattern.openLoop || pattern.pingPong) return 'closed';
  const { arrivals } = pattern.openLoop;
  if (arrivals === ArrivalTimeDistributionType.ARRIVAL_TIME_DISTRIBUTION_UNIFORM) return 'uniform';
  return arrivals === ArrivalTimeDistributionType.ARRIVAL_TIME_DISTRIBUTION_POISSON ? 'poisson' : 'fixed';
}

function suitsStream({
  lanes,
  kinds,
  pace,
  batch,
  populate,
  validate,
  traceCount,
  separatePoster,
}: EngineSpec): boolean {
  const small = kinds.length === 1 && (kinds[0]?.sizeBytes ?? 0) * batch < TIME_EVERY_POST_FROM_BYTES;
  return (
    small && lanes.length === 1 && pace === 'closed' && !populate && !validate && traceCount === 0 && !separatePoster
  );
}

export function engineSpecFor(port: Port, connected: ConnectedPattern, settings: EngineSettings): EngineSpec {
  const { pattern, ends, maxOutstanding } = connected;
  for (const lane of ends) {
    const obstacle = obstacleTo(port, connected, lane);
    if (obstacle) throw new ProblemError(obstacle);
  }
  const { pingPong, bufferNs, windowNs } = pattern;
  const spec: EngineSpec = {
    lanes: ends.map((lane) => laneSpec(port, connected, lane)),
    kinds: ownMixOf(connected).map(({ op, sizeBytes, share }) => ({
      opcode: opcodes.get(op) ?? -1,
      sizeBytes,
      share,
      inline: op !== RdmaOp.RDMA_OP_READ && sizeBytes <= pattern.inlineBytes,
    })),
    loop: pingPong ? (pingPong.begins ? 'ping' : 'pong') : 'general',
    pace: paceOf(connected),
    meanIntervalNs: pattern.openLoop?.meanIntervalNs ?? 0,
    maxOutstanding,
    batch: pingPong ? 1 : pattern.batch,
    signalLastOnly: pattern.signalsLastOnly,
    randomLanes: pattern.trafficType === TrafficType.TRAFFIC_TYPE_UNIFORM_RANDOM,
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
    separatePoster: usesTwoThreads(connected),
    shareCores: settings.shareCores,
    numaNode: port.choice.numaNode,
  };
  refuseIfUnrunnable(spec, pattern.patternId, connected);
  return pattern.trafficType === TrafficType.TRAFFIC_TYPE_BANDWIDTH && suitsStream(spec)
    ? { ...spec, loop: 'stream' }
    : spec;
}

/** Our own leader never plans these, but another may. */
function refuseIfUnrunnable(spec: EngineSpec, patternId: number, connected: ConnectedPattern): void {
  if (spec.kinds.length === 0) return;
  const paced = spec.pace !== 'closed' && spec.pace !== 'bursts';
  const shallowest = initiatingLanes(connected).reduce(
    (least, { layout }) => Math.min(least, layout.sendDepth),
    spec.maxOutstanding,
  );
  const fault = [
    spec.windowNs <= 0 && 'has no experiment_time',
    spec.kinds.some(({ opcode, sizeBytes }) => opcode < 0 || sizeBytes < 1) &&
      'has an unknown operation or a size of 0',
    connected.ends.some(({ config }) => spec.kinds.some(({ sizeBytes }) => sizeBytes > config.maxOpBytes)) &&
      'has a message above its max_op_size',
    spec.batch > shallowest && `has a batch of ${spec.batch} and room for ${shallowest}`,
    paced && spec.meanIntervalNs <= 0 && 'is open loop with no interval',
  ].find(Boolean);
  if (fault)
    throw new ProblemError({
      kind: 'input',
      code: 'plan-unrunnable',
      message: `cannot run pattern ${patternId}, which ${fault}.`,
    });
}
