// Runs on a model cluster through the leader alone, with nothing stored.
import { onTestFinished } from 'vitest';
import { createExperiment } from '../../src-main/experiment/experiment.ts';
import type { Launcher } from '../../src-main/hosts/launcher.ts';
import { Cluster } from '../../src-main/leader/cluster.ts';
import type { RunEvent } from '../../src-main/leader/run-events.ts';
import { sumOf } from '../../src-shared/common/collections.ts';
import { nsToDuration } from '../../src-shared/common/duration.ts';
import { RdmaOp } from '../../src-shared/wire/generated/messages.ts';

/** It is closed when the test ends. */
export async function openCluster(launcher: Launcher, signal = new AbortController().signal): Promise<Cluster> {
  const cluster = await Cluster.open(launcher, { groupSize: undefined, signal, onEvent() {} });
  onTestFinished(() => cluster.close());
  return cluster;
}

/** One pattern for each pair of follower ids. `tuning` goes into its characteristics, and the rest into it. */
export function betweenPairs(
  pairs: readonly (readonly number[])[],
  {
    op = RdmaOp.RDMA_OP_WRITE as RdmaOp,
    sizeBytes = 65_536,
    queuePairs = 1,
    seconds = 1,
    pingPong = false,
    tuning = {},
    ...rest
  } = {},
) {
  return createExperiment({
    groupSize: Math.max(...pairs.flat()) + 1,
    trafficPatterns: pairs.map(([initiator, target]) => ({
      participants: { specificFollowers: { participant: [initiator, target] } },
      ...(pingPong
        ? { pingpongTraffic: { initiator, target } }
        : { explicitTraffic: { flows: [{ initiator, target, repeat: queuePairs }] }, closedLoopMaxOutstanding: 32 }),
      trafficCharacteristics: {
        opRatio: [{ opCode: op }],
        sizeDistributionParamsInBytes: { mean: sizeBytes },
        experimentTime: nsToDuration(seconds * 1e9),
        ...tuning,
      },
      ...rest,
    })),
  });
}

/** Resolves to the run's ending, with its events and each follower's figures. */
export async function runOn(cluster: Cluster, request: Partial<Parameters<Cluster['run']>[0]>) {
  const events: RunEvent[] = [];
  const ending = await cluster.run({
    experiment: betweenPairs([[0, 1]]),
    seed: 1,
    signal: new AbortController().signal,
    ...request,
    onEvent(event) {
      events.push(event);
      request.onEvent?.(event);
    },
  });
  const eventsOf = <Type extends RunEvent['type']>(type: Type) =>
    events.filter((event): event is Extract<RunEvent, { type: Type }> => event.type === type);
  const details = new Map(eventsOf('detail').map(({ detail }) => [detail.followerId, detail.patterns]));
  const gbpsOf = (followerId: number) =>
    sumOf(details.get(followerId) ?? [], ({ tallies, windowNs }) =>
      sumOf(tallies, ({ operations, sizeBytes }) => (8 * operations * sizeBytes) / windowNs),
    );
  return { ...ending, eventsOf, details, gbpsOf };
}
