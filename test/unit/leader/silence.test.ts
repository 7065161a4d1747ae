// A silent management network, a leader that stands still, and connections that close, on the test clock.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { LiveLink } from '../../../agent/protocol/live-link.ts';
import { Cluster } from '../../../src-main/leader/cluster.ts';
import { seriesOf } from '../../../src-main/results/history/stored-run.ts';
import { findRecord } from '../../../src-main/results/store/open-record.ts';
import { StudyProgress } from '../../../src-main/studies/progress.ts';
import { runStudy } from '../../../src-main/studies/run.ts';
import { ask, inSession } from '../../../src-main/studies/study.ts';
import { type ModelCluster, modelCluster } from '../../model/cluster.ts';
import { DirectLink } from '../../model/direct-link.ts';
import { betweenPairs, runOn } from '../../model/runs.ts';
import { conductOn } from '../../model/studies.ts';

const ringFor = (seconds: number, more = {}) =>
  betweenPairs(
    [0, 1, 2].map((id) => [id, (id + 1) % 3]),
    { seconds, ...more },
  );
const gpu02 = { host: 'gpu02', followerId: 1 };
const victim = (model: ModelCluster) => model.agentsOn('gpu02')[0];
const silenceFor = (ms: number) => (model: ModelCluster) => setTimeout(victim(model).cutOff(), ms);

/** Nothing passes, and the leader then finds that the calendar has moved on. */
const sleepFor = (ms: number) => (model: ModelCluster) => {
  for (const agent of model.agents) agent.freeze();
  setTimeout(() => {
    vi.setSystemTime(Date.now() + ms);
    for (const agent of model.agents) agent.thaw();
  }, 1);
};

/** Does the harm as the phase begins, or 2.5 s into the traffic. */
async function harmedIn(
  phase: string,
  harm: (model: ModelCluster) => unknown,
  { graceMs = 60_000, seconds = 10 } = {},
) {
  const model = modelCluster({ hosts: 3, rails: 1 });
  const warnings = [];
  const cluster = await Cluster.open(model.launcher(), {
    groupSize: 3,
    graceMs,
    signal: new AbortController().signal,
    onEvent: (event) => event.type === 'warning' && warnings.push(event.warning),
  });
  onTestFinished(() => cluster.close());
  let harmedMs = Number.NaN;
  const strike = () => {
    harmedMs = model.clock.nowMs;
    harm(model);
  };
  const run = await runOn(cluster, {
    experiment: ringFor(seconds),
    onEvent(event) {
      if (event.type !== 'phase' || event.phase !== phase || event.state !== 'started') return;
      if (phase === 'traffic') setTimeout(strike, 2500);
      else strike();
    },
  });
  return { ...run, model, cluster, warnings, tookMs: model.clock.nowMs - harmedMs };
}

describe.each(['quorum', 'inspect', 'connect', 'traffic', 'collect'])('a silent management network in %s', (phase) => {
  test('is outlasted, for nearly all of the grace', async () => {
    const run = await harmedIn(phase, silenceFor(55_000));
    expect(run).toMatchObject({ outcome: 'passed', problems: [] });
    expect(run.eventsOf('intervals').flatMap(({ intervals }) => intervals)).toHaveLength(30);
    await run.model.clock.sleep(3000);
    expect(run.warnings).toMatchObject([{ code: 'management-silent', hosts: ['gpu02'] }]);
  });

  test('ends the run when the grace is over', async () => {
    const run = await harmedIn(phase, (model) => victim(model).cutOff(), { graceMs: 30_000 });
    expect(run.problems).toMatchObject([{ code: 'follower-cut-off', ...gpu02 }]);
    expect(run.tookMs).toBeGreaterThan(27_000);
    expect(run.tookMs).toBeLessThan(33_000);
  });
});

test('an agent that hears nothing leaves within the grace', async () => {
  const { model } = await harmedIn('none', () => {}, { graceMs: 20_000 });
  const hasLeft = () => model.log.some((line) => line.includes('leaving: the leader has been silent for 20 s'));
  victim(model).freeze();
  await model.clock.sleep(17_000);
  expect(hasLeft()).toBe(false);
  await model.clock.sleep(3000);
  expect(hasLeft()).toBe(true);
});

test('an agent that freezes after a silence is still named as frozen', async () => {
  const run = await harmedIn(
    'traffic',
    (model) => {
      silenceFor(20_000)(model);
      setTimeout(() => victim(model).freeze(), 25_000);
    },
    { seconds: 100 },
  );
  expect(run.problems).toMatchObject([{ code: 'follower-frozen', ...gpu02 }]);
  expect(run.tookMs).toBeLessThan(25_000 + 15_000);
});

test('an agent that froze between measurements is named within 15 s, however large the group', async () => {
  const model = modelCluster({ hosts: 40, rails: 8 });
  async function* frozenFirst() {
    yield* ask('connect', null);
    victim(model).freeze();
    const frozenMs = model.clock.nowMs;
    const { problems } = yield* ask('measure', { experiment: betweenPairs([[0, 319]]) });
    return { problems, tookMs: model.clock.nowMs - frozenMs };
  }
  const study = (place) => () => inSession({ place, groupSize: 320, purpose: null }, frozenFirst());
  const { problems, tookMs } = await conductOn(model, { device: 'all' }, study, { level: 'stand-ins' });
  expect(problems).toMatchObject([{ message: expect.stringMatching(/gpu02\S* did not join/) }]);
  expect(tookMs).toBeLessThan(15_000);
});

test('32 followers start on a machine so busy that they take turns for half a minute', async () => {
  const model = modelCluster({ hosts: 4, rails: 8 });
  const holdUp = (msOf: (index: number) => number) =>
    model.agents.forEach((agent, index) => {
      agent.freeze();
      setTimeout(() => agent.thaw(), msOf(index));
    });
  const signal = new AbortController().signal;
  const cluster = await Cluster.open(model.launcher({ device: 'all' }), { groupSize: 32, signal, onEvent() {} });
  onTestFinished(() => cluster.close());
  const run = await runOn(cluster, {
    experiment: betweenPairs([[0, 31]]),
    onEvent(event) {
      if (event.type !== 'phase' || event.state !== 'started') return;
      if (event.phase === 'quorum') holdUp((index) => 1000 * index);
      if (event.phase === 'inspect') holdUp(() => 7000);
    },
  });
  expect(run).toMatchObject({ outcome: 'passed', problems: [] });
  expect(model.clock.nowMs).toBeGreaterThan(38_000);
});

test('a run has every second, live and stored, after a silence', async () => {
  const model = modelCluster({ hosts: 3, rails: 1 });
  const progress = new StudyProgress();
  const live = [];
  const request = { experiment: ringFor(60), name: 'ring', tags: [], warnings: [], criteria: null };
  const { record } = await conductOn(model, {}, (place) => runStudy({ ...request, place }), {
    onEvent(event) {
      progress.add(event);
      live.push(...(progress.run?.takePoints() ?? []));
      if (event.type === 'run' && event.event.type === 'start') setTimeout(() => silenceFor(40_000)(model), 5000);
    },
  });
  const stored = await findRecord(record.id, ['run']);
  for (const points of [live, (await seriesOf(stored.run)).points])
    expect(points.filter(({ isWhole, gbps }) => isWhole && gbps !== null)).toHaveLength(60);
});

test('what an agent holds for a silent leader is bounded', () => {
  const link = new DirectLink();
  link.addService({ StreamLive: { requestSerialize: () => Buffer.alloc(0) } }, { StreamLive: () => {} });
  link.hold();
  const reasons = [];
  const live = new LiveLink(
    link as never,
    0,
    () => 0,
    (reason) => reasons.push(reason),
  );
  const probeBatchJson = 'x'.repeat(2 ** 24);
  let sent = 0;
  for (; reasons.length === 0 && sent < 20; sent++) live.send({ probeBatchJson });
  expect([sent, reasons]).toMatchObject([17, [{ code: 'seconds-lost' }]]);
});

describe('a leader that stood still', () => {
  test('says so once, and goes on', async () => {
    const run = await harmedIn('traffic', (model) => {
      sleepFor(20_000)(model);
      setTimeout(() => sleepFor(20_000)(model), 4000);
    });
    expect(run.outcome).toBe('passed');
    expect(run.warnings).toMatchObject([
      { code: 'leader-stood-still', message: expect.stringMatching(/for (19|2\d) s/) },
    ]);
  });

  test.each([
    ['its agents left', 300_000, 'kill'],
    ['its connections closed', 20_000, 'disconnect'],
  ])('is the one cause when %s', async (_, ms, end) => {
    const run = await harmedIn('traffic', (model) => {
      vi.setSystemTime(Date.now() + ms);
      for (const agent of model.agents) agent[end]();
    });
    expect(run.problems).toEqual([
      { kind: 'lost', code: 'leader-stood-still', message: expect.any(String), remedy: expect.any(String) },
    ]);
  });

  test('is not blamed for a connection that closes later', async () => {
    const harm = (model) => {
      sleepFor(20_000)(model);
      setTimeout(() => victim(model).disconnect(), 15_000);
    };
    expect((await harmedIn('traffic', harm, { seconds: 30 })).problems[0]).toMatchObject({
      code: 'ssh-connection-lost',
      ...gpu02,
    });
  });
});

describe('the first real failure stays the cause', () => {
  const linkDown = (model) => model.inject({ kind: 'port-down', host: 'gpu01', device: 0 });

  test('and a host that answers late is no problem at all', async () => {
    const run = await harmedIn('traffic', (model) => [linkDown(model), silenceFor(8000)(model)]);
    expect(run.problems[0]).toMatchObject({ code: 'link-went-down', host: 'gpu01' });
    expect(run.problems.filter(({ kind }) => kind === 'lost')).toEqual([]);
    expect(run.eventsOf('result')).toHaveLength(3);
  });

  test.each([
    ['never answers', (model) => victim(model).cutOff(), 'abort-unanswered'],
    ['is frozen', (model) => victim(model).freeze(), 'follower-frozen'],
  ])('above a host that %s', async (_, harm, code) => {
    const run = await harmedIn('traffic', (model) => [linkDown(model), harm(model)]);
    expect(run.problems.slice(0, 2)).toMatchObject([{ code: 'link-went-down' }, { code, ...gpu02 }]);
  });
});

describe.each(['agents', 'stand-ins'] as const)('a study on %s', (level) => {
  /** Three measurements of 5 s, and the harm 2 s into the first. */
  async function harmed(harm: (model: ModelCluster) => unknown) {
    const model = modelCluster({ hosts: 3, rails: 1 });
    const warnings = [];
    async function* thrice() {
      yield* ask('connect', null);
      setTimeout(() => harm(model), 2000);
      const measured = [];
      while (measured.length < 3) measured.push(yield* ask('measure', { experiment: ringFor(5) }));
      return measured.map(({ problems }) => problems[0]?.code ?? 'passed');
    }
    const onEvent = (event) => event.type === 'warning' && warnings.push(event.warning);
    const study = (place) => () => inSession({ place, groupSize: 3, purpose: null, onEvent }, thrice());
    return { endings: await conductOn(model, {}, study, { level }), warnings, model };
  }

  test('logs in again to only the host whose connection closed, as soon as it is back', async () => {
    const { endings, warnings, model } = await harmed((harmedModel) => {
      victim(harmedModel).disconnect();
      setTimeout(harmedModel.inject({ kind: 'host-down', host: 'gpu02' }), 30_000);
    });
    expect(endings).toEqual(['passed', 'passed', 'passed']);
    expect(warnings).toMatchObject([{ code: 'logged-in-again', host: 'gpu02' }]);
    expect(model.agents.map(({ host }) => host.name)).toEqual(['gpu01', 'gpu02', 'gpu03', 'gpu02']);
  });

  test('tries a host that stays away for one grace, and not before every measurement', async () => {
    const { endings, warnings, model } = await harmed((harmedModel) => {
      victim(harmedModel).disconnect();
      harmedModel.inject({ kind: 'host-down', host: 'gpu02' });
    });
    expect(endings).toEqual(Array(3).fill('ssh-connection-lost'));
    expect(warnings).toMatchObject([{ code: 'not-logged-in-again', host: 'gpu02' }]);
    expect(model.clock.nowMs).toBeLessThan(70_000);
  });

  test('does not hide an agent that died', async () => {
    const { endings } = await harmed((model) => victim(model).kill());
    expect(endings).toEqual(Array(3).fill('agent-exited'));
  });
});

describe('healthy hosts are shown as stopped', () => {
  async function lastSteps(model: ModelCluster, signal: AbortSignal, onHost = (_progress) => {}) {
    const steps = {};
    const onEvent = (event) => {
      if (event.type !== 'host') return;
      steps[event.progress.host] = event.progress.step;
      onHost(event.progress);
    };
    await expect(Cluster.open(model.launcher(), { groupSize: 3, signal, onEvent })).rejects.toThrow();
    return steps;
  }

  test('after a failed deployment', async () => {
    const model = modelCluster({ hosts: 3, rails: 1, faults: [{ kind: 'host-down', host: 'gpu02' }] });
    expect(await lastSteps(model, new AbortController().signal)).toEqual({
      gpu01: 'stopped',
      gpu02: 'failed',
      gpu03: 'stopped',
    });
  });

  test('after a stopped one', async () => {
    const model = modelCluster({ hosts: 3, rails: 1 });
    const stop = new AbortController();
    const steps = lastSteps(model, stop.signal, ({ host }) => host === 'gpu03' && victim(model)?.freeze());
    setTimeout(() => stop.abort(), 1000);
    expect(Object.values(await steps)).toEqual(Array(3).fill('stopped'));
  });
});
