import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../../support/cli.ts';
import { sh, until, workplace } from './campaigns.ts';

type Place = ReturnType<typeof workplace>;

const add = async (place: Place, ...args: string[]) =>
  (await place.run('queue', 'add', '--local', ...args)).stdout.trim();
const AWAIT_GATE = 'for _ in $(seq 900); do [ -e "$TRACE.gate" ] && break; sleep 0.05; done';
const openGate = (place: Place) => writeFileSync(join(place.folder, 'trace.gate'), '');
const timed = (name: string, script = '') =>
  `configurations { name: "${name}" timed_command ${sh(`echo ${name} >>"$TRACE"; ${script}`)} }`;

test('after kill -9 it goes on at the first unfinished point, from its own copies of the files', async () => {
  const before = `echo $VERBSLAB_POINT $(cat word key) >>"$TRACE"; [ $VERBSLAB_POINT != 3 ] || { ${AWAIT_GATE}; }`;
  const place = workplace({
    word: 'old ',
    key: 'secret',
    'campaign.textpb': `base_file: "base.textpb" trials: 4 configurations { name: "a" send { from: "word" } send { from: "key" private: true }
      before ${sh(before)} tear_down ${sh('echo down >>"$TRACE"')} }`,
  });
  const id = await add(place, 'campaign.textpb');
  for (const name of ['campaign.textpb', 'base.textpb', 'key']) rmSync(join(place.folder, name));
  writeFileSync(join(place.folder, 'word'), 'new');

  const first = place.start('queue', 'run');
  await until(() => place.trace().includes('3 old secret'));
  first.child.kill('SIGKILL');
  await first.finished;
  openGate(place);
  const crashed = place.record(id);
  expect((await place.run('queue')).stdout).toMatch(/interrupted.*2 of 4/);

  const second = await place.run('queue', 'run');
  expect(second.status, second.stderr).toBe(0);
  const { points, state } = place.record(id);
  expect(state).toBe('passed');
  expect(points.slice(0, 2)).toEqual(crashed.points.slice(0, 2));
  expect(place.trace()).toEqual([1, 2, 3, 3, 4].flatMap((number) => [`${number} old secret`, 'down']));
  expect(readdirSync(join(place.home, 'private'))).toEqual([]);

  // As if the crash had come between the last run's end and the note of it.
  points[3].state = 'running';
  writeFileSync(join(place.home, 'campaigns', id, 'campaign.json'), JSON.stringify({ ...crashed, points }));
  writeFileSync(
    join(place.home, 'queue.json'),
    JSON.stringify({
      format: 'verbslab-queue',
      version: 1,
      paused: false,
      entries: [{ id, lane: 'normal', paused: false }],
    }),
  );
  await place.run('queue', 'run');
  expect(place.record(id).points[3]).toEqual({ ...points[3], state: 'passed' });
});

test('a running queue heeds priority, order, pause and cancel', async () => {
  const place = workplace({
    long: timed('first', AWAIT_GATE) + timed('second', 'sleep 50'),
    a: timed('a'),
    b: timed('b'),
    held: timed('held'),
    urgent: timed('urgent'),
  });
  const long = await add(place, 'long');
  const runner = place.start('queue', 'run');
  const [a, b, held] = await Promise.all(['a', 'b', 'held'].map((name) => add(place, name)));
  await until(() => place.trace().length > 0);
  const [rival] = await Promise.all([
    place.run('queue', 'run'),
    place.run('queue', 'reorder', b, '2'),
    place.run('queue', 'pause', held),
    add(place, 'urgent', '--priority'),
  ]);
  expect(rival).toMatchObject({ status: 2, stderr: expect.stringContaining(`process ${runner.child.pid}`) });
  openGate(place);
  await until(() => place.trace().includes('second'));
  await place.run('queue', 'cancel', long);
  expect((await runner.finished).status).toBe(0);
  expect(place.trace()).toEqual(['first', 'urgent', 'second', 'b', 'a']);
  expect([long, a, held].map((id) => place.record(id).state)).toEqual(['cancelled', 'passed', 'waiting']);
  expect(
    JSON.parse((await place.run('queue', 'resume', held).then(() => place.run('queue', 'list', '--json'))).stdout)
      .entries,
  ).toMatchObject([{ id: held, paused: false }]);
});

test('a queue and campaign of format 1 open and go on, and a newer queue is left alone', async () => {
  const place = workplace({});
  cpSync(join(projectRoot, 'test', 'fixtures', 'campaigns', 'version-1'), place.home, { recursive: true });
  const { status, stdout, stderr } = await place.run('queue', 'run', '--json');
  expect(status, stderr).toBe(0);
  const [{ points }] = JSON.parse(stdout).campaigns;
  expect(points.map(({ state }) => state)).toEqual(['passed', 'passed']);
  expect(points.map(({ runId }) => existsSync(place.runFile(runId)))).toEqual([false, true]);
  expect(readFileSync(place.runFile(points[1].runId, 'fetched', 'localhost', 'out.txt'), 'utf8')).toBe('sent\nset\n');

  const newer = '{"format": "verbslab-queue", "version": 99}';
  writeFileSync(join(place.home, 'queue.json'), newer);
  expect(await place.run('queue', 'pause')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('newer VerbsLab'),
  });
  expect(readFileSync(join(place.home, 'queue.json'), 'utf8')).toBe(newer);
});
