import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root, SetupError } from '../../scripts/lib/shell.mjs';
import { oneFlow, pattern, runArguments, savedRun } from '../support/experiments.mjs';
import { SshLab, whyNoSshd } from '../support/sshd-server.mjs';
import { limitRow, repeat } from './lib/measure.mjs';

export const name = 'ssh';
export const about = 'from the command to traffic on two hosts, behind real SSH servers on loopback';
export const packages = ['openssh-server', 'openssh-client'];

async function timedRun(lab) {
  const folder = mkdtempSync(join(lab.folder, 'run-'));
  const experiment = { patterns: [pattern({ ...oneFlow, seconds: 0.2 })] };
  const args = [join(root, 'dist', 'verbslab.cjs'), ...runArguments(folder, experiment), ...lab.target('a,b')];
  const startedMs = Date.now();
  await promisify(execFile)(process.execPath, args, { env: { ...process.env, ...lab.env }, timeout: 120_000 });
  const saved = savedRun(folder);
  if (!(saved.record.cluster.operations > 0)) throw new SetupError('The run over SSH made no operation.');
  return {
    seconds: (Date.parse(saved.record.trafficStartedAt) - startedMs) / 1000,
    uploaded: readFileSync(join(saved.folder, 'journal.ndjson'), 'utf8').includes('"uploading"'),
  };
}

export async function run() {
  const obstacle = whyNoSshd();
  if (obstacle) throw new SetupError(obstacle);
  const lab = new SshLab();
  try {
    await lab.addHosts(['a', 'b']);
    const cold = await timedRun(lab);
    const warm = await repeat(() => timedRun(lab), 5);
    if (!cold.uploaded || warm.some(({ uploaded }) => uploaded))
      throw new SetupError('The first run, and only it, must upload.');
    return [
      limitRow({ work: 'First run on two hosts, from command to traffic', unit: 's', samples: [cold.seconds] }),
      limitRow({
        work: 'A later run, which uploads nothing',
        unit: 's',
        samples: warm.map(({ seconds }) => seconds),
        under: 2,
      }),
    ];
  } finally {
    lab.close();
  }
}
