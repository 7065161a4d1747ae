import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readJournal } from '../../src-main/results/journal.ts';
import { bareTools } from '../integration/hosts/running.ts';
import { openApp, savedFile, screenshots } from '../support/browser.ts';
import { projectRoot } from '../support/cli.ts';
import { freePort, lacksSshd, makeKey, PASSWORD, processesWith, sshLab } from '../support/sshd.ts';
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

  it("puts ssh's questions and a proxy's words in dialogs, and asks for a passphrase once", async () => {
    const lab = sshLab();
    const [key, signedIn] = [join(lab.folder, 'locked'), join(lab.folder, 'signed-in')];
    const [gate] = await Promise.all([
      lab.addHost('gate', { sshd: ['AllowTcpForwarding yes'] }),
      lab.addHost('gpu01', {
        keys: [makeKey(key, { passphrase: PASSPHRASE })],
        sshd: ['PasswordAuthentication yes', 'AuthenticationMethods publickey,password'],
      }),
    ]);
    const wait = `echo Sign in at https://sso.example/device with the code XK7 >&2; until [ -e ${signedIn} ]; do sleep 0.2; done`;
    const proxy = `sh -c '${wait}; exec ssh -F ${lab.sshConfig} -W %h:%p gate'`;
    lab.configure(`Host gpu01\n IdentityFile ${key}\n ProxyCommand ${proxy}`);
    storeList(lab.env.VERBSLAB_HOME, 'lab', [{ name: 'gpu01', sshConfig: lab.sshConfig }]);
    const { page } = await openApp('hosts', { env: lab.env });
    await button(page, 'Deployment…').click();
    await page.getByLabel('SSH client').selectOption('system');
    await page.getByLabel('Grace').fill('soon');
    await button(page, 'Save').click();
    await page.getByRole('alert').getByText('from 2s to 24h').waitFor();
    await screenshots(page, 'hosts-deployment');
    await page.getByLabel('Grace').fill('5 min');
    await button(page, 'Save').click();
    await page.getByRole('dialog').waitFor({ state: 'hidden' });
    await button(page, 'Deployment…').click();
    expect(await page.getByLabel('Grace').inputValue()).toBe('5 min');
    expect(await page.getByLabel('SSH client').inputValue()).toBe('system');
    await button(page, 'Save').click();
    const clean = async () => {
      await button(page, 'Clean hosts…').click();
      await button(page, 'Clean').click();
    };
    const answer = async (question: RegExp, text: string) => {
      await page.getByLabel(question).fill(text);
      await page.keyboard.press('Enter');
    };

    await clean();
    await page.getByRole('dialog', { name: 'Waiting for a login' }).getByText('the code XK7').waitFor();
    await screenshots(page, 'hosts-sign-in');
    writeFileSync(signedIn, '');
    await answer(/^Passphrase for/, PASSPHRASE);
    expect(processesWith(`ControlMaster=yes`).filter((pid) => processesWith(lab.sshConfig).includes(pid))).toHaveLength(
      1,
    );
    await answer(/^Password for/, 'mistyped');
    await page.getByLabel(/^gpu01 refused that password/).waitFor();
    await screenshots(page, 'hosts-password-again');
    await answer(/^gpu01 refused that password/, PASSWORD);
    await page.getByText("Nothing of VerbsLab's is left on 1 of 1 host").waitFor();

    await clean();
    await answer(/^Password for/, PASSWORD);
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await page.getByText("Nothing of VerbsLab's is left on 1 of 1 host").waitFor();
    expect(gate.logged('Accepted publickey')).toBe(3);
  });

  it('imports hosts, deploys to them, runs, stops, exports the report and cleans them', async () => {
    const lab = sshLab();
    const hosts = await lab.addHosts(['gpu01', 'gpu02']);
    const { page } = await openApp('hosts', { env: lab.env });
    await pasteList(page, 'pair', `gpu[01-02] ssh-config=${lab.sshConfig}`);
    await button(page, 'Run on these…').click();
    await page.getByLabel('Measured time').fill('10 min');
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

  it('runs a campaign on hosts without Node, with the Deployment settings, and prunes it', async () => {
    const lab = sshLab();
    const home = lab.env.VERBSLAB_HOME;
    const hosts = await lab.addHosts(['gpu01', 'gpu02'], { path: bareTools() });
    storeList(
      home,
      'pair',
      hosts.map(({ name }) => ({ name, sshConfig: lab.sshConfig, device: 'tcp' })),
    );
    const [node, knownHosts] = [join(lab.folder, 'node'), join(lab.folder, 'other_hosts')];
    writeFileSync(node, `#!/bin/sh\nexec ${process.execPath} "$@"\n`);
    const { page } = await openApp('hosts', { env: lab.env });
    await button(page, 'Deployment…').click();
    await page.getByLabel('Folder on the hosts').fill('~/else where');
    await page.getByLabel('Known hosts file').fill(knownHosts);
    await page.getByLabel('Node runtime').fill(`${node}.gone`);
    await button(page, 'Save').click();
    await page.getByRole('alert').getByText('There is no file').waitFor();
    await page.getByLabel('Node runtime').fill(node);
    await button(page, 'Save').click();

    await page.getByRole('link', { name: 'Campaigns' }).click();
    await button(page, 'New campaign').click();
    await page.getByRole('textbox', { name: 'Campaign text' }).fill(`
      base_file: ${JSON.stringify(join(projectRoot, 'examples', 'quickstart.textpb'))}
      configurations { name: "sound" }
      configurations { name: "broken" before { args: ["sh", "-c", "exit 7"] } }`);
    await page.getByRole('combobox', { name: 'Hosts' }).selectOption('pair');
    await page.getByLabel('Measured time').fill('200 ms');
    await page.getByRole('tab', { name: /^Commands and files ?1$/ }).waitFor();
    await button(page, 'Add to the queue').click();
    await button(page, 'Allow and queue').click();
    await button(page, 'Trust and connect').click();
    await page.getByRole('alert').getByText('1 point failed').waitFor({ timeout: 60_000 });
    await button(page, 'Cancel').waitFor({ state: 'detached' });
    expect(readFileSync(knownHosts, 'utf8')).toContain(hosts[0].knownAs);
    for (const host of hosts) expect(readdirSync(host.home)).toEqual(['else where']);

    const runs = readdirSync(join(home, 'runs'))
      .filter((name) => !name.startsWith('.'))
      .map((id) => join(home, 'runs', id));
    const records = runs.map((folder) => JSON.parse(readFileSync(join(folder, 'run.json'), 'utf8')));
    expect(new Set(records.map(({ outcome, problems }) => problems[0]?.kind ?? outcome))).toEqual(
      new Set(['passed', 'command']),
    );
    const journal = (await Promise.all(runs.map(readJournal))).flat();
    const deployed = journal.find(
      (entry) => entry.kind === 'phase' && entry.phase === 'deploy' && entry.state === 'finished',
    );
    expect(deployed).toMatchObject({
      sentBytes: expect.toSatisfy((bytes) => bytes > 200_000),
      waitedMs: expect.toSatisfy((ms) => ms > 0),
    });

    expect(journal).toContainEqual(
      expect.objectContaining({ phase: 'quorum', waitedMs: expect.toSatisfy((ms) => ms > 0) }),
    );

    await page.getByRole('link', { name: 'Results' }).click();
    await button(page, 'Prune…').click();
    await page.getByLabel('Remove runs that started before').fill('2999-01-01');
    await page.getByText("It keeps 2 records: a campaign's runs go only with the campaign.").waitFor();
    expect(await button(page, 'Remove').isDisabled()).toBe(true);
    await page.getByLabel('Also campaigns').check();
    await page.getByText('This removes 1 campaign and 2 runs for good.').waitFor();
    expect(runs.filter(existsSync)).toHaveLength(2);
    await button(page, 'Remove').click();
    await page.getByText('No runs yet').waitFor();
    expect(runs.filter(existsSync)).toEqual([]);
  });
});
