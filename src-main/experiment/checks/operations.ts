// A pattern's operations and their sizes, and the settings that only some operations use.

import { formatBytes, formatCount } from '../../../src-shared/common/units.ts';
import { LARGEST_FLOW_LABEL } from '../../../src-shared/rdma/traffic/flow-labels.ts';
import { operationMix, operationNames, operationsOf } from '../../../src-shared/rdma/traffic/operations.ts';
import {
  ATOMIC_BYTES,
  carriesPayload,
  consumesReceive,
  isAtomic,
  isWrite,
  traitsOf,
  transportOf,
} from '../../../src-shared/rdma/traffic/traits.ts';
import {
  type Characteristics,
  MessageSizeDistributionType,
  Opcode,
  type TrafficPattern,
} from '../../../src-shared/wire/generated/messages.ts';
import { limits } from '../limits.ts';
import { isPingPong, sizesAreByOperation, withLoadShares } from '../pattern.ts';
import type { Roster } from './followers.ts';
import type { Place } from './place.ts';

const LARGEST_TIMER_CODE = 31;
const LARGEST_TRAFFIC_CLASS = 255;
const LARGEST_RATIO = 1e15;

function checkSize(place: Place, pattern: TrafficPattern, ops: readonly Opcode[], bytes: number, name: string): void {
  const atomic = ops.find(isAtomic);
  if (bytes <= 0) {
    place.error(`The message size is ${bytes}. Set ${name} to 1 byte or more.`);
  } else if (!Number.isInteger(bytes)) {
    place.error(`The message size is ${bytes}, but must be a whole number of bytes.`);
  } else if (atomic && bytes !== ATOMIC_BYTES) {
    const inMix = ops.every(isAtomic)
      ? ''
      : ', or give each operation its own op_size, with MESSAGE_SIZE_DISTRIBUTION_BY_OPS';
    place.error(
      `A ${operationNames[atomic]} works on ${ATOMIC_BYTES} bytes, not ${bytes}. Make the size ${ATOMIC_BYTES}${inMix}.`,
    );
  } else if (!transportOf(pattern.connectionType).isConnected && bytes > limits.datagramBytes) {
    place.error(
      `A UD datagram holds one MTU, ${limits.datagramBytes} bytes at most, not ${bytes}. Send less, or use CONNECTION_TYPE_RC.`,
    );
  } else if (bytes > limits.messageBytes) {
    place.error(
      `The message size is ${formatCount(bytes)} bytes, over the limit of ${formatBytes(limits.messageBytes)}.`,
    );
  }
}

function checkSizes(place: Place, pattern: TrafficPattern, traffic: Characteristics): void {
  const { opRatio, messageSizeDistributionType: type, sizeDistributionParamsInBytes: size } = traffic;
  const sizePlace = place.at('size_distribution_params_in_bytes');
  if (sizesAreByOperation(traffic)) {
    if (size) sizePlace.noEffect('with MESSAGE_SIZE_DISTRIBUTION_BY_OPS each op_ratio gives its own op_size');
    for (const [index, { opCode, opSize }] of opRatio.entries()) {
      checkSize(place.at('op_ratio', index, 'op_size'), pattern, [opCode], opSize, 'op_size');
    }
    return;
  }
  if (type === MessageSizeDistributionType.MESSAGE_SIZE_DISTRIBUTION_UNKNOWN) {
    return place
      .at('message_size_distribution_type')
      .error('The kind of size is not set. Add message_size_distribution_type: MESSAGE_SIZE_DISTRIBUTION_BY_OPS.');
  }
  for (const [index, { opSize }] of opRatio.entries()) {
    if (opSize !== 0) place.at('op_ratio', index, 'op_size').noEffect('it needs MESSAGE_SIZE_DISTRIBUTION_BY_OPS');
  }
  if (!size) return sizePlace.error('There is no message size. Add size_distribution_params_in_bytes { mean: 4096 }.');
  checkSize(
    sizePlace.at('mean'),
    pattern,
    operationsOf(traffic).map(({ op }) => op),
    size.mean,
    'mean',
  );
  for (const bound of ['min', 'max'] as const) {
    if (size[bound] !== 0 && size[bound] !== size.mean) sizePlace.at(bound).noEffect('a fixed size is always the mean');
  }
}

/** Why this kind of traffic cannot carry the operation. */
function objectionTo(op: Opcode, pattern: TrafficPattern): string | undefined {
  const name = operationNames[op];
  if (op === Opcode.RDMA_OP_UNKNOWN) return 'This op_ratio has no operation. Add one, such as op_code: RDMA_OP_WRITE.';
  if (pattern.incastTraffic) {
    const fits = op === Opcode.RDMA_OP_READ || op === Opcode.RDMA_OP_WRITE;
    return fits ? undefined : `An incast uses RDMA_OP_READ or RDMA_OP_WRITE, not ${name}.`;
  }
  const transport = transportOf(pattern.connectionType);
  if (!transport.carries.includes(traitsOf(op).effect)) {
    return `${transport.name} carries only ${transport.carries.join(' and ')}, not ${name}. Use RDMA_OP_SEND_RECEIVE, or CONNECTION_TYPE_RC.`;
  }
  if (isPingPong(pattern) && !carriesPayload(op)) {
    return `A ping-pong cannot use ${name}, which its target never notices. For ${name} latency use explicit_traffic with closed_loop_max_outstanding: 1.`;
  }
  if (pattern.validateOpBuffers && isWrite(op) && !isPingPong(pattern) && !transport.carries.includes('reads')) {
    return `A ${name} is validated by a READ, which ${transport.name} lacks. Use RDMA_OP_SEND_RECEIVE, or CONNECTION_TYPE_RC.`;
  }
  return undefined;
}

function checkRatios(place: Place, pattern: TrafficPattern, traffic: Characteristics, roster: Roster): void {
  const anyIsPosted = traffic.opRatio.some(({ ratio }) => ratio > 0);
  const workedOut = withLoadShares(traffic).opRatio;
  for (const [index, { opCode, ratio, initiators, expectedOfferedLoadRatio }] of traffic.opRatio.entries()) {
    const entry = place.at('op_ratio', index);
    const objection = objectionTo(opCode, pattern);
    if (objection) entry.at('op_code').error(objection);
    if (ratio !== 0) entry.at('ratio').within(ratio, 0, LARGEST_RATIO);
    else if (anyIsPosted) entry.at('ratio').warn('This operation is never posted, because its ratio is 0.');
    else entry.at('ratio').error('No operation has a ratio above 0, so nothing would be posted. Set ratio: 1.');
    roster.checkList(entry.at('initiators'), initiators);
    // A config that was saved from a run holds the right share already.
    const share = workedOut[index]?.expectedOfferedLoadRatio ?? 0;
    if (expectedOfferedLoadRatio !== 0 && Math.abs(expectedOfferedLoadRatio - share) > 1e-6) {
      entry.at('expected_offered_load_ratio').noEffect('the leader works it out from ratio and size');
    }
  }

  const mix = operationMix(traffic);
  const second = traffic.opRatio.findLastIndex(({ ratio }) => ratio > 0);
  if (isPingPong(pattern) && mix.length > 1) {
    place.at('op_ratio', second).error('A ping-pong takes one operation of one size. Give each its own pattern.');
  } else if (pattern.incastTraffic && new Set(mix.map(({ op }) => op)).size > 1) {
    place.at('op_ratio', second).error('An incast cannot mix operations. Use only READ, or only WRITE.');
  }
}

export function checkConnection(place: Place, traffic: Characteristics): void {
  place.at('traffic_class').within(traffic.trafficClass, 0, LARGEST_TRAFFIC_CLASS);
  place.at('first_flow_label').within(traffic.firstFlowLabel, 0, LARGEST_FLOW_LABEL);
  place.at('min_rnr_timer').within(traffic.minRnrTimer, 0, LARGEST_TIMER_CODE);
  place.at('timeout').within(traffic.timeout, 0, LARGEST_TIMER_CODE);
}

function checkSettings(place: Place, pattern: TrafficPattern, traffic: Characteristics): void {
  const at = (name: string) => place.at('traffic_characteristics', name);
  at('inline_threshold').within(traffic.inlineThreshold, 0);
  at('num_prepost_receive_ops').within(traffic.numPrepostReceiveOps, 0, limits.queueDepth);
  checkConnection(place.at('traffic_characteristics'), traffic);

  const mix = operationMix(traffic);
  if (mix.length === 0 || mix.some(({ op, sizeBytes }) => op === Opcode.RDMA_OP_UNKNOWN || sizeBytes <= 0)) return;
  const carried = mix.filter(({ op }) => carriesPayload(op));
  const fetcher = `a ${operationNames[mix[0]?.op ?? Opcode.RDMA_OP_READ]}`;
  if (traffic.inlineThreshold > 0 && !carried.some(({ sizeBytes }) => sizeBytes <= traffic.inlineThreshold)) {
    const reason = `every message is larger than ${traffic.inlineThreshold} bytes`;
    at('inline_threshold').noEffect(carried.length > 0 ? reason : `${fetcher} is never inline`);
  }
  if (pattern.populateOpBuffers && carried.length === 0)
    place.at('populate_op_buffers').noEffect(`${fetcher} sends no data`);
  const { name, noun, isReliable } = transportOf(pattern.connectionType);
  if (!isReliable) {
    if (traffic.timeout > 0) at('timeout').noEffect(`${name} waits for no acknowledgement`);
    if (traffic.minRnrTimer > 0) at('min_rnr_timer').noEffect(`${name} drops a ${noun} that finds no receive`);
  }
  if (!mix.some(({ op }) => consumesReceive(op))) {
    const reason = `${mix.some(({ op }) => isAtomic(op)) ? 'atomics, ' : ''}READ and plain WRITE use no receives`;
    if (traffic.numPrepostReceiveOps > 0) at('num_prepost_receive_ops').noEffect(reason);
    if (traffic.minRnrTimer > 0 && isReliable) at('min_rnr_timer').noEffect(reason);
    if (pattern.sharedReceiveQueue) {
      place
        .at('shared_receive_queue')
        .error(
          `An SRQ would stay idle, since ${reason}. Use RDMA_OP_SEND_RECEIVE or RDMA_OP_WRITE_IMMEDIATE, or leave out shared_receive_queue.`,
        );
    }
  }
  if (pattern.pingpongTraffic?.useEvent && mix[0]?.op === Opcode.RDMA_OP_WRITE) {
    place
      .at('pingpong_traffic', 'use_event')
      .error('A plain WRITE raises no event at its target. Use RDMA_OP_WRITE_IMMEDIATE, or leave out use_event.');
  }
}

export function checkOperations(place: Place, pattern: TrafficPattern, traffic: Characteristics, roster: Roster): void {
  const inside = place.at('traffic_characteristics');
  if (traffic.opRatio.length > limits.operationsInMix) {
    return inside
      .at('op_ratio', limits.operationsInMix)
      .error(`A mix has at most ${limits.operationsInMix} operations.`);
  }
  if (traffic.opRatio.length === 0) {
    inside.at('op_ratio').error('There is no operation. Add op_ratio { op_code: RDMA_OP_WRITE }.');
  }
  checkRatios(inside, pattern, traffic, roster);
  checkSizes(inside, pattern, traffic);
  checkSettings(place, pattern, traffic);
}
