import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { projectRoot, scratchFolder } from '../support/cli.ts';
import { labGuest, labHosts, lacksLab, sharedFolder } from './lab.ts';

describe.skipIf(lacksLab())('the lab', () => {
  test("returns a command's status and both streams, as either user", async () => {
    const guest = await labGuest();
    const command = 'id -un; echo "é" >&2; exit 3';
    expect(await guest.run(command)).toEqual({ status: 3, stdout: 'root\n', stderr: 'é\n' });
    expect((await guest.run(command, { unprivileged: true })).stdout).toBe('lab\n');
    expect(await guest.output('ibv_devinfo', { unprivileged: true })).toMatch(/rxe0.*PORT_ACTIVE/s);
  });

  test('kills a command at its deadline', async () => {
    const guest = await labGuest();
    await expect(guest.run('sleep 987; true', { deadlineMs: 1000 })).rejects.toThrow('not finished after 1 s');
    await expect.poll(async () => (await guest.run("pgrep -fx 'sleep 987'")).status, { timeout: 20_000 }).toBe(1);
  });

  test('keeps only what a guest writes to a shared folder', async () => {
    const [guest, cwd] = [await labGuest(), sharedFolder()];
    writeFileSync(join(cwd, 'in'), 'hello');
    await guest.output('mkdir out; cp in out/copy', { cwd, unprivileged: true });
    await guest.output('touch written-in-a-guest');
    expect(readFileSync(join(cwd, 'out', 'copy'), 'utf8')).toBe('hello');
    expect(existsSync(join(projectRoot, 'written-in-a-guest'))).toBe(false);
  });

  test('a guest dies with a killed owner', async () => {
    const script = `import { newSharedFolder, startGuest } from './test/lab/harness/guest.mjs';
      console.log((await startGuest({ name: 'orphan', folder: newSharedFolder(), cpus: 1 })).qemu.pid);`;
    const env = { ...process.env, TMPDIR: scratchFolder() };
    const owner = spawn(process.execPath, ['--input-type=module', '-e', script], { cwd: projectRoot, env });
    const pid = String(await once(owner.stdout, 'data')).trim();
    const state = () => spawnSync('ps', ['-o', 'stat=,comm=', '-p', pid], { encoding: 'utf8' }).stdout;
    await expect.poll(state, { timeout: 20_000 }).toMatch(/^[^Z].*qemu/);
    owner.kill('SIGKILL');
    await expect.poll(state, { timeout: 20_000 }).toMatch(/^$|^Z/);
  });

  test('two hosts take SSH logins, and carry RDMA between them', async () => {
    const { hosts, sshConfig } = await labHosts();
    const [first, second] = hosts;
    await second.setLockedMemory(65_536);
    const login = spawnSync('ssh', ['-F', sshConfig, 'lab2', 'id -un; hostname; ulimit -l'], { encoding: 'utf8' });
    expect(login.stdout, login.stderr).toBe('lab\nlab2\n64\n');

    const pingPong = 'ibv_rc_pingpong -d rxe0 -g 1 -n 3 -e';
    const server = first.guest.output(pingPong);
    await first.guest.output('until ss -ltn | grep -q :18515; do sleep 0.1; done');
    expect(await second.guest.output(`${pingPong} ${first.address}`)).toContain('3 iters');
    await server;
  });
});
