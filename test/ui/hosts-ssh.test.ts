import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openApp, savedFile, screenshots } from '../support/browser.ts';
import { freePort, lacksSshd, makeKey, PASSWORD, sshLab } from '../support/sshd.ts';
import { lacks } from '../support/tools.ts';
import { button, pasteList, stateOf, storeList } from './hosts-page.ts';

const PASSPHRASE = 'speak friend';

describe.skipIf(lacks('chromium') || lacksSshd())('the app on SSH hosts', () => {
  it('asks once for new host keys, then for secrets, and shows how each host is', async () => {
    const lab = sshLab();
    const lockedKey = join(lab.folder, 'locked');
    const hosts = await Promise.all([
      lab.addHost('gpu01', { known: false }),
      lab.addHost('gpu02', { known: false, keys: [], sshd: ['PasswordAuthentication yes'] }),
      lab.addHost('gpu03', { known: false, keys: [makeKey(lockedKey, { passphrase: PASSPHRASE })] }),
    ]);
    lab.configure(`Host gpu03\n IdentityFile ${lockedKey}\nHost gpu04\n HostName 127.0.0.1\n Port ${await freePort()}`);
    const listed = ['gpu01', 'gpu02', 'gpu03', 'gpu04'].map((name) => ({
      name,
      sshConfig: lab.sshConfig,
      device: 'tcp',
    }));
    storeList(lab.env.VERBSLAB_HOME, 'lab', listed);
    const { page, server } = await openApp('hosts', { env: lab.env, expectedErrors: /WebSocket/ });

    await button(page, 'Check hosts').click();
    const keys = page.getByRole('dialog', { name: 'Trust 3 new host keys?' });
    await keys.getByRole('button', { name: 'Cancel' }).click();
    await stateOf(page, 'gpu01').getByText('its host key is unknown').waitFor();
    expect(readFileSync(lab.knownHosts, 'utf8')).toBe('');

    await button(page, 'Check hosts').click();
    await keys.waitFor();
    await page.reload();
    for (const { hostKeys } of hosts) {
      const [, fingerprint = '?'] = execFileSync('ssh-keygen', ['-lf', '-'], {
        input: hostKeys[0],
        encoding: 'utf8',
      }).split(' ');
      await keys.getByText(fingerprint).waitFor();
    }
    await screenshots(page, 'hosts-keys');
    await button(page, 'Trust and connect').click();
    const unanswered = new Map([
      ['Password', PASSWORD],
      ['Passphrase', PASSPHRASE],
    ]);
    while (unanswered.size > 0) {
      const field = page.getByLabel(new RegExp(`^(${[...unanswered.keys()].join('|')}) for`));
      const kind = await field.evaluate(
        (input: HTMLInputElement) => input.labels?.[0]?.textContent.split(' ')[0] ?? '',
      );
      await page.keyboard.type(unanswered.get(kind) ?? '');
      expect(await page.content()).not.toContain(unanswered.get(kind));
      await screenshots(page, `hosts-${kind}`);
      await page.keyboard.press('Enter');
      unanswered.delete(kind);
    }

    await page.getByText('1 problem would stop a run.').waitFor();
    for (const { name } of hosts)
      await stateOf(page, name)
        .getByText(/^Ready|warnings?$/)
        .first()
        .waitFor();
    await screenshots(page, 'hosts-diagnosis');
    await stateOf(page, 'gpu04').getByText('Failed').click();
    await page.getByRole('region', { name: 'Diagnosis of gpu04' }).getByText('refused').waitFor();
    await stateOf(page, 'gpu02').click();
    await page.getByRole('region', { name: 'A run would use' }).getByText('tcp (not RDMA)').waitFor();
    await screenshots(page, 'hosts-one');
    expect(hosts.flatMap((host) => host.agents())).toEqual([]);

    await button(page, 'Check hosts').click();
    await page.getByRole('dialog').waitFor();
    const { stdout, stderr } = await server.stop();
    await page.close();
    const kept = execFileSync('find', [lab.env.VERBSLAB_HOME, '-type', 'f', '-exec', 'cat', '{}', '+'], {
      encoding: 'utf8',
    });
    expect(kept + stdout + stderr).not.toMatch(new RegExp(`${PASSWORD}|${PASSPHRASE}`));
  });

  it('imports hosts, deploys to them, runs, stops, exports the report and cleans them', async () => {
    const lab = sshLab();
    const hosts = await lab.addHosts(['gpu01', 'gpu02']);
    const { page } = await openApp('hosts', { env: lab.env });
    await pasteList(page, 'pair', `gpu[01-02] ssh-config=${lab.sshConfig}`);
    await button(page, 'Run on these…').click();
    await page.getByLabel('Time').fill('10 min');
    expect(await page.getByRole('combobox', { name: 'Hosts' }).inputValue()).toBe('pair');
    await page.getByRole('combobox', { name: 'Device' }).selectOption('tcp');
    await screenshots(page, 'hosts-run-set-up');
    await button(page, 'Deploy and run').click();
    await page.getByText('last second').first().waitFor();
    expect(hosts.map((host) => host.agents().length > 0)).toEqual([true, true]);
    await button(page, 'Stop').click();
    await button(page, 'Open results').click();
    await button(page, 'Export').click();
    const report = await savedFile(page, () => page.getByText('HTML report').click());
    expect(report.name).toMatch(/\.html$/);
    expect(readFileSync(report.path, 'utf8')).toMatch(/Interrupted.*tcp: not RDMA.*b\/s.*2 on gpu01, gpu02/s);
    await expect.poll(() => hosts.flatMap((host) => host.agents())).toEqual([]);
    expect(hosts.map(({ root }) => existsSync(root))).toEqual([true, true]);

    await page.getByRole('link', { name: 'Hosts', exact: true }).click();
    await button(page, 'Clean hosts…').click();
    await button(page, 'Clean').click();
    await page.getByText("Nothing of VerbsLab's is left on 2 of 2 hosts.").waitFor();
    await screenshots(page, 'hosts-clean');
    expect(hosts.map(({ root }) => existsSync(root))).toEqual([false, false]);
  });
});
