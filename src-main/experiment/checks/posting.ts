// Which operations are signalled and timed, and by how many threads.
import { counted } from '../../../src-shared/common/units.ts';
import { operationsOf } from '../../../src-shared/rdma/traffic/operations.ts';
import { defaultSendDepth, sendDepthOf } from '../../../src-shared/rdma/traffic/queue-depths.ts';
import {
  type Characteristics,
  type Experiment,
  Shape,
  ThreadAffinityType,
  type TrafficPattern,
} from '../../../src-shared/wire/generated/messages.ts';
import { limits } from '../limits.ts';
import { batchOf, isPingPong, iterationsOf, loadOf } from '../pattern.ts';
import type { Wiring } from '../wiring.ts';
import type { Place } from './place.ts';

/** The fields that only the stream loop can honour, where the pattern gives them such a value. */
function streamFieldsOf(pattern: TrafficPattern): string[] {
  const { signalEvery = 0, timeEvery = 0 } = pattern.trafficCharacteristics ?? {};
  return [
    ...(signalEvery > 1 && signalEvery !== batchOf(pattern) ? ['signal_every'] : []),
    ...(timeEvery > 1 ? ['time_every'] : []),
  ];
}

/** What makes a pattern need each operation's completion. */
function obstacleToStream(pattern: TrafficPattern, traffic: Characteristics): string | undefined {
  if (isPingPong(pattern)) return 'a ping-pong';
  if (pattern.incastTraffic) return 'an incast';
  if (pattern.uniformRandomTraffic) return 'uniform random traffic';
  if (pattern.openLoopParameters) return 'an open loop';
  if (operationsOf(traffic).length > 1) return 'a mix of operations';
  if (pattern.validateOpBuffers) return 'validate_op_buffers';
  if (pattern.populateOpBuffers) return 'populate_op_buffers';
  return pattern.metricsCollection?.enableTracing ? 'enable_tracing' : undefined;
}

export function checkPosting(place: Place, pattern: TrafficPattern, traffic: Characteristics): void {
  const at = (name: string): Place => place.at('traffic_characteristics', name);
  const [{ signalEvery }, batch] = [traffic, batchOf(pattern)];
  if (place.at('threads').within(pattern.threads, 0, limits.threads) && pattern.threads > 1) {
    if (isPingPong(pattern) || pattern.incastTraffic) {
      place.at('threads').error('A ping-pong or an incast runs on one thread. Leave out threads.');
    }
  }
  if (!at('time_every').within(traffic.timeEvery, 0, limits.queueDepth)) return;
  if (!at('signal_every').within(signalEvery, 0, limits.queueDepth)) return;
  if (signalEvery > 0 && signalEvery !== batch && traffic.signalOnlyLastOpInBatch) {
    return at('signal_every').error(
      `signal_every is ${signalEvery}, but signal_only_last_op_in_batch signals one in ${batch}. Keep one of the two.`,
    );
  }
  if (signalEvery > 0 && Math.max(signalEvery, batch) % Math.min(signalEvery, batch) !== 0) {
    return at('signal_every').error(
      `signal_every is ${signalEvery} and batch_size is ${batch}, but one must be a multiple of the other.`,
    );
  }
  const obstacle = obstacleToStream(pattern, traffic);
  for (const name of obstacle ? streamFieldsOf(pattern) : []) {
    const remedy = name === 'signal_every' && !isPingPong(pattern) ? ', or make it equal to batch_size' : '';
    at(name).error(`${name} cannot go with ${obstacle}, which follows every post to its end. Leave it out${remedy}.`);
  }
}

/** The checks that need an otherwise sound pattern. */
export function checkShares(place: Place, pattern: TrafficPattern, traffic: Characteristics, wiring: Wiring): void {
  const mostQps = [...wiring.initiators.values()].reduce((most, count) => Math.max(most, count), 1);
  const load = loadOf(pattern, mostQps);
  const limit = load.maxOutstanding === 0 ? defaultSendDepth(load.batch) : load.maxOutstanding;
  const window = Math.min(sendDepthOf(load, mostQps), Math.floor((limit ?? Number.POSITIVE_INFINITY) / mostQps));
  const needed = Math.max(load.batch, traffic.signalEvery);
  const [name] = streamFieldsOf(pattern);
  if (name && window < needed) {
    place
      .at('traffic_characteristics', name)
      .error(
        `With ${name}, each queue pair needs room for ${needed} operations outstanding, and has it for ${window}. Raise ${pattern.outstandingPerQp ? 'outstanding_per_qp' : 'the closed-loop limit'}.`,
      );
  }
  const threads = Math.min(pattern.threads, mostQps);
  // In all-to-all, the number of QPs is known only once the hosts are.
  if (threads < pattern.threads && pattern.shapedTraffic?.shape !== Shape.SHAPE_ALL_TO_ALL) {
    place
      .at('threads')
      .warn(
        `A queue pair belongs to one thread, so an initiator with ${counted(mostQps, 'queue pair')} posts from ${counted(threads, 'thread')}, not ${pattern.threads}. Give it more queue pairs.`,
      );
  }
  const shared = [
    ['closed_loop_max_outstanding', pattern.closedLoopMaxOutstanding ?? 0, load.batch],
    ['iterations', iterationsOf(pattern), 1],
    ['max_ops_to_initiate', traffic.maxOpsToInitiate, 1],
  ] as const;
  for (const [field, total, each] of shared) {
    if (total === 0 || total >= threads * each) continue;
    place.at('threads').error(`${threads} threads share ${field}, which is ${total}, and each needs ${each} or more.`);
  }
}

export function checkPinnedThreads(place: Place, { trafficPatterns, threadAffinityType: type }: Experiment): void {
  const isSplit =
    type === ThreadAffinityType.THREAD_AFFINITY_TRAFFIC_PATTERN_SEPARATE ||
    type === ThreadAffinityType.THREAD_AFFINITY_TRAFFIC_PATTERN_SEPARATE_STRICT;
  for (const [index, pattern] of trafficPatterns.entries()) {
    if (pattern.threads > 1 && type !== ThreadAffinityType.THREAD_AFFINITY_TYPE_NONE) {
      place.at(index, 'threads').error('thread_affinity_type has no cores for further threads. Keep one of the two.');
    }
    for (const name of isSplit ? streamFieldsOf(pattern) : []) {
      place
        .at(index, 'traffic_characteristics', name)
        .error(`${name} cannot go with a separate posting thread. Choose another thread_affinity_type.`);
    }
  }
}
