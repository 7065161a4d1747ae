import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { cli, cliPath, scratchFolder } from '../support/cli.ts';
import { oneFlow, pattern, runArguments, savedRun } from '../support/experiments.mjs';
import { nullVerbsLibrary } from '../support/null-verbs.ts';
import { SlurmLab, slurmPrograms } from '../support/slurm-lab.mjs';
import { whyNoSshd } from '../support/sshd-server.mjs';
import { lacks, skipBecause } from '../support/tools.ts';

const WITHIN = { timeout: 20_000 };

function experiment({ groupSize = 2, seconds = 0.2, device = 'tcp' } = {}) {
  const scratch = scratchFolder();
  const patterns = [pattern({ ...oneFlow, seconds, opsPerSecond: 1000 })];
  return {
    args: [...runArguments(scratch, { groupSize, patterns }), '--slurm', '--device', device],
    saved: () => savedRun(scratch),
  };
}

describe('--slurm refuses at once', () => {
  const inJob = { SLURM_JOB_ID: '7', SLURM_JOB_NODELIST: 'gpu[01-02]', PATH: '/nonexistent' };
  test.each([
    ['outside an allocation', { SLURM_JOB_ID: '' }, [], /only inside a Slurm allocation.*salloc/],
    ['too few nodes', { SLURM_JOB_NODELIST: 'gpu01' }, [], /the allocation has only 1 node\. Ask Slurm/],
    ['a damaged node list', { SLURM_JOB_NODELIST: 'gpu[9-1]' }, [], /SLURM_JOB_NODELIST .* runs backwards/],
    ['a port that is none', { VERBSLAB_SLURM_PORT: '70000' }, [], /VERBSLAB_SLURM_PORT must be a port/],
    ['other hosts', {}, ['--hosts', 'a,b'], /cannot be used with/],
  ])('%s', async (_, env, flags, message) => {
    const { status, stdout, stderr } = await cli([...experiment().args, ...flags], { env: { ...inJob, ...env } });
    expect(stdout + stderr).toMatch(message);
    expect(status).toBe(2);
  });
});

const lacksSlurm = () =>
  lacks('slurm-wlm-basic-plugins', 'iproute2') ||
  skipBecause(whyNoSshd() ?? (!slurmPrograms() && "Slurm's packages could not be downloaded"));

describe.skipIf(lacksSlurm())('in a real Slurm allocation', () => {
  let lab: SlurmLab;
  beforeAll(async () => {
    lab = new SlurmLab();
    await lab.start(['n01', 'n02', 'n03', 'old'], { withoutNode: ['old'] });
  });
  afterAll(() => lab.close());

  const ours = () => lab.processes().filter(({ node, command }) => node || command.startsWith('srun'));
  const on = (node: string, words: RegExp) => ours().find((one) => one.node === node && words.test(one.command)).pid;

  /** The job outlives the program, so that Slurm's own clean-up hides nothing that was left behind. */
  async function startIn(nodes: string, args: string[], env = {}, jobFlags: string[] = []) {
    const nodeTemp = scratchFolder();
    const script = '"$@"; echo "status $?"; read -r wait';
    const words = ['salloc', '-w', nodes, ...jobFlags, 'sh', '-c', script, 'sh', process.execPath, cliPath, ...args];
    const job = spawn(...lab.command(words), { env: { ...lab.env, TMPDIR: nodeTemp, ...env } });
    const closed = once(job, 'close');
    const release = async () => {
      job.stdin.end();
      await closed;
    };
    onTestFinished(release);
    let output = '';
    for (const stream of [job.stdout, job.stderr]) stream.on('data', (text) => (output += text));
    return async () => {
      await expect.poll(() => output, { timeout: 50_000 }).toMatch(/^status \d+$/m);
      await expect.poll(() => [...ours(), ...readdirSync(nodeTemp)], WITHIN).toEqual([]);
      await release();
      return { status: Number(/^status (\d+)$/m.exec(output)?.[1]), output };
    };
  }
  const runIn = async (...how: Parameters<typeof startIn>) => (await startIn(...how))();

  async function midRun(env = {}, ...flags: string[]) {
    const { args, saved } = experiment({ seconds: 120 });
    const ended = await startIn('n[01-02]', [...args, ...flags], env);
    const series = join(saved().folder, 'series.ndjson');
    await expect
      .poll(() => existsSync(series) && readFileSync(series, 'utf8').split('\n').length, { timeout: 40_000 })
      .toBeGreaterThan(4);
    return {
      ended,
      saved,
      leader: lab.processes().find(({ command }) => command.startsWith(process.execPath) && command.includes(cliPath))
        .pid,
    };
  }

  test("runs on the first nodes, which cannot see the program, with the fabric's flags and their logs", async () => {
    const { args, saved } = experiment();
    const { status, output } = await runIn('n[01-03]', [...args, '--mtu', '1024']);
    expect(status, output).toBe(0);
    expect(output).toContain('Using the first 2 of 3 nodes (n01, n02)');
    const { record, folder } = saved();
    expect(record.target).toBe('Slurm nodes n[01-03]');
    expect(record.followers).toMatchObject(['n01', 'n02'].map((host) => ({ host, choice: { mtuBytes: 1024 } })));
    expect(record.cluster.operations).toBeGreaterThan(0);
    expect(readFileSync(join(folder, 'logs', 'n02.log'), 'utf8')).toMatch(/joined as follower 1.*leaving/s);
  });

  test('--device all takes the adapters of each node', async () => {
    const { args, saved } = experiment({ device: 'all' });
    const { status, output } = await runIn('n[02-03]', args, { VERBSLAB_LIBIBVERBS: await nullVerbsLibrary() });
    expect(status, output).toBe(0);
    expect(saved().record.followers).toMatchObject(
      ['n02', 'n03'].map((host) => ({ host, choice: { device: 'null0' } })),
    );
  });

  test.each([
    ['--gpus=N, on fewer nodes than it has', 'n[01-03]', {}, ['--gpus=3']],
    ['--gpus=N and SLURM_EXACT, on all of its nodes', 'n[01-02]', { SLURM_EXACT: '1' }, ['--gpus=2']],
  ])('runs in a job with %s', async (_, nodes, env, jobFlags) => {
    const { args, saved } = experiment();
    const { status, output } = await runIn(nodes, args, env, jobFlags);
    expect(status, output).toBe(0);
    expect(saved().record.cluster.operations).toBeGreaterThan(0);
  });

  test('rerun repeats a run in another allocation, and asks for one', async () => {
    const { args, saved } = experiment();
    await runIn('n[01-02]', args);
    const outside = await cli(['rerun', saved().folder]);
    expect([outside.status, outside.stderr]).toEqual([2, expect.stringContaining('Add --slurm')]);
    const again = scratchFolder();
    const { status, output } = await runIn('n[02-03]', [
      'rerun',
      saved().folder,
      '--slurm',
      '--device',
      'tcp',
      '--out',
      join(again, 'run'),
    ]);
    expect(status, output).toBe(0);
    expect(savedRun(again).record.followers).toMatchObject([{ host: 'n02' }, { host: 'n03' }]);
  });

  test('a node that has no Node is named, with what it needs', async () => {
    const { status, output } = await runIn('n01,old', experiment().args);
    expect(output).toMatch(/old: has no Node 18 or later.*shared file system/s);
    expect(status).toBe(1);
  });

  test('nodes that are excluded or skipped are left out, and named', async () => {
    const { args, saved } = experiment();
    const { status, output } = await runIn('n[01-03],old', [...args, '--exclude', 'n02', '--skip-failed-hosts']);
    expect(status, output).toBe(0);
    expect(saved().record.followers).toMatchObject([{ host: 'n01' }, { host: 'n03' }]);
    expect(output).toMatch(/Passed, leaving out n02/);
    const bw = await runIn('n01,n02,old', 'bw --slurm --device tcp -n 5 --skip-failed-hosts'.split(' '));
    expect(bw.output).toMatch(/Passed, leaving out old/);
  });

  test("srun's own refusal is quoted", async () => {
    const env = { SLURM_JOB_ID: '9999', SLURM_JOB_NODELIST: 'n[01-02]' };
    const { args, saved } = experiment();
    await once(spawn(...lab.command([process.execPath, cliPath, ...args]), { env: { ...lab.env, ...env } }), 'close');
    expect(saved().record.problems).toMatchObject([
      { host: 'n[01-02]', message: expect.stringMatching(/srun exited with status 1.*Invalid job id/) },
    ]);
  });

  test.each([
    ['a killed agent', /agent\.cjs/, 'SIGKILL', /killed by SIGKILL/],
    ['a frozen agent', /agent\.cjs/, 'SIGSTOP', /frozen/],
    ['a task that Slurm ends', / -$/, 'SIGTERM', /cancelled, or run out of time/],
  ])('%s is named, what was measured is saved, and nothing stays', async (_, which, signal, cause) => {
    const { ended, saved } = await midRun();
    process.kill(on('n02', which), signal);
    expect((await ended()).status).toBe(1);
    const { record } = saved();
    expect(record.problems[0]).toMatchObject({ kind: 'lost', host: 'n02', message: expect.stringMatching(cause) });
    expect(record.cluster.operations).toBeGreaterThan(0);
  });

  test('a node that falls silent is named, and its task is ended', async () => {
    // Such a node cannot remove its own folder.
    const { ended, saved } = await midRun({ TMPDIR: scratchFolder() }, '--grace', '6s');
    for (const { pid, node } of ours()) if (node === 'n02') process.kill(pid, 'SIGSTOP');
    expect((await ended()).status).toBe(1);
    expect(saved().record.problems[0]).toMatchObject({ code: 'follower-cut-off', host: 'n02' });
  });

  test('no command line or environment holds the token, and a killed leader leaves nothing', async () => {
    const { ended, leader } = await midRun();
    const exposed = ours().map(({ pid, command }) => command + readFileSync(`/proc/${pid}/environ`, 'utf8'));
    expect(exposed.length).toBeGreaterThanOrEqual(5);
    expect(exposed.join()).not.toMatch(/[0-9a-f]{64}/);
    process.kill(leader, 'SIGKILL');
    expect((await ended()).status).toBe(137);
  });
});
