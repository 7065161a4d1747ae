import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { linesOf, readJson, sh, until, workplace } from './campaigns.ts';

const note = (word: string) => sh(`echo ${word} $VERBSLAB_CONFIGURATION >>"$TRACE"`);

test('a sweep is checked, shown, written, and run trial by trial on the same agents', async () => {
  const place = workplace({
    'sweep.textpb': `hosts { name: "unused" } traffic_pattern_template_file_path: "base.textpb" experiment_iterations: 2
      verbsmarks_sweep_parameters { message_sizes: [64, 256] }`,
  });
  const [checked, shown] = await Promise.all([
    place.run('check', 'sweep.textpb'),
    place.run('sweep', 'sweep.textpb', '--dry-run', '--time', '45s'),
    place.run('sweep', 'sweep.textpb', '--write', 'written'),
  ]);
  expect(checked.stdout).toBe('sweep.textpb: ok\n');
  expect(shown.stdout).toContain('2 combinations × 2 trials = 4 points, 3 min in all');
  expect(readdirSync(join(place.folder, 'written'))).toHaveLength(4);
  expect(existsSync(place.home)).toBe(false);

  const { status, stdout, stderr } = await place.run(
    'sweep',
    'sweep.textpb',
    ...'--local --json --out out --tag t --seed 7'.split(' '),
  );
  expect(status, stderr).toBe(0);
  const { folder, points } = JSON.parse(stdout);
  const runs = points.map(({ runFolder }) => readJson(folder, runFolder, 'run.json'));
  expect(runs.map((run) => [run.patterns[0].byOperation[0].sizeBytes, run.seed])).toEqual([
    [64, 7],
    [256, 7],
    [64, 8],
    [256, 8],
  ]);
  expect(stderr.match(/localhost: starting/g)).toHaveLength(1);
  const history = await place.run('runs', '--tag', 't');
  for (const { runId } of points) expect(history.stdout).toContain(runId);
});

test('whatever fails in a point, it is torn down and recorded, and the rest go on', async () => {
  const hooks = `after ${note('after')} tear_down { args: "false" } tear_down ${note('down')}`;
  const tidy = `after ${note('after')} tear_down ${note('down')}`;
  const place = workplace({
    'campaign.textpb': `base_file: "base.textpb"
      configurations { name: "slow" before { args: ["sleep", "30"] time_limit { nanos: 100000000 } } ${tidy} }
      configurations { name: "faulty" env { key: "VERBSLAB_FAULTS" value: '{"0":{"failCompletionAt":5}}' } ${tidy} }
      configurations { name: "untidy" timed_command { args: "true" } ${hooks} }
      configurations { name: "pair" timed_command { args: ["sleep", "30"] } timed_command ${sh('echo no >&2; exit 3')} }
      configurations { name: "sound" fetch: "absent" ${tidy} }`,
  });
  const { status, stdout } = await place.run('sweep', 'campaign.textpb', '--local', '--json');
  const { points } = JSON.parse(stdout);
  expect(points.map(({ state }) => state)).toEqual(['failed', 'failed', 'failed', 'failed', 'passed']);
  expect(points[0].cause).toContain('localhost: before: sleep took more than 0.1 s');
  expect(points[3].cause).toBe('localhost: timed_command: sh exited with status 3. It said: no');
  expect(place.trace()).toEqual([
    'down slow',
    'down faulty',
    'after untidy',
    'down untidy',
    'after sound',
    'down sound',
  ]);
  expect(readFileSync(place.runFile(points[4].runId, 'run.json'), 'utf8')).toContain('absent failed');
  expect(status).toBe(1);
});

test('a lost agent costs one point', async () => {
  const place = workplace({
    'campaign.textpb': `base_file: "base.textpb" variants { field: "experiment_time" values: ["{ seconds: 30 }", "{ nanos: 50000000 }"] }`,
  });
  const { output, finished } = place.start('sweep', 'campaign.textpb', '--local', '--out', 'out', '--json');
  const log = () => linesOf(join(place.folder, 'out', 'runs', '1', 'logs', 'local-1.log')).join();
  await until(() => output.stderr.includes('Running on') && log().includes('process'));
  process.kill(Number(/process (\d+)/.exec(log())[1]), 'SIGKILL');
  expect(JSON.parse((await finished).stdout).points.map(({ state }) => state)).toEqual(['failed', 'passed']);
});

test("another run waits for a campaign's host, and Stop tears down and frees it", async () => {
  const place = workplace({
    'hog.textpb': `configurations { name: "a" timed_command ${sh('echo up >>"$TRACE"; sleep 50')} tear_down ${note('down')} }`,
  });
  const hog = place.start('sweep', 'hog.textpb', '--local');
  await until(() => place.trace().length > 0);
  const waiters = [1, 2].map(() => place.start('run', 'base.textpb', '--local'));
  await until(() => waiters.every(({ output }) => output.stderr.includes('Waiting for localhost, in use by')));
  expect(waiters[0].output.stderr).toContain(`the campaign hog (process ${hog.child.pid})`);
  waiters[1].child.kill('SIGINT');
  expect((await waiters[1].finished).status).toBe(130);
  expect(waiters[0].output.stderr).not.toContain('localhost: starting');

  hog.child.kill('SIGINT');
  expect(await hog.finished).toMatchObject({ status: 130, stdout: expect.stringContaining('verbslab resume') });
  expect(place.trace()).toEqual(['up', 'down a']);
  expect((await waiters[0].finished).status).toBe(0);
});

test('sudo is used only where it is asked for, and the environment gets through it', async () => {
  const say = sh('echo "$WORD" >>"$TRACE"');
  const place = workplace({
    sudo: '#!/bin/sh\necho "sudo $1" >>"$TRACE"; shift; unset WORD; exec "$@"\n',
    'campaign.textpb': '',
  });
  chmodSync(join(place.folder, 'sudo'), 0o755);
  writeFileSync(
    join(place.folder, 'campaign.textpb'),
    `configurations { name: "a" env { key: "WORD" value: "a b" } env { key: "PATH" value: "${place.folder}:/usr/bin:/bin" }
       before ${say} timed_command ${say.replace(/}$/, 'sudo: true }')} }`,
  );
  expect((await place.run('sweep', 'campaign.textpb', '--local')).status).toBe(0);
  expect(place.trace()).toEqual(['a b', 'sudo -n', 'a b']);
});

test('rerun needs only the folder, keeps the seed, and says what has changed', async () => {
  const place = workplace({});
  await place.run('run', 'base.textpb', '--local', '--out', 'first', '--tag', 'old');
  rmSync(join(place.folder, 'base.textpb'));
  const first = readJson(place.folder, 'first', 'run.json');
  const { kernel } = first.hosts[0].inventory;
  first.hosts[0].inventory.kernel = '4.19';
  writeFileSync(join(place.folder, 'first', 'run.json'), JSON.stringify(first));
  const again = JSON.parse((await place.run('rerun', 'first', '--json')).stdout);
  expect(again).toMatchObject({
    outcome: 'passed',
    seed: first.seed,
    configDigest: first.configDigest,
    tags: ['old'],
    rerunOf: first.id,
  });
  expect(again.changes).toEqual([{ subject: 'localhost', property: 'kernel', before: '4.19', after: kernel }]);
});

test('a shipped collective is a base anywhere, and its failed point runs again to a bus bandwidth', async () => {
  const place = workplace({
    'own.textpb': `base_file: "examples/all-reduce.textpb" configurations { name: "late"
      set { field: "size_bytes" value: "4096" } set { field: "group_size" value: "2" } before ${sh('test -e "$TRACE"')} }`,
  });
  const failed = await place.run('sweep', 'own.textpb', '--local', '--time', '500ms');
  expect(failed).toMatchObject({ status: 1, stdout: expect.stringContaining('failed points again: verbslab resume') });
  writeFileSync(join(place.folder, 'trace'), '');
  const { status, stdout } = await place.run('resume', 'last');
  expect([status, stdout]).toEqual([0, expect.stringMatching(/bus bandwidth[^]*b\/s \(bus\)/)]);
  expect(stdout).not.toContain('throughput');
});
