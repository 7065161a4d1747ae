// The whole path of an acceptance over real SSH, on made-up hosts. No data moves there, so integrity is left out.
import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { modelOverSsh } from '../model/over-ssh.ts';
import { cli, cliPath, startCli } from '../support/cli.ts';

const statusesIn = (stdout: string) =>
  JSON.parse(stdout)
    .hosts.map(({ status }) => status)
    .join(' ');

test('from a draft of the spec, through a leader that is killed, to a retest', async () => {
  const faults = [
    { kind: 'slow-port', host: 'gpu02', device: 1, share: 0.4 },
    { kind: 'host-down', host: 'gpu06' },
  ] as const;
  const { lab, target, ...model } = await modelOverSsh({ hosts: 6, rails: 2, gbps: 1, faults: [...faults] });
  const [spec, { env }] = [join(lab.folder, 'spec.textpb'), lab];
  expect(await model.cli('accept', '--write-spec', spec)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('gpu06'),
  });
  expect(readFileSync(spec, 'utf8')).toContain('adapters_per_host: 2');

  const leader = startCli(['accept', spec, '--skip', 'integrity', '--time', '300ms', '--exclude', 'gpu05', ...target], {
    env,
  });
  await expect.poll(() => leader.output.stderr, { timeout: 300_000 }).toContain('fabric: ');
  leader.child.kill('SIGKILL');
  await leader.finished;
  const cutShort = await cli(['show', 'last', '--json'], { env });
  expect(JSON.parse(cutShort.stdout).state).toBe('interrupted');
  expect(statusesIn(cutShort.stdout)).not.toContain('pass');

  const resumed = await cli(['resume', 'last', '--json'], { env });
  expect([resumed.status, statusesIn(resumed.stdout)]).toEqual([3, 'pass fail pass pass untested untested']);
  const [{ command }] = JSON.parse(resumed.stdout).findings.filter(({ status }) => status === 'fail');
  const inShell = `${command.replace('verbslab', `${process.execPath} ${cliPath}`)} >&2; echo $?`;
  expect(execSync(inShell, { env: { ...process.env, ...env }, encoding: 'utf8', stdio: 'pipe' })).toBe('3\n');

  const retest = await cli(['accept', '--retest', 'last', '--json'], { env });
  expect([retest.status, statusesIn(retest.stdout)]).toEqual([3, 'pass fail pass pass pass untested']);
  expect(JSON.parse(retest.stdout).hosts[1].adapters[1].history).toMatchObject([{ status: 'fail' }]);
});
