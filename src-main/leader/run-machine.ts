// A run as a state machine. Each phase waits for its gates, under a deadline, and then does the leader's
// part. Any problem cuts straight to `collect`, which gathers what was measured.

import { sumOf } from '../../src-shared/common/collections.ts';
import { NS_PER_MS } from '../../src-shared/common/duration.ts';
import { listSome } from '../../src-shared/common/many-hosts.ts';
import { settlesWithin } from '../../src-shared/common/waiting.ts';
import { INTERRUPTED, type Problem, ProblemError, problemsOf } from '../../src-shared/model/problem.ts';
import type { Phase } from '../../src-shared/model/runs/state.ts';
import { DRAIN_LIMIT_MS } from '../../src-shared/rdma/traffic/timeline.ts';
import { FOLLOWER_SILENCE_MS } from '../../src-shared/wire/rpc.ts';
import type { Meter } from '../../src-shared/wire/rpc-server.ts';
import { fromWire } from '../../src-shared/wire/status.ts';
import { plannedNsOf } from '../experiment/experiment.ts';
import { planRun } from './assignments.ts';
import { coverageWarnings } from './coverage.ts';
import type { Gate } from './gate.ts';
import { beginPhase } from './phase-report.ts';
import type { RunEnding } from './run-events.ts';
import type { RunState } from './run-state.ts';
import { compareClocks, nameStartInstant } from './start-instant.ts';

const DEFAULT_QUORUM_SECONDS = 300;
/** Launched agents are already running, and need only make one call. */
const LAUNCHED_QUORUM_MS = 10_000;
const INSPECT_MS = 60_000;
/** Real adapters take milliseconds for each queue pair, and a follower may have tens of thousands. */
const CONNECT_MS = 600_000;
const COLLECT_MS = 120_000;
const COLLECT_AFTER_STOP_MS = 3000;
/** Long enough to tell a follower that is slow from one that is gone. */
const COLLECT_AFTER_FAILURE_MS = 12_000;
const COLLECT_POLL_MS = 250;

const ABORT_UNANSWERED: Problem = {
  kind: 'lost',
  code: 'abort-unanswered',
  message: 'did not answer when the run was stopped: it may be frozen, or cut off.',
};

const resultsLate = (waitedMs: number): Problem => ({
  kind: 'timeout',
  code: 'results-late',
  message: `still answered, but had not handed in its results ${waitedMs / 1000} s after the run was stopped.`,
});

interface Step {
  phase: Phase;
  deadlineMs(run: RunState): number;
  /** What the phase waits for, in order. */
  gates(run: RunState): Gate[];
  work(run: RunState): Promise<void>;
  /** Reads on from the names of those who are late. */
  lateness: string;
}

/** On a busy machine launched agents join slowly, but a quorum that has stopped growing is waiting for a frozen one. */
async function failIfQuorumStalls(run: RunState): Promise<void> {
  const over = Promise.race([run.roster.formed, run.failed]);
  for (let seen = run.roster.lastJoinMs, leftMs = LAUNCHED_QUORUM_MS; ; seen = run.roster.lastJoinMs) {
    if (await run.watchdog.allows(over, leftMs)) return;
    if (run.roster.lastJoinMs === seen) break;
    leftMs = Math.max(0, run.roster.lastJoinMs + LAUNCHED_QUORUM_MS - performance.now());
  }
  run.fail(overdue(run, [], 'did not join', Math.max(run.roster.waitedMs, LAUNCHED_QUORUM_MS)));
}

async function formQuorum(run: RunState): Promise<void> {
  if (run.setting.launched) void failIfQuorumStalls(run);
  run.followers = await run.roster.formed;
  run.request.onEvent({ type: 'quorum', followers: [...run.followers] });
  for (const { id } of run.setting.launched ?? []) if (!run.losses.has(id)) run.watchdog.watch(id);
}

async function inspect(run: RunState): Promise<void> {
  const { request, setting, gates, followers } = run;
  await gates.introduced.filled;
  if (run.hasFailed) return;
  const introduced = [...run.introduced.values()].sort((a, b) => a.id - b.id);
  const { experiment, seed, pathPeersOf } = request;
  const launched = setting.launched !== undefined;
  const planned = planRun({ experiment, seed, pathPeersOf, followers, introduced, launched, given: request.choices });
  run.planned = planned;
  run.incasts.open(planned.parts, seed);
  for (const { id, version, inventory } of introduced) {
    request.onEvent({
      type: 'inspected',
      followerId: id,
      version,
      inventory,
      choice: planned.choices.get(id) ?? null,
    });
  }
  request.onEvent({ type: 'planned', plan: planned.plan });
  // A caller that chooses the paths keeps its own account of what it has covered.
  if (!pathPeersOf) for (const warning of coverageWarnings(planned.parts, followers, setting)) run.warn(warning);
  for (const warning of planned.warnings) run.warn(warning);
  for (const problem of planned.problems) run.fail(problem);
  const probed = introduced.flatMap(({ id, alias, host, inventory: { machineId } }) => {
    const choice = planned.choices.get(id);
    return choice ? [{ id, alias, host, machineId, choice }] : [];
  });
  if (!run.hasFailed) run.probes.open(probed, request.probes ?? []);
  request.onProbesOpen?.(run.probes);
  gates.introduced.release();
}

async function connect(run: RunState): Promise<void> {
  const { request, gates, readiness } = run;
  for (const gate of [gates.exchanged, gates.connected]) void gate.filled.then(() => gate.release());
  await gates.ready.filled;
  if (run.hasFailed) return;
  for (const [id, { paths }] of request.pathPeersOf ? [] : readiness) {
    for (const { problem } of paths) if (problem) run.fail(run.about(id, fromWire(problem)));
  }
  if (run.hasFailed) return;
  const comparison = await compareClocks(run.clockReaders);
  const { clocks } = comparison;
  if (run.hasFailed) return;

  for (const { id } of run.followers) {
    if (run.setting.heartbeats) run.watchdog.watch(id);
    else run.watchdog.forget(id);
  }
  run.start = nameStartInstant(comparison, run.planned?.clockGroups ?? []);
  const skewBoundNs = clocks.size === run.followers.length ? run.start.skewBoundNs : null;
  run.probes.start(run.start.epochMs);
  request.onEvent({
    type: 'start',
    epochMs: run.start.epochMs,
    plannedNs: plannedNsOf(request.experiment),
    skewBoundNs,
    graceNs: run.graceNs,
    clocks,
  });
  gates.ready.release();
}

async function awaitTraffic({ gates }: RunState): Promise<void> {
  await gates.sent.filled;
  gates.sent.release();
}

const quorumMs = ({ request }: RunState): number =>
  (request.experiment.quorumTimeOutSec || DEFAULT_QUORUM_SECONDS) * 1000;

const steps: Step[] = [
  { phase: 'quorum', deadlineMs: quorumMs, gates: () => [], work: formQuorum, lateness: 'did not join' },
  {
    phase: 'inspect',
    deadlineMs: () => INSPECT_MS,
    gates: ({ gates }) => [gates.introduced],
    work: inspect,
    lateness: 'did not ask for a plan',
  },
  {
    phase: 'connect',
    deadlineMs: () => CONNECT_MS,
    gates: ({ gates, setting }) => (setting.launched ? [gates.exchanged, gates.ready] : [gates.ready]),
    work: connect,
    lateness: 'did not get the queue pairs ready',
  },
  {
    phase: 'traffic',
    // A counted pattern drains after its warm-up as well as at its end.
    deadlineMs: ({ request, start }) =>
      Math.max(0, (start?.epochMs ?? 0) - Date.now()) +
      plannedNsOf(request.experiment) / NS_PER_MS +
      3 * DRAIN_LIMIT_MS,
    gates: ({ gates }) => [gates.sent],
    work: awaitTraffic,
    lateness: 'did not finish sending',
  },
];

function overdue(run: RunState, gates: Gate[], lateness: string, deadlineMs: number): Problem {
  const within = `within ${Math.round(deadlineMs / 1000)} s`;
  const ids = gates.find(({ absentIds }) => absentIds.length > 0)?.absentIds;
  const names = ids?.map((id) => run.followers[id]?.alias ?? String(id)) ?? run.roster.absent;
  const tally = ids
    ? ''
    : `Only ${run.roster.joined} of ${run.request.experiment.groupSize} followers joined ${within}.`;
  const late = names.length > 0 ? `${listSome(names, 8)} ${lateness}${ids ? ` ${within}` : ''}.` : '';
  return {
    kind: 'timeout',
    code: ids ? 'follower-overdue' : 'no-quorum',
    message: `${tally} ${late}`.trim(),
    ...(names.length > 0 && { hosts: names }),
  };
}

async function take(run: RunState, step: Step, meter: Meter): Promise<void> {
  const end = beginPhase(step.phase, meter, run.request.onEvent);
  const working = step.work(run).catch((error: unknown) => {
    if (!run.hasFailed) run.fail(problemsOf(error)[0]);
  });
  const deadlineMs = step.deadlineMs(run);
  const gates = step.gates(run);
  if (!(await run.watchdog.allows(Promise.race([working, run.failed]), deadlineMs)))
    run.fail(overdue(run, gates, step.lateness, deadlineMs));
  const waits: { waitedMs: number }[] = step.phase === 'quorum' ? [run.roster] : gates;
  end(
    run.problems[0],
    sumOf(waits, ({ waitedMs }) => waitedMs),
  );
}

/** Waits for what was measured, and names those who did not hand it in. */
async function collectAfterFailure(run: RunState): Promise<void> {
  const { reported } = run.gates;
  // Only a follower of ours is sure to answer an abort.
  const owing = (): number[] => (run.start ? reported.absentIds.filter((id) => run.introduced.has(id)) : []);
  if (await settlesWithin(reported.filled, COLLECT_AFTER_STOP_MS)) return;
  let waitedMs = COLLECT_AFTER_STOP_MS;
  for (; waitedMs < COLLECT_AFTER_FAILURE_MS && owing().length > 0; waitedMs += COLLECT_POLL_MS) {
    if (run.request.signal.aborted) break;
    await settlesWithin(reported.filled, COLLECT_POLL_MS);
  }
  // Giving up on a follower kills its agent, which may only be slow, and has other runs.
  if (run.request.isAlongside) return;
  for (const id of owing()) {
    const isBeating =
      run.setting.heartbeats && run.watchdog.silentMs(id) < Math.min(FOLLOWER_SILENCE_MS, waitedMs - 500);
    run.lose(id, isBeating ? resultsLate(waitedMs) : ABORT_UNANSWERED);
  }
}

async function collect(run: RunState, meter: Meter): Promise<void> {
  const { reported } = run.gates;
  const failedBefore = run.hasFailed;
  const end = beginPhase('collect', meter, run.request.onEvent);
  if (!(await run.watchdog.allows(Promise.race([reported.filled, run.failed]), COLLECT_MS))) {
    run.fail(overdue(run, [reported], 'did not hand in results', COLLECT_MS));
  }
  await collectAfterFailure(run);
  if (!run.hasFailed) for (const problem of run.datagrams.problems) run.fail(problem);
  const wrong = run.hasFailed ? [] : run.finalValues.problems((id) => run.followers[id]?.alias ?? `follower ${id}`);
  for (const problem of wrong) run.fail(run.about(problem.followerId, problem));
  for (const warning of run.incasts.warnings) run.warn(warning);
  end(failedBefore ? undefined : run.problems[0], reported.waitedMs);
}

export async function driveRun(run: RunState, meter: Meter): Promise<RunEnding> {
  const { signal } = run.request;
  const onAbort = (): void => run.fail(signal.reason instanceof ProblemError ? signal.reason.problems[0] : INTERRUPTED);
  if (signal.aborted) onAbort();
  signal.addEventListener('abort', onAbort);
  let formed = false;
  for (const step of steps) {
    if (run.hasFailed) break;
    await take(run, step, meter);
    formed ||= !run.hasFailed;
  }
  if (formed) await collect(run, meter);
  signal.removeEventListener('abort', onAbort);
  run.watchdog.stop();
  run.probes.close();
  const { ports, warnings } = run.probes.selfCheck.finish({
    hasFailed: run.hasFailed,
    skewNs: run.start?.skewBoundNs ?? 0,
  });
  if (ports.length > 0) run.request.onEvent({ type: 'port-checks', ports });
  for (const warning of warnings) run.warn(warning);
  run.gates.reported.release();
  const { problems } = run;
  const outcome = !problems[0] ? 'passed' : problems[0].kind === 'interrupted' ? 'interrupted' : 'failed';
  return { outcome, problems, burstTimes: run.incasts.burstTimes };
}
