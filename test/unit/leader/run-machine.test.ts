// The real leader and real agents, in memory and on a test clock.
import { describe, expect, test } from 'vitest';
import { Cluster } from '../../../src-main/leader/cluster.ts';
import { ProblemError } from '../../../src-shared/model/problem.ts';
import { WindowEnd } from '../../../src-shared/wire/generated/messages.ts';
import { type ModelCluster, modelCluster } from '../../model/cluster.ts';
import { betweenPairs, openCluster, runOn } from '../../model/runs.ts';

const phases = ['quorum', 'inspect', 'connect', 'traffic', 'collect'] as const;
const SECONDS = 10;
const ring = betweenPairs(
  [0, 1, 2].map((id) => [id, (id + 1) % 3]),
  { seconds: SECONDS },
);
const gpu02 = { host: 'gpu02', followerId: 1 };

async function threeHosts() {
  const model = modelCluster({ hosts: 3, rails: 1 });
  return { model, cluster: await openCluster(model.launcher({ trafficClass: 106 })) };
}

type Harm = (model: ModelCluster, stop: AbortController) => unknown;

/** Does the harm as the phase begins, or 2.5 s into the traffic. `tookMs` is from then to the run's end. */
async function harmedIn(phase: (typeof phases)[number], harm: Harm, request = {}) {
  const { model, cluster } = await threeHosts();
  const stop = new AbortController();
  let harmedMs = Number.NaN;
  const strike = () => {
    harmedMs = model.clock.nowMs;
    harm(model, stop);
  };
  const run = await runOn(cluster, {
    experiment: ring,
    signal: stop.signal,
    onEvent(event) {
      if (event.type !== 'phase' || event.phase !== phase || event.state !== 'started') return;
      if (phase === 'traffic') setTimeout(strike, 2500);
      else strike();
    },
    ...request,
  });
  const failedPhases = run.eventsOf('phase').flatMap((event) => (event.problem ? [event.phase] : []));
  const reporters = run.eventsOf('result').map(({ result }) => result.followerId);
  return {
    ...run,
    model,
    cluster,
    failedPhases,
    reporters: reporters.sort((a, b) => a - b),
    tookMs: model.clock.nowMs - harmedMs,
  };
}

const victim = (model: ModelCluster) => model.agentsOn('gpu02')[0];
const hasTraffic = (phase: string) => phase === 'traffic' || phase === 'collect';

test('takes a sound run through every phase in order', async () => {
  const { model, cluster } = await threeHosts();
  const run = await runOn(cluster, { experiment: ring });
  expect(run).toMatchObject({ outcome: 'passed', problems: [] });
  expect(run.eventsOf('warning')).toEqual([]);
  expect(run.eventsOf('phase').map(({ phase, state }) => `${phase} ${state}`)).toEqual(
    phases.flatMap((phase) => [`${phase} started`, `${phase} finished`]),
  );
  expect(run.eventsOf('intervals').flatMap(({ intervals }) => intervals)).toHaveLength(3 * SECONDS);
  expect(model.clock.nowMs / 1000).toBeCloseTo(SECONDS, 0);
  // The hosts' clocks are seconds apart, and the leader has measured by how much.
  const [{ clocks }] = run.eventsOf('start');
  expect([0, 1, 2].map((id) => Math.round(Number(clocks.get(id)?.offsetNs) / 1e9))).toEqual([1, 2, 3]);
});

describe('a follower that beats but does not go on', () => {
  test.each([
    ['quorum', 'no-quorum', 10_000, 'Only 2 of 3 followers joined within 10 s. gpu02 did not join.'],
    ['inspect', 'follower-overdue', 60_000, 'gpu02 did not ask for a plan within 60 s.'],
    ['connect', 'follower-overdue', 600_000, 'gpu02 did not get the queue pairs ready within 600 s.'],
    ['traffic', 'follower-overdue', 100_000 - 2500, 'gpu02 did not finish sending within 100 s.'],
    ['collect', 'follower-overdue', 120_000, 'gpu02 did not hand in results within 120 s.'],
  ] as const)('meets the deadline of %s, and is named', async (phase, code, deadlineMs, message) => {
    const run = await harmedIn(phase, (model) => victim(model).fallSilent());
    expect(run.outcome).toBe('failed');
    expect(run.failedPhases).toEqual([phase]);
    expect(run.problems).toContainEqual({ kind: 'timeout', code, message, hosts: ['gpu02'] });
    // The leader then waits for what was measured, unless the run never formed, and until the follower gives up.
    const collectMs = { inspect: 3000, connect: 3000, traffic: 4060 }[phase] ?? 0;
    expect(run.tookMs).toBeCloseTo(deadlineMs + collectMs, -2);
    expect(run.reporters).toEqual(hasTraffic(phase) ? [0, 2] : []);
  });
});

describe.each(phases)('in %s', (phase) => {
  test('a frozen follower is named within seconds, and killed', async () => {
    const run = await harmedIn(phase, (model) => victim(model).freeze());
    expect(run.failedPhases).toEqual([phase]);
    expect(run.problems).toMatchObject([
      phase === 'quorum' ? { code: 'no-quorum' } : { code: 'follower-frozen', ...gpu02 },
    ]);
    expect(run.tookMs).toBeGreaterThanOrEqual(7000);
    expect(run.tookMs).toBeLessThan(11_000);
    await run.cluster.close();
    expect(run.model.agents.map(({ isAlive }) => isAlive)).toEqual([false, false, false]);
  });

  test('a follower that dies ends the run at once, and the others hand in what they have', async () => {
    const run = await harmedIn(phase, (model) => victim(model).kill());
    expect(run.outcome).toBe('failed');
    expect(run.problems).toMatchObject([{ kind: 'lost', message: 'was killed by SIGKILL.', ...gpu02 }]);
    expect(run.tookMs).toBeLessThan(100);
    expect(run.reporters).toEqual(hasTraffic(phase) ? [0, 2] : []);
  });

  test('stopping interrupts the run at once, and leaves the cluster fit for another', async () => {
    const run = await harmedIn(phase, (_model, stop) => stop.abort());
    expect(run).toMatchObject({ outcome: 'interrupted', problems: [{ code: 'interrupted' }] });
    expect(run.tookMs).toBeLessThan(100);
    expect(run.reporters).toEqual(hasTraffic(phase) ? [0, 1, 2] : []);
    expect(await runOn(run.cluster, {})).toMatchObject({ outcome: 'passed' });
  });
});

describe('a follower that refuses', () => {
  test('to join', async () => {
    const { model, cluster } = await threeHosts();
    victim(model).fallSilent();
    const { agent, alias, settings } = cluster.members[1];
    agent.ask('join', { alias, address: 'elsewhere:0', settings }, 1000).catch(() => {});
    const run = await runOn(cluster, { experiment: ring });
    expect(run.problems).toMatchObject([{ code: 'agent-busy', ...gpu02 }]);
  });

  test.each([
    ['inspect', { kind: 'driver-stuck' }, 'verbs-library-stuck'],
    ['connect', { kind: 'out-of-queue-pairs', device: 0 }, 'device-objects-refused'],
    ['traffic', { kind: 'port-down', device: 0 }, 'link-went-down'],
  ] as const)('in %s gives its own reason as the cause', async (phase, fault, code) => {
    const run = await harmedIn(phase, (model) => model.inject({ ...fault, host: 'gpu02' }));
    expect(run.failedPhases).toEqual([phase]);
    expect(run.problems).toMatchObject([{ code, ...gpu02 }]);
  });

  test('to call its results a success fails the run', async () => {
    const { cluster } = await threeHosts();
    const run = await runOn(cluster, {
      experiment: betweenPairs([[1, 0]], { tuning: { requiredCompletionsForSuccess: 2e9 } }),
    });
    expect(run).toMatchObject({ outcome: 'failed', problems: [{ code: 'too-few-completions', ...gpu02 }] });
    expect(run.gbpsOf(1)).toBeGreaterThan(0);
  });
});

describe('the cause', () => {
  test('is the host that went down, though its peer failed first', async () => {
    const run = await harmedIn('traffic', (model) => model.inject({ kind: 'host-down', host: 'gpu02' }));
    expect(run.problems).toMatchObject([
      { kind: 'lost', ...gpu02 },
      { code: 'completion-failed', host: 'gpu01' },
    ]);
  });

  test('tells a cut connection from a frozen agent', async () => {
    const run = await harmedIn('inspect', (model) => model.inject({ kind: 'host-down', host: 'gpu02' }));
    expect(run.problems).toMatchObject([{ code: 'follower-cut-off', ...gpu02 }]);
  });

  test('is the stop, when a follower then does not answer', async () => {
    const run = await harmedIn('traffic', (model, stop) => {
      victim(model).freeze();
      stop.abort();
    });
    expect(run).toMatchObject({
      outcome: 'interrupted',
      problems: [{ code: 'interrupted' }, { code: 'abort-unanswered', ...gpu02 }],
    });
    expect(run.details.get(0)?.find(({ initiates }) => initiates)).toMatchObject({
      windowEnd: WindowEnd.WINDOW_END_STOPPED,
    });
  });

  test('is the reason that the caller stopped it for', async () => {
    const full = { kind: 'resources', code: 'disk-full', message: 'The disk is full.' } as const;
    const run = await harmedIn('traffic', (_model, stop) => stop.abort(new ProblemError(full)));
    expect(run).toMatchObject({ outcome: 'failed', problems: [full] });
  });

  test('is a dead path, before any traffic', async () => {
    const run = await harmedIn('quorum', (model) => model.inject({ kind: 'dead-path', host: 'gpu01', peer: 'gpu02' }));
    expect(run.failedPhases).toEqual(['connect']);
    expect(run.problems.map(({ host, code }) => `${host} ${code}`).sort()).toEqual([
      'gpu01 path-dead',
      'gpu02 path-dead',
    ]);
  });

  test('is nothing, when a follower is held up for less than the silence allowed', async () => {
    const run = await harmedIn('traffic', (model) => {
      victim(model).freeze();
      setTimeout(() => victim(model).thaw(), 6500);
    });
    expect(run).toMatchObject({ outcome: 'passed', reporters: [0, 1, 2] });
  });
});

describe('one cluster', () => {
  test('keeps its agents through runs, failures and a long rest', async () => {
    const { model, cluster } = await threeHosts();
    const outcomes = [(await runOn(cluster, { experiment: ring })).outcome];
    const mend = model.inject({ kind: 'out-of-queue-pairs', host: 'gpu02', device: 0 });
    outcomes.push((await runOn(cluster, { experiment: ring })).outcome);
    mend();
    await model.clock.sleep(600_000);
    outcomes.push((await runOn(cluster, { experiment: ring })).outcome);
    expect(outcomes).toEqual(['passed', 'failed', 'passed']);
    expect(model.agents.map(({ isAlive }) => isAlive)).toEqual([true, true, true]);
  });

  test('goes on without a follower that it lost, and fails at once with it', async () => {
    const { model, cluster } = await harmedIn('traffic', (harmed) => victim(harmed).freeze());
    const [first, , third] = cluster.members;
    const without = await runOn(cluster, { members: [third, first] });
    expect(without.outcome).toBe('passed');
    expect(without.eventsOf('quorum')[0].followers.map(({ alias }) => alias)).toEqual(['gpu03', 'gpu01']);
    const beforeMs = model.clock.nowMs;
    expect((await runOn(cluster, {})).problems).toMatchObject([{ kind: 'lost', ...gpu02 }]);
    expect(model.clock.nowMs - beforeMs).toBeLessThan(100);
  });

  test('refuses a run that needs more followers than it has', async () => {
    const { cluster } = await threeHosts();
    expect(await runOn(cluster, { experiment: betweenPairs([[0, 3]]) })).toMatchObject({
      outcome: 'failed',
      problems: [{ kind: 'input' }],
    });
  });

  test('says which command an agent did not answer, and that a dismissed one takes none', async () => {
    const { model, cluster } = await threeHosts();
    const { agent } = cluster.members[1];
    victim(model).freeze();
    await expect(agent.ask('inventory', {}, 2000)).rejects.toMatchObject({
      problems: [{ code: 'agent-command-timeout' }],
    });
    const dismissal = agent.dismiss();
    await expect(agent.ask('inventory', {}, 2000)).rejects.toMatchObject({ problems: [{ code: 'agent-dismissed' }] });
    await dismissal;
  });
});

describe('opening a cluster', () => {
  /** gpu02's agent never says hello. */
  function open(signal: AbortSignal) {
    const model = modelCluster({ hosts: 3, rails: 1 });
    const opening = Cluster.open(model.launcher(), {
      groupSize: 3,
      signal,
      onEvent: (event) => event.type === 'host' && event.progress.host === 'gpu03' && victim(model)?.freeze(),
    });
    return { model, opening };
  }

  test('gives up on an agent that says nothing, and leaves none behind', async () => {
    const { model, opening } = open(new AbortController().signal);
    await expect(opening).rejects.toMatchObject({ problems: [{ code: 'agent-start-timeout', host: 'gpu02' }] });
    expect(model.clock.nowMs).toBeGreaterThanOrEqual(60_000);
    expect(model.agents.map(({ isAlive }) => isAlive)).toEqual([false, false, false]);
  });

  test('can be stopped meanwhile', async () => {
    const stop = new AbortController();
    const { model, opening } = open(stop.signal);
    setTimeout(() => stop.abort(), 1000);
    await expect(opening).rejects.toMatchObject({ problems: [{ code: 'interrupted' }] });
    expect(model.clock.nowMs).toBeLessThan(5000);
    expect(model.agents.map(({ isAlive }) => isAlive)).toEqual([false, false, false]);
  });
});
