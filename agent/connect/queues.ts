// Completion queues and queue pairs for one pattern.

import { entryOf } from '../../src-shared/common/collections.ts';
import { formatCount } from '../../src-shared/common/units.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import type { EndLayout } from '../../src-shared/rdma/traffic/buffer-layout.ts';
import { threadOfEachQp, usesTwoThreads } from '../../src-shared/rdma/traffic/threads.ts';
import { isAtomic, traitsOf, transportOf } from '../../src-shared/rdma/traffic/traits.ts';
import { type PatternPlan, TrafficType } from '../../src-shared/wire/generated/messages.ts';
import type { CallError, QueuePair, QueuePairRequest } from '../addon.ts';
import { creationProblem, errnoName, explained } from '../call-errors.ts';
import type { Port } from './port.ts';

/** The deepest receive queue that each of the pattern's QPs can have, given that a CQ must hold them too. */
export function mostReceivesOf({ device }: Port, pattern: PatternPlan): number {
  const { queueDepth, completionQueueDepth, sharedReceiveQueueDepth = 0 } = device.adapter.limits;
  const targets = pattern.queuePairs.filter(({ isTarget }) => isTarget).length;
  if (pattern.sharesReceiveQueue) return Math.floor(Math.min(sharedReceiveQueueDepth, completionQueueDepth) / targets);
  const sharing = pattern.sharesCompletionQueues ? targets : 1;
  return Math.min(queueDepth, Math.floor(completionQueueDepth / sharing));
}

/** For a QP that the stream loop may come to post on. Other loops have no use for ibv_wr_*. */
function streamOpcodeOf(pattern: PatternPlan, { ownMix: [only, other] }: EndLayout): number | undefined {
  const mayStream =
    pattern.trafficType === TrafficType.TRAFFIC_TYPE_BANDWIDTH || pattern.signalEvery > 1 || pattern.timeEvery > 1;
  const isPlain =
    only &&
    !other &&
    only.sizeBytes > pattern.inlineBytes &&
    !pattern.validates &&
    transportOf(pattern.transport).isConnected;
  return isPlain && mayStream && !isAtomic(only.op) ? traitsOf(only.op).wrOpcode : undefined;
}

function refuseAbove(port: Port, what: string, wanted: number, most: number, remedy: string): void {
  if (wanted <= most) return;
  const message = `needs ${what} of ${formatCount(wanted)} entries, and ${port.choice.device} grants at most ${formatCount(most)}.`;
  throw new ProblemError({ kind: 'resources', code: 'queue-too-deep', message, remedy });
}

/** Makes throw-away queue pairs, to learn what the device grants. */
export async function trials(
  { device }: Port,
  qpType: number,
): Promise<(depth: number, inlineBytes: number) => Promise<QueuePair | undefined>> {
  const domain = await device.allocateDomains(1);
  const queue = await device.createCompletionQueues([{ depth: 1 }]);
  return async (sendDepth, inlineBytes) => {
    const request = {
      domain,
      qpType,
      sendQueue: queue,
      receiveQueue: queue,
      sendDepth,
      receiveDepth: 1,
      inlineBytes,
    };
    const [granted] = await device.createQueuePairs([request]).catch(() => []);
    return granted && granted.inlineBytes >= inlineBytes ? granted : undefined;
  };
}

export async function grantedDepth(port: Port, pattern: PatternPlan, requested: number): Promise<number> {
  const attempt = await trials(port, transportOf(pattern.transport).qpType);
  const granted = await attempt(requested, pattern.inlineBytes);
  return Math.max(requested, Math.min(granted?.sendDepth ?? 0, port.device.adapter.limits.queueDepth));
}

/** By bisection, between a number that is granted and one that is refused. */
async function mostGranted(
  granted: number,
  refused: number,
  grants: (wanted: number) => Promise<unknown>,
): Promise<number> {
  if (refused - granted <= 1) return granted;
  const middle = Math.floor((granted + refused) / 2);
  return (await grants(middle)) ? mostGranted(middle, refused, grants) : mostGranted(granted, middle, grants);
}

// max_qp_wr can overstate it: mlx5 counts blocks of 64 bytes, and an RC request takes four, or more with inline data.
async function refuseIfSendQueueIsTooDeep(
  port: Port,
  { qpType, sendDepth, inlineBytes }: QueuePairRequest,
): Promise<void> {
  const attempt = await trials(port, qpType).catch(() => undefined);
  if (!attempt || (await attempt(sendDepth, inlineBytes)) || !(await attempt(1, inlineBytes))) return;
  const most = await mostGranted(1, sendDepth, (depth) => attempt(depth, inlineBytes));
  const remedy =
    'Lower closed_loop_max_outstanding or override_queue_depth, or spread the limit over more queue pairs. A validated WRITE takes two entries.';
  refuseAbove(
    port,
    inlineBytes > 0 ? `a send queue, with ${inlineBytes} bytes inline,` : 'a send queue',
    sendDepth,
    most,
    remedy,
  );
}

// No query tells a device's inline limit, and asking for too much fails with no reason given.
async function refuseIfInlineIsTooLarge(port: Port, { qpType, inlineBytes }: QueuePairRequest): Promise<void> {
  const attempt = await trials(port, qpType).catch(() => undefined);
  if (!attempt || (await attempt(1, inlineBytes)) || !(await attempt(1, 0))) return;
  const most = await mostGranted(0, inlineBytes, (bytes) => attempt(1, bytes));
  throw new ProblemError({
    kind: 'device',
    code: 'inline-too-large',
    message: `inline_threshold asks for ${inlineBytes} bytes, and ${port.choice.device} grants at most ${most} bytes inline.`,
    remedy: `Set it to ${most} or less.`,
  });
}

/** An SRQ for each thread whose QPs receive, which holds all their receives. The result is by thread. */
async function provideSrqs(
  port: Port,
  ends: readonly { layout: EndLayout; domain: number }[],
  threadOfQp: readonly number[],
): Promise<Map<number, { id: number; depth: number }>> {
  const requests = new Map<number, { domain: number; depth: number }>();
  for (const [place, { layout, domain }] of ends.entries()) {
    if (layout.receiveDepth > 0)
      entryOf(requests, threadOfQp[place] ?? 0, () => ({ domain, depth: 0 })).depth += layout.receiveDepth;
  }
  if (requests.size === 0) return new Map();
  const { sharedReceiveQueueDepth: most = 0 } = port.device.adapter.limits;
  for (const { depth } of requests.values())
    refuseAbove(
      port,
      'an SRQ',
      depth,
      most,
      'Lower num_prepost_receive_ops, or use fewer queue pairs or more threads.',
    );
  const first = await port.device
    .createSharedReceiveQueues([...requests.values()])
    .catch(explained((error) => creationProblem(error, 'shared receive queues', requests.size, port.inventory)));
  return new Map([...requests].map(([thread, { depth }], index) => [thread, { id: first + index, depth }]));
}

/**
 * Sends and receives complete into separate queues, so that the queues with sends outstanding can be
 * polled without the rest. Threads never share one. `maxOutstanding` bounds what a shared queue must hold.
 */
export async function provideQueues(
  port: Port,
  pattern: PatternPlan,
  ends: readonly { layout: EndLayout; domain: number }[],
  maxOutstanding: number,
): Promise<{ queuePairs: QueuePair[]; completionQueues: number; sharedReceiveQueues: number }> {
  const { device, inventory } = port;
  const { limits } = device.adapter;
  const shared = pattern.sharesCompletionQueues;
  const queues: { depth: number; withEvents: boolean }[] = [];
  const sharedQueues = new Map<string, number>();
  const threadOfQp = threadOfEachQp(pattern);
  const queueFor = (side: 'send' | 'receive', thread: number, depth: number): number | undefined => {
    if (depth === 0) return undefined;
    // Any of an SRQ's QPs may take all its receives.
    const isShared = shared || (side === 'receive' && pattern.sharesReceiveQueue);
    const index =
      (isShared ? sharedQueues.get(`${side} ${thread}`) : undefined) ??
      queues.push({ depth: 0, withEvents: side === 'receive' && pattern.usesEvents }) - 1;
    sharedQueues.set(`${side} ${thread}`, index);
    const queue = queues[index];
    // Twice the limit leaves room for the READs that follow validated WRITEs.
    if (queue)
      queue.depth = Math.min(
        queue.depth + depth,
        shared && side === 'send' ? 2 * maxOutstanding : Number.POSITIVE_INFINITY,
      );
    return index;
  };
  const srqs = await provideSrqs(port, pattern.sharesReceiveQueue ? ends : [], threadOfQp);
  let idleQueue: number | undefined;
  const wiring = ends.map(({ layout, domain }, place) => {
    const thread = threadOfQp[place] ?? 0;
    refuseAbove(
      port,
      'a queue',
      Math.max(layout.sendRequests, pattern.sharesReceiveQueue ? 0 : layout.receiveDepth),
      limits.queueDepth,
      'Lower closed_loop_max_outstanding, override_queue_depth or num_prepost_receive_ops.',
    );
    const send = queueFor('send', thread, layout.sendRequests);
    const receive = queueFor('receive', thread, layout.receiveDepth);
    // A target of only WRITEs and READs never sees a completion, but must name a queue.
    if (send === undefined && receive === undefined && (!shared || idleQueue === undefined)) {
      idleQueue = queues.push({ depth: 1, withEvents: false }) - 1;
    }
    const isBusy = send !== undefined || receive !== undefined;
    const owner = isBusy && !usesTwoThreads(pattern) ? `${pattern.patternId} ${thread}` : undefined;
    return {
      layout,
      domain,
      owner,
      srq: layout.receiveDepth > 0 ? srqs.get(thread) : undefined,
      send: send ?? receive ?? idleQueue ?? 0,
      receive: receive ?? send ?? idleQueue ?? 0,
    };
  });
  for (const { depth } of queues) {
    refuseAbove(
      port,
      'a completion queue',
      depth,
      limits.completionQueueDepth,
      shared ? 'Use private completion queues, or a lower override_queue_depth.' : 'Use a lower queue depth.',
    );
  }
  const first = await device
    .createCompletionQueues(queues)
    .catch(explained((error) => creationProblem(error, 'completion queues', queues.length, inventory)));

  const largestBytes = Math.max(0, ...pattern.operations.map(({ sizeBytes }) => sizeBytes));
  const requests = wiring.map(
    ({ layout, domain, owner, srq, send, receive }): QueuePairRequest => ({
      domain,
      qpType: transportOf(pattern.transport).qpType,
      sendQueue: first + send,
      receiveQueue: first + receive,
      sendDepth: Math.max(1, layout.sendRequests),
      receiveDepth: srq ? 0 : Math.max(1, layout.receiveDepth),
      sharedReceiveQueue: srq?.id,
      // No more than a message needs: some adapters inline far less than perftest's usual threshold.
      inlineBytes: layout.sendDepth > 0 ? Math.min(pattern.inlineBytes, largestBytes) : 0,
      thread: owner,
      onlyOpcode: streamOpcodeOf(pattern, layout),
    }),
  );
  const inlining = requests.find(({ inlineBytes }) => inlineBytes > 0);
  const queuePairs = await device.createQueuePairs(requests).catch(async (error: CallError) => {
    if (inlining) await refuseIfInlineIsTooLarge(port, inlining);
    const refused = requests[error.item ?? 0];
    // ENOMEM is about the locked-memory limit or the number of QPs, for which the general words are right.
    if (refused && errnoName(error.errno) === 'EINVAL') await refuseIfSendQueueIsTooDeep(port, refused);
    return explained((failure) => creationProblem(failure, 'queue pairs', requests.length, inventory))(error);
  });
  if (inlining && queuePairs.some(({ inlineBytes }, index) => inlineBytes < (requests[index]?.inlineBytes ?? 0))) {
    await refuseIfInlineIsTooLarge(port, inlining);
  }
  return {
    queuePairs: queuePairs.map((qp, place) => ({ ...qp, receiveDepth: wiring[place]?.srq?.depth ?? qp.receiveDepth })),
    completionQueues: queues.length,
    sharedReceiveQueues: srqs.size,
  };
}
