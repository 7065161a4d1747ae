import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, startCli } from '../../support/cli.ts';
import { cableTo, lacksSshd, sshLab } from '../../support/sshd.ts';
import { runOn } from './running.ts';

/** What the product promises, and so the deadline here. */
const WITHIN = { timeout: 15_000 };

/** A long run from `a` to `b`, once it has measured something. */
async function midRun() {
  const lab = sshLab();
  const [a, b] = await lab.addHosts(['a', 'b']);
  const cable = await cableTo(lab, b);
  const { args, saved } = runOn(lab, 'a,b', { seconds: 120 });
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
      /SSH (server is silent|connection was lost)/,
    ],
  ])('%s is named, what was measured is saved, and no agent stays', async (_, fault, cause) => {
    const state = await midRun();
    fault(state);
    await expect.poll(() => [state.running.child.exitCode, state.agents()], WITHIN).toEqual([1, []]);
    const { record } = state.running.saved();
    expect(record.problems[0]).toMatchObject({ kind: 'lost', host: 'b', message: expect.stringMatching(cause) });
    expect(record.cluster.operations).toBeGreaterThan(0);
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
