// The built leader, told that it runs on macOS, with an addon that is only for its hosts.
import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { asOnMacOs } from '../../support/as-on-macos.ts';
import { cli } from '../../support/cli.ts';
import { lacksSshd, sshLab } from '../../support/sshd.ts';
import { copyOfInstall, run } from '../hosts/running.ts';

test.skipIf(lacksSshd())('leads Linux hosts over SSH, and loads no addon itself', async () => {
  const [lab, install] = [sshLab(), copyOfInstall()];
  const prebuilt = join(install, 'dist', 'agent', 'prebuilt', `linux-${process.arch}`);
  mkdirSync(prebuilt, { recursive: true });
  renameSync(join(install, 'dist', 'agent', 'verbslab.node'), join(prebuilt, 'verbslab.node'));
  await lab.addHost('a', { env: { CXX: 'no-compiler' } });
  const { status, stderr, record } = await run(lab, 'a followers=2', { install, env: asOnMacOs() });
  expect(status, stderr).toBe(0);
  expect(record.cluster.operations).toBeGreaterThan(0);
});

test.each([
  'run examples/quickstart.textpb --local',
  'run examples/quickstart.textpb --slurm',
  'sweep examples/campaigns/tuning.textpb --local',
  'follower',
])('`%s` says that it needs Linux', async (line) => {
  expect(await cli(line.split(' '), { env: asOnMacOs() })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/needs Linux, and this computer runs macOS.*--hosts/s),
  });
});
