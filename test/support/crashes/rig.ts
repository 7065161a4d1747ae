// A data folder on a small disk, hosts to run on, and the means to harm the program at a chosen moment.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, vi } from 'vitest';
import { cli, scratchFolder, startCli } from '../cli.ts';
import { oneFlow, pattern, perSecondStatistics } from '../experiments.mjs';
import { killProcess, processesMarked } from '../processes.ts';
import { smallDisk } from '../small-disk.ts';
import { sshLab } from '../sshd.ts';

export const OPS_PER_SECOND = 2000;
export const SIZE_BYTES = 1024;

/** Enough for a campaign under `nice` on a busy machine. */
const PATIENCE_MS = 300_000;

export type Harm = 'kill the leader' | 'kill an agent' | 'fill the disk';

export type Moment = { by: 'step' | 'time'; at: number } | { by: 'phase'; at: string };

const config = (seconds: number) =>
  JSON.stringify({
    groupSize: 2,
    trafficPatterns: [
      pattern({ ...oneFlow, ...perSecondStatistics, seconds, sizeBytes: SIZE_BYTES, opsPerSecond: OPS_PER_SECOND }),
    ],
  });

// A `before` that is under way when the leader dies would go on for ever, unless something ends it.
const CAMPAIGN = `base_file: "short.json" trials: 2 thresholds: "throughput>=0.0001Gb/s"
configurations {
  name: "changes"
  send { from: "key" private: true }
  before { args: ["sh", "-c", "echo changed >>$TRACE.$VERBSLAB_HOST; sleep 0.15; while [ -e $TRACE.hang ]; do sleep 0.1; done"] }
  tear_down { args: ["sh", "-c", "cat key >>$TRACE.$VERBSLAB_HOST"] }
}`;

export type Rig = Awaited<ReturnType<typeof crashRig>>;

export async function crashRig(where: 'local' | 'ssh', runSeconds = 1.2) {
  const [folder, disk] = [scratchFolder(), await smallDisk('32m')];
  const [home, trace, goFile] = [join(disk.path, 'data'), join(folder, 'trace'), join(folder, 'go')];
  const files = { 'run.json': config(runSeconds), 'short.json': config(0.2), campaign: CAMPAIGN, key: 'restored\n' };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const lab = where === 'ssh' ? sshLab() : undefined;
  const hosts = (await lab?.addHosts(['a', 'b'], { env: { TRACE: trace } })) ?? [];
  const hostNames = lab ? ['a', 'b'] : ['localhost'];
  const env = { ...lab?.env, VERBSLAB_HOME: home, TRACE: trace };
  const processes = () => processesMarked('TRACE', trace);
  vi.stubEnv('VERBSLAB_HOME', home);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    for (const { pid } of processes()) killProcess(pid);
  });

  function start(args: string[], moment?: Moment) {
    rmSync(goFile, { force: true });
    const preload = `--require ${JSON.stringify(join(import.meta.dirname, 'pause.cjs'))}`;
    const pausing = { NODE_OPTIONS: preload, PAUSE: JSON.stringify({ ...moment, goFile }) };
    return startCli(args, { cwd: folder, env: { ...env, ...pausing } });
  }

  async function expectNoProcess(): Promise<void> {
    await expect.poll(processes, { timeout: 20_000, message: 'processes left' }).toEqual([]);
    rmSync(`${trace}.hang`, { force: true });
  }

  /** Kills one at once, or else the first that appears. */
  async function killAgent(leader: ReturnType<typeof start>['child'], luck: number): Promise<boolean> {
    for (; leader.exitCode === null; await sleep(10)) {
      const agents = processes().filter(({ command }) => /^\S*node .*agent\.cjs --stdio/.test(command));
      const isKilled = agents.length > 0 && killProcess(agents[Math.floor(luck * agents.length)].pid);
      writeFileSync(goFile, '');
      if (isKilled) return true;
    }
    return false;
  }

  return {
    home,
    disk,
    trace,
    target: lab?.target('a,b') ?? ['--local'],
    hostNames,
    /** Where campaigns keep their working folders. */
    workPlaces: lab ? hosts.map(({ root }) => root) : [join(home, 'work')],
    cli: (...args: string[]) => cli(args, { cwd: folder, env }),

    /** Runs it unharmed, to learn how many moments it has. */
    async rehearse(args: string[]): Promise<{ step: number; time: number }> {
      const { status, stderr } = await start(args).finished;
      expect(status, stderr).toBe(0);
      const [, step, time] = /\[took (\d+) steps in (\d+) ms\]/.exec(stderr).map(Number);
      return { step, time };
    },

    /** Kills the leader while a campaign's `before` is under way on every host. */
    async killAmidCommands(args: string[]): Promise<void> {
      writeFileSync(`${trace}.hang`, '');
      const { child } = start(args);
      await vi.waitUntil(() => hostNames.every((name) => existsSync(`${trace}.${name}`)), { timeout: 60_000 });
      child.kill('SIGKILL');
      await expectNoProcess();
    },

    /** `phase` is null if it ended before it could be harmed. `luck`, from 0 to 1, chooses the details. */
    async harm(args: string[], harm: Harm, moment: Moment, luck = 0) {
      const { child, output, finished } = start(args, moment);
      const pausedIn = () => /\[paused in (\S+)\]/.exec(output.stderr)?.[1] ?? null;
      const until = (what: string, holds: () => unknown) =>
        vi
          .waitUntil(holds, { timeout: PATIENCE_MS, interval: 2 })
          .catch(() => expect.fail(`It did not ${what}:\n${output.stderr}`));
      await until('reach its moment', () => pausedIn() ?? child.exitCode !== null);
      let phase = pausedIn();
      if (phase && harm === 'kill the leader') {
        writeFileSync(`${trace}.hang`, '');
        child.kill('SIGKILL');
      }
      if (phase && harm === 'fill the disk') disk.fill(luck < 0.6 ? 0 : 4096 * Math.ceil((luck - 0.6) * 25));
      if (phase && harm === 'kill an agent' && !(await killAgent(child, luck))) phase = null;
      writeFileSync(goFile, '');
      await until('end', () => child.exitCode !== null || child.signalCode !== null);
      const result = await finished;
      await expectNoProcess();
      return { ...result, phase };
    },
  };
}
