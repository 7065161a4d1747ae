// How hard and how long a pattern runs.
import { durationToNs, NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { counted, formatNs } from '../../../src-shared/common/units.ts';
import { meanIntervalNs, operationMix } from '../../../src-shared/rdma/traffic/operations.ts';
import { sendDepthOf } from '../../../src-shared/rdma/traffic/queue-depths.ts';
import {
  ArrivalTimeDistributionType,
  type Characteristics,
  type Duration,
  type TrafficPattern,
} from '../../../src-shared/wire/generated/messages.ts';
import { LONGEST_DURATION_NS, limits } from '../limits.ts';
import {
  batchOf,
  closedLoopLimitOf,
  isPingPong,
  iterationsOf,
  loadOf,
  namedInitiators,
  postingNs,
} from '../pattern.ts';
import { isReadIncast, type Wiring } from '../wiring.ts';
import type { Place } from './place.ts';

export function checkDuration(place: Place, duration: Duration | null): boolean {
  if (!duration) return true;
  if (duration.seconds < 0 || duration.nanos < 0) place.error('A duration cannot be negative.');
  else if (duration.nanos >= NS_PER_SECOND) place.at('nanos').within(duration.nanos, 0, NS_PER_SECOND - 1);
  else if (durationToNs(duration) > LONGEST_DURATION_NS)
    place.error(`This is over the limit of ${limits.durationDays} days.`);
  else return true;
  return false;
}

function restNsOf(pattern: TrafficPattern): number {
  return durationToNs(pattern.incastTraffic?.rest);
}

export function checkTimes(place: Place, pattern: TrafficPattern, traffic: Characteristics): void {
  const at = (name: string) => place.at('traffic_characteristics', name);
  checkDuration(at('delay_time'), traffic.delayTime);
  checkDuration(at('buffer_time'), traffic.bufferTime);
  if (checkDuration(at('experiment_time'), traffic.experimentTime) && durationToNs(traffic.experimentTime) === 0) {
    at('experiment_time').error('experiment_time must be above 0, such as experiment_time { seconds: 10 }.');
  }
  const rest = place.at('incast_traffic', 'rest');
  const restNs = restNsOf(pattern);
  if (checkDuration(rest, pattern.incastTraffic?.rest ?? null) && restNs > 0 && restNs < limits.shortestRestNs) {
    rest.error(`rest is ${formatNs(restNs)}, but must be ${formatNs(limits.shortestRestNs)} or more.`);
  }
}

function checkLoadKind(place: Place, pattern: TrafficPattern): void {
  const { openLoopParameters: open } = pattern;
  const limit = closedLoopLimitOf(pattern, 1);
  const openPlace = place.at('open_loop_parameters');
  if (isPingPong(pattern)) {
    if (open) openPlace.error('A ping-pong sends each ping when the last is answered, so it cannot be open loop.');
    return;
  }
  if (pattern.incastTraffic) {
    if (open && restNsOf(pattern) > 0) openPlace.noEffect("the incast's rest sets the pace");
    if (!open && restNsOf(pattern) === 0) {
      place
        .at('incast_traffic', 'rest')
        .error('This incast has no pace. Add rest { nanos: 10000000 } to it, or open_loop_parameters to the pattern.');
    }
  } else if (!open && limit === undefined) {
    place
      .at('closed_loop_max_outstanding')
      .error('This pattern has no load. Add closed_loop_max_outstanding: 16, or open_loop_parameters.');
  }
  if (!open) return;
  if (open.offeredLoadGbps <= 0) openPlace.at('offered_load_gbps').error('offered_load_gbps must be above 0.');
  if (open.arrivalTimeDistributionType === ArrivalTimeDistributionType.ARRIVAL_TIME_DISTRIBUTION_UNKNOWN) {
    openPlace
      .at('arrival_time_distribution_type')
      .error(
        'An open loop needs its arrivals. Add arrival_time_distribution_type: ARRIVAL_TIME_DISTRIBUTION_FIXED (or _UNIFORM, or _POISSON).',
      );
  }
}

function checkDepthPerQp(place: Place, pattern: TrafficPattern): void {
  const { outstandingPerQp: depth, overrideQueueDepth } = pattern;
  if (depth === undefined || !place.at('outstanding_per_qp').within(depth, 1, limits.queueDepth)) return;
  if (overrideQueueDepth > 0)
    place.at('override_queue_depth').error('outstanding_per_qp is the depth of each send queue already. Keep one.');
  if (batchOf(pattern) > depth) {
    place
      .at('traffic_characteristics', 'batch_size')
      .error(`A batch of ${batchOf(pattern)} could never be posted, because outstanding_per_qp is ${depth}.`);
  }
}

function checkBatch(place: Place, pattern: TrafficPattern, traffic: Characteristics): void {
  const { closedLoopMaxOutstanding: limit = 0, overrideQueueDepth: depth } = pattern;
  const batchPlace = place.at('traffic_characteristics', 'batch_size');
  const batch = batchOf(pattern);
  place.at('closed_loop_max_outstanding').within(limit, 0, limits.queueDepth);
  place.at('override_queue_depth').within(depth, 0, limits.queueDepth);
  if (!batchPlace.within(traffic.batchSize, 0, limits.batch)) return;
  if (isPingPong(pattern) && batch > 1) {
    batchPlace.error('A ping-pong sends one message at a time. Leave out batch_size.');
  } else if (limit > 0 && batch > limit) {
    batchPlace.error(`A batch of ${batch} could never be posted, because closed_loop_max_outstanding is ${limit}.`);
  } else if (depth > 0 && batch > depth) {
    batchPlace.error(`A batch of ${batch} does not fit the send queue, because override_queue_depth is ${depth}.`);
  } else if (traffic.signalOnlyLastOpInBatch && batch === 1) {
    place.at('traffic_characteristics', 'signal_only_last_op_in_batch').noEffect('each batch is one operation');
  }
  const burst = (pattern.incastTraffic?.degree ?? 0) * batch;
  if (isReadIncast(pattern) && limit >= batch && burst > limit) {
    place
      .at('closed_loop_max_outstanding')
      .warn(
        `A burst is ${burst} READs, but a sink keeps only ${limit} in flight, so its sources will not all collide.`,
      );
  }
}

function checkCounts(place: Place, pattern: TrafficPattern, traffic: Characteristics): void {
  const { maxOpsToInitiate: maxOps, requiredCompletionsForSuccess: required } = traffic;
  const maxOpsPlace = place.at('traffic_characteristics', 'max_ops_to_initiate');
  const requiredPlace = place.at('traffic_characteristics', 'required_completions_for_success');
  const iterations = iterationsOf(pattern);
  const warmsUp = durationToNs(traffic.bufferTime) > 0;
  const pair = pattern.pingpongTraffic ? 'pingpong_traffic' : 'bandwidth_traffic';
  place.at(pattern.shapedTraffic ? 'shaped_traffic' : pair, 'iterations').within(iterations, 0);
  maxOpsPlace.within(maxOps, 0);
  requiredPlace.within(required, 0);
  if (maxOps > 0 && maxOps < iterations) {
    maxOpsPlace.warn(`The traffic stops after ${counted(maxOps, 'operation')}, short of its ${iterations} iterations.`);
  } else if (maxOps > 0 && warmsUp) {
    maxOpsPlace.warn('Operations in the buffer_time count against max_ops_to_initiate, and may leave none to measure.');
  }
  if (maxOps > 0 && required > maxOps) {
    requiredPlace.error(`${required} completions can never be reached, because max_ops_to_initiate is ${maxOps}.`);
  } else if (iterations > 0 && !warmsUp && required > iterations) {
    requiredPlace.error(`${required} completions can never be reached, because iterations is ${iterations}.`);
  }
}

export function checkLoad(place: Place, pattern: TrafficPattern, traffic: Characteristics): void {
  checkTimes(place, pattern, traffic);
  checkLoadKind(place, pattern);
  checkDepthPerQp(place, pattern);
  checkBatch(place, pattern, traffic);
  checkCounts(place, pattern, traffic);
}

/** The mean gap between operations, for each initiator whose mix may differ from the others'. */
function intervalsNs(traffic: Characteristics, gbps: number, wiring: Wiring): number[] {
  const named = namedInitiators(traffic);
  const initiators = [...wiring.initiators.keys()];
  const distinct = [
    ...initiators.filter((id) => named.has(id)),
    ...initiators.filter((id) => !named.has(id)).slice(0, 1),
  ];
  return distinct
    .map((id) => operationMix(traffic, id))
    .filter((mix) => mix.length > 0)
    .map((mix) => meanIntervalNs(mix, gbps));
}

function checkPace(place: Place, pattern: TrafficPattern, traffic: Characteristics, wiring: Wiring): void {
  const { openLoopParameters: open, incastTraffic: incast } = pattern;
  const batch = batchOf(pattern);
  let pacePlace = place.at('incast_traffic', 'rest');
  let gapNs = restNsOf(pattern);
  const isRandom =
    gapNs === 0 && open?.arrivalTimeDistributionType !== ArrivalTimeDistributionType.ARRIVAL_TIME_DISTRIBUTION_FIXED;
  if (gapNs === 0) {
    if (!open) return;
    pacePlace = place.at('open_loop_parameters', 'offered_load_gbps');
    const intervals = intervalsNs(traffic, open.offeredLoadGbps, wiring);
    gapNs = Math.max(...intervals) * batch;
    if (Math.min(...intervals) < 0.5) {
      return pacePlace.error(
        'This load is over two operations a nanosecond. Is it in Gb/s? For full speed use a closed loop.',
      );
    }
    const burstGapNs = incast ? (gapNs * incast.degree) / wiring.initiators.size : 0;
    if (burstGapNs > 0 && burstGapNs < limits.shortestRestNs) {
      return pacePlace.error(
        `At this load bursts are ${formatNs(burstGapNs)} apart, but must be ${formatNs(limits.shortestRestNs)} or more. Raise batch_size.`,
      );
    }
    if (gapNs > LONGEST_DURATION_NS)
      return pacePlace.error(`At this load, posts are over ${limits.durationDays} days apart.`);
  }
  if (gapNs > durationToNs(traffic.experimentTime)) {
    pacePlace.warn(
      `Posts are ${formatNs(gapNs)} apart, which is longer than experiment_time, so nothing may be measured.`,
    );
  }
  const perPost = batch * (incast && isReadIncast(pattern) ? incast.degree : 1);
  const most = (Math.floor(postingNs(pattern) / gapNs) + 1) * perPost;
  const required = traffic.requiredCompletionsForSuccess;
  if (required > most) {
    const requiredPlace = place.at('traffic_characteristics', 'required_completions_for_success');
    const reason = `at this pace an initiator posts ${isRandom ? 'about' : 'at most'} ${counted(most, 'operation')}`;
    if (isRandom) requiredPlace.warn(`${required} completions are unlikely: ${reason}.`);
    else requiredPlace.error(`${required} completions can never be reached: ${reason}.`);
  }
}

/** A batch with one completion leaves its queue all at once, so a QP uses only the whole batches of its share. */
function checkWholeBatches(place: Place, pattern: TrafficPattern, limit: number, wiring: Wiring): void {
  const load = loadOf(pattern);
  const inWholeBatches = (operations: number): number => operations - (operations % load.batch);
  const roomOf = (queuePairs: number): number => queuePairs * inWholeBatches(sendDepthOf(load, queuePairs));
  const queuePairs = [...new Set(wiring.initiators.values())].find((count) => roomOf(count) < inWholeBatches(limit));
  if (queuePairs === undefined) return;
  place
    .at('closed_loop_max_outstanding')
    .warn(
      `Shared among ${queuePairs} queue pairs in whole batches, this keeps only ${roomOf(queuePairs)} outstanding. Make it a multiple of ${queuePairs * load.batch}.`,
    );
}

/** The checks that need an otherwise sound pattern. */
export function checkReach(place: Place, pattern: TrafficPattern, traffic: Characteristics, wiring: Wiring): void {
  checkPace(place, pattern, traffic, wiring);
  const { closedLoopMaxOutstanding: limit = 0, overrideQueueDepth: depth } = pattern;
  const room = depth * Math.min(...wiring.initiators.values());
  if (depth > 0 && room < limit && !isPingPong(pattern)) {
    place
      .at('override_queue_depth')
      .warn(`An initiator's send queues hold ${counted(room, 'operation')}, so it never has ${limit} outstanding.`);
  }
  if (depth === 0 && limit > 0 && (traffic.signalOnlyLastOpInBatch || traffic.signalEvery > 1))
    checkWholeBatches(place, pattern, limit, wiring);
}
