// The leader's two gRPC services. Handlers note what a follower says and wait at a gate; run-machine.ts opens it.

import { channel } from 'node:diagnostics_channel';
import { entryOf } from '../../src-shared/common/collections.ts';
import { NS_PER_MS } from '../../src-shared/common/duration.ts';
import { formatNs } from '../../src-shared/common/units.ts';
import type { FabricSettings } from '../../src-shared/model/hosts/inventory.ts';
import { describeProblem } from '../../src-shared/model/problem.ts';
import type { Init } from '../../src-shared/wire/codec.ts';
import { MeetingPoint, type Status } from '../../src-shared/wire/generated/messages.ts';
import type { UnaryMethod } from '../../src-shared/wire/rpc.ts';
import {
  CallRefused,
  type Meter,
  type ServiceTable,
  serve,
  serveUnary,
  type UnaryHandler,
} from '../../src-shared/wire/rpc-server.ts';
import { fromStatus, fromWire, OK, plainStatus, StatusCode } from '../../src-shared/wire/status.ts';
import { readyResponseOf } from '../experiment/ready-response.ts';
import { resultNamer } from '../experiment/unnamed-results.ts';
import type { PlannedRun } from './assignments.ts';
import { liveStream } from './live-stream.ts';
import type { FollowerIdentity } from './run-events.ts';
import type { CurrentRun, RunState } from './run-state.ts';

const NOTABLE_LATE_START_NS = 20 * NS_PER_MS;
/** Gets the id of each follower whose heartbeat arrives. The benchmarks time the gaps. */
const heartbeats = channel('verbslab:heartbeat');

function runOf(run: RunState | undefined, followerId?: number): RunState {
  if (!run) throw new CallRefused(StatusCode.ABORTED, 'The run is over.');
  if (followerId === undefined) return run;
  if (!run.followers[followerId]) {
    throw new CallRefused(StatusCode.INVALID_ARGUMENT, `There is no follower ${followerId} in the quorum.`);
  }
  run.watchdog.heardFrom(followerId);
  return run;
}

/** For callers that have passed the `introduced` gate, which opens only on a plan. */
function plannedOf({ planned }: RunState): PlannedRun {
  if (!planned) throw new Error('The run has no plan yet.');
  return planned;
}

function refusalOf(error: unknown): Init<Status> {
  if (error instanceof CallRefused) return { code: error.code, message: error.message };
  throw error;
}

/** In the VerbsMarks service the leader's errors travel in the reply, with the call itself OK. */
async function inReply<Reply extends object>(answer: () => Promise<Reply>): Promise<{ status: Init<Status> }> {
  try {
    return { status: OK, ...(await answer()) };
  } catch (error) {
    return { status: refusalOf(error) };
  }
}

function verdictOf({ problems: [cause] }: RunState): Init<Status> {
  return cause ? { code: StatusCode.ABORTED, message: describeProblem(cause) } : OK;
}

/** A follower that has only the VerbsMarks service hands in nothing once it has been refused during set-up. */
async function waitOrLeave(run: RunState, followerId: number, opened: Promise<void>): Promise<void> {
  await opened.catch((error: unknown) => {
    if (!run.introduced.has(followerId)) run.gates.reported.excuse(followerId);
    throw error;
  });
}

type Handlers<Names extends UnaryMethod> = { [Name in Names]: UnaryHandler<Name> };

function verbsMarks(
  current: CurrentRun,
): Handlers<'SeekQuorum' | 'GetReady' | 'StartExperiment' | 'Heartbeat' | 'FinishExperiment'> {
  return {
    SeekQuorum: async (request, call) => {
      try {
        const { roster } = runOf(current(call));
        roster.admit(request, call);
        return await roster.replyTo(request);
      } catch (error) {
        return { status: refusalOf(error) };
      }
    },

    GetReady: ({ followerId }, call) =>
      inReply(async () => {
        const run = runOf(current(call), followerId);
        if (!run.introduced.has(followerId)) run.gates.connected.excuse(followerId);
        await waitOrLeave(run, followerId, run.gates.introduced.arrive(followerId));
        return readyResponseOf(plannedOf(run).plan, followerId);
      }),

    StartExperiment: ({ followerId, status }, call) =>
      inReply(async () => {
        const run = runOf(current(call), followerId);
        run.hear(followerId, fromStatus(status));
        await waitOrLeave(run, followerId, run.arriveReady(followerId, 'StartExperiment'));
        return { enableHeartbeats: run.setting.heartbeats };
      }),

    Heartbeat: ({ followerId, followerStatus, currentStats }, call) => {
      try {
        const run = runOf(current(call), followerId);
        heartbeats.publish(followerId);
        if (currentStats?.trafficCurrentStats.length)
          run.request.onEvent({ type: 'seconds', followerId, stats: currentStats });
        run.hear(followerId, fromStatus(followerStatus));
        const [cause] = run.hasFailed ? run.problems : [];
        return {
          leaderStatus: cause ? verdictOf(run) : OK,
          failureFollowerId: cause?.followerId,
          failureReason: cause && plainStatus(cause),
        };
      } catch (error) {
        return { leaderStatus: refusalOf(error) };
      }
    },

    FinishExperiment: (result, call) =>
      inReply(async () => {
        const { followerId } = result;
        const run = runOf(current(call), followerId);
        const problem =
          fromStatus(result.status) ?? result.perTrafficResults.map(({ status }) => fromStatus(status)).find(Boolean);
        if (run.start && run.gates.reported.awaits(followerId)) {
          const followerAlias = result.followerAlias || (run.followers[followerId]?.alias ?? '');
          const status = result.status && { ...result.status, details: [] };
          run.request.onEvent({
            type: 'result',
            result: resultNamer(run.request.experiment)({ ...result, followerAlias, status }),
          });
        }
        run.hear(followerId, problem);
        if (!run.start && !run.hasFailed)
          run.fail(
            run.about(followerId, {
              kind: 'protocol',
              code: 'results-before-start',
              message: 'handed in results before the run began.',
            }),
          );
        run.watchdog.forget(followerId);
        run.gates.sent.excuse(followerId);
        await run.gates.reported.arrive(followerId);
        return { status: verdictOf(run) };
      }),
  };
}

function verbsLab(
  current: CurrentRun,
): Handlers<'Introduce' | 'ExchangeEndpoints' | 'Meet' | 'AwaitStart' | 'GrantBursts' | 'ReportDetail'> {
  return {
    Introduce: async ({ followerId, version, planVersion, inventoryJson, settingsJson, memory }, call) => {
      const run = runOf(current(call), followerId);
      const identity = run.followers[followerId] as FollowerIdentity;
      const inventory = run.inventories.read(identity, inventoryJson);
      const settings = JSON.parse(settingsJson) as FabricSettings;
      run.introduced.set(followerId, { ...identity, version, planVersion, inventory, settings, memory });
      if (run.setting.heartbeats) run.watchdog.watch(followerId);
      await run.gates.introduced.arrive(followerId);
      const probeOrdersJson = JSON.stringify(run.probes.ordersFor(followerId));
      return { ...plannedOf(run).assignments.get(followerId), probeOrdersJson };
    },

    ExchangeEndpoints: async ({ followerId, endpoints }, call) => {
      const run = runOf(current(call), followerId);
      for (const endpoint of endpoints) {
        entryOf(run.endpoints, endpoint.peerId, () => []).push({ ...endpoint, peerId: followerId });
      }
      await run.gates.exchanged.arrive(followerId);
      const reply = { followerId, endpoints: run.endpoints.get(followerId) };
      run.endpoints.delete(followerId);
      return reply;
    },

    Meet: async ({ followerId, point }, call) => {
      const { gates } = runOf(current(call), followerId);
      await (point === MeetingPoint.POINT_SENT ? gates.sent : gates.connected).arrive(followerId);
      return {};
    },

    AwaitStart: async (readiness, call) => {
      const { followerId } = readiness;
      const run = runOf(current(call), followerId);
      run.readiness.set(followerId, readiness);
      run.request.onEvent({ type: 'ready', readiness });
      for (const warning of readiness.warnings) run.warn(run.about(followerId, fromWire(warning)));
      await run.arriveReady(followerId, 'AwaitStart');
      return run.start?.startFor(followerId) ?? {};
    },

    GrantBursts: ({ followerId, patternId, untilNs }, call) => ({
      bursts: runOf(current(call), followerId).incasts.grant(followerId, patternId, untilNs),
    }),

    ReportDetail: (detail, call) => {
      const { followerId, lateStartNs } = detail;
      const run = runOf(current(call), followerId);
      run.incasts.noteSkews(detail);
      run.datagrams.note(detail);
      run.finalValues.note(detail);
      run.probes.selfCheck.takeDetail(detail);
      run.request.onEvent({ type: 'detail', detail });
      for (const warning of detail.warnings) run.warn(run.about(followerId, fromWire(warning)));
      if (lateStartNs > NOTABLE_LATE_START_NS) {
        run.warn(
          run.about(followerId, {
            kind: 'measurement',
            code: 'late-start',
            message: `began ${formatNs(lateStartNs)} after the start instant.`,
          }),
        );
      }
      return {};
    },
  };
}

export function handlersFor(current: CurrentRun): Map<string, UnaryHandler<UnaryMethod>> {
  return new Map(
    Object.entries({ ...verbsMarks(current), ...verbsLab(current) }) as [string, UnaryHandler<UnaryMethod>][],
  );
}

export function addLeaderServices(server: ServiceTable, current: CurrentRun, meter: Meter): void {
  for (const [name, handler] of handlersFor(current)) serveUnary(server, name as UnaryMethod, handler, meter);
  serve(server, 'StreamLive', liveStream(current, handlersFor), meter);
}
