import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { cli, startCli } from '../../support/cli.ts';
import { cableTo, lacksSshd, sshLab } from '../../support/sshd.ts';
import { runOn } from './running.ts';

/** What the product promises, and so the deadline here. */
const WITHIN = { timeout: 15_000 };

/** A long run from `a` to `b`, once it has measured something. */
async function midRun({ seconds = 120, grace = '60s', client = 'auto' } = {}) {
  const lab = sshLab();
  const [a, b] = await lab.addHosts(['a', 'b']);
  const cable = await cableTo(lab, b);
  // ssh would give up after two seconds, if it were left to.
  lab.configure('ServerAliveInterval 1\nServerAliveCountMax 1');
  const { args, saved } = runOn(lab, 'a,b', { seconds, flags: ['--grace', grace, '--ssh-client', client] });
  const running = { ...startCli(args, { env: lab.env }), folder: saved().folder, saved };
  const series = join(running.folder, 'series.ndjson');
  await expect
    .poll(() => existsSync(series) && readFileSync(series, 'utf8').split('\n').length, { timeout: 30_000 })
    .toBeGreaterThan(4);
  return { lab, b, cable, running, agents: () => [...a.agents(), ...b.agents()] };
}

type MidRun = Awaited<ReturnType<typeof midRun>>;

describe.skipIf(lacksSshd())('a fault in mid-run', () => {
  test.each([
    ['a killed agent', ({ b }: MidRun) => process.kill(b.agents()[0], 'SIGKILL'), /killed by SIGKILL/],
    [
      'a frozen agent',
      ({ b }: MidRun) => process.kill(b.agents()[0], 'SIGSTOP'),
      /host still answers: the agent is frozen/,
    ],
    ['a cut connection', ({ cable }: MidRun) => cable.cut(), /SSH connection was lost/],
    [
      'a connection that falls silent',
      ({ cable }: MidRun) => cable.silence(),
      /neither its agent nor its host answered for 6 s/,
    ],
  ])('%s is named, what was measured is saved, and no agent stays', async (_, fault, cause) => {
    const state = await midRun({ grace: '6s' });
    fault(state);
    await expect.poll(() => [state.running.child.exitCode, state.agents()], WITHIN).toEqual([1, []]);
    const { record } = state.running.saved();
    expect(record.problems[0]).toMatchObject({ kind: 'lost', host: 'b', message: expect.stringMatching(cause) });
    expect(record.cluster.operations).toBeGreaterThan(0);
  });

  test.each(['builtin', 'system'])(
    'a silent %s connection, and then a leader that stands still, cost no second',
    async (client) => {
      const { cable, running } = await midRun({ seconds: 12, client });
      cable.silence();
      await sleep(1500);
      running.child.kill('SIGSTOP');
      await sleep(8000);
      running.child.kill('SIGCONT');
      await sleep(1500);
      cable.mend();
      await expect.poll(() => running.child.exitCode, WITHIN).toBe(0);
      const { record } = running.saved();
      expect(record.warnings.filter(({ code }) => code === 'leader-stood-still')).toHaveLength(1);
      const lines = readFileSync(join(running.folder, 'series.ndjson'), 'utf8').split('\n');
      expect(lines.filter((line) => line.includes('"stage":"window"'))).toHaveLength(12);
    },
  );

  test('agents leave a leader that stands still for longer than the grace, and it takes the blame', async () => {
    const { running, agents } = await midRun({ grace: '5s' });
    running.child.kill('SIGSTOP');
    await expect.poll(agents, WITHIN).toEqual([]);
    running.child.kill('SIGCONT');
    await expect.poll(() => running.child.exitCode, WITHIN).toBe(1);
    const { problems } = running.saved().record;
    expect(problems[0].code).toBe('leader-stood-still');
    expect(problems.filter(({ kind }) => kind === 'lost')).toHaveLength(1);
  });

  test.each([
    ['builtin', 'b'],
    ['system', 'b'],
    ['builtin', 'gate'],
    ['system', 'gate'],
  ])('a fabric check logs in again when the %s connection to %s closes', async (client, name) => {
    const lab = sshLab();
    const hosts = await lab.addHosts(['a', 'b', 'gate'], { sshd: ['AllowTcpForwarding yes'] });
    if (name === 'gate') lab.configure('Host b\n ProxyJump gate');
    const cable = await cableTo(
      lab,
      hosts.find((host) => host.name === name),
    );
    const { child, finished } = startCli(
      ['fabric', ...lab.target('a,b'), '--time', '200ms', '--ssh-client', client, '--json'],
      {
        env: lab.env,
      },
    );
    const onText = (text) => {
      if (!String(text).includes('Round 1 of')) return;
      child.stderr.off('data', onText);
      cable.cut();
    };
    child.stderr.on('data', onText);
    const { stdout, stderr } = await finished;
    expect(stderr).toMatch(/b: the SSH connection was lost.* Logged in again/);
    expect(JSON.parse(stdout).paths.filter(({ gbps }) => gbps > 0)).toHaveLength(2);
  });

  test('a killed leader leaves no agent, and a run that opens and says so', async () => {
    const { lab, running, agents } = await midRun();
    expect(agents()).toHaveLength(2);
    running.child.kill('SIGKILL');
    await expect.poll(agents, WITHIN).toEqual([]);
    const record = JSON.parse((await cli(['show', running.folder, '--json'], { env: lab.env })).stdout);
    expect(record.outcome).toBe('interrupted');
    expect(record.cluster.operations).toBeGreaterThan(0);
  });
});
