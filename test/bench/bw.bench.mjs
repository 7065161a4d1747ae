import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root, SetupError } from '../../scripts/lib/shell.mjs';
import { SshLab, whyNoSshd } from '../support/sshd-server.mjs';
import { limitRow, repeat } from './lib/measure.mjs';

export const name = 'bw';
export const about = 'what `bw` costs beyond its traffic: on this computer, and between sizes on deployed hosts';
export const packages = ['openssh-server', 'openssh-client'];

async function bw(args, env) {
  const words = [join(root, 'dist', 'verbslab.cjs'), 'bw', ...args, '--json'];
  const started = performance.now();
  const { stdout } = await promisify(execFile)(process.execPath, words, {
    env: { ...process.env, ...env },
    timeout: 300_000,
  });
  return { wallSeconds: (performance.now() - started) / 1000, record: JSON.parse(stdout) };
}

async function secondsBeyondTraffic() {
  const home = mkdtempSync(join(tmpdir(), 'verbslab-bench-'));
  const { wallSeconds, record } = await bw(['--local'], { VERBSLAB_HOME: home }).finally(() =>
    rmSync(home, { recursive: true }),
  );
  return wallSeconds - record.plannedNs / 1e9;
}

/** From the planned end of each size's traffic to the start of the next one's, so with the drain of the send queue. */
async function gapsOverSsh() {
  const obstacle = whyNoSshd();
  if (obstacle) throw new SetupError(obstacle);
  const lab = new SshLab();
  try {
    await lab.addHosts(['a', 'b']);
    const { record } = await bw(['-a', ...lab.target('a,b')], lab.env);
    const runs = record.sizes.map(({ runFolder }) =>
      JSON.parse(readFileSync(join(record.folder, runFolder, 'run.json'), 'utf8')),
    );
    const startOf = ({ trafficStartedAt }) => Date.parse(trafficStartedAt) / 1000;
    return runs.slice(1).map((next, index) => startOf(next) - startOf(runs[index]) - runs[index].plannedNs / 1e9);
  } finally {
    lab.close();
  }
}

export async function run() {
  const local = await repeat(secondsBeyondTraffic, 7);
  return [
    limitRow({ work: 'bw --local, from command to report, less its traffic', unit: 's', samples: local, under: 0.8 }),
    limitRow({
      work: 'bw -a on two hosts over SSH, between sizes',
      unit: 's',
      samples: await gapsOverSsh(),
      under: 0.3,
    }),
  ];
}
