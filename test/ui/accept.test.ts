import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { modelOverSsh } from '../model/over-ssh.ts';
import { openApp, savedFile, screenshots } from '../support/browser.ts';
import { madeUpAcceptance, storeAcceptance } from '../support/made-up-acceptance.ts';
import { lacksSshd } from '../support/sshd.ts';
import { lacks } from '../support/tools.ts';
import { button, storeList } from './hosts-page.ts';

const SLOW = { timeout: 90_000 };

describe.skipIf(lacks('chromium') || lacksSshd())('the Accept screen', { timeout: 240_000 }, () => {
  it('drafts a spec, accepts hosts, shows the evidence, retests and exports', async () => {
    const { lab, hardware } = await modelOverSsh({
      hosts: 3,
      rails: 2,
      gbps: 1,
      faults: [{ kind: 'pcie-link', host: 'gpu02', device: 1, link: [32, 8] }],
    });
    const home = lab.env.VERBSLAB_HOME;
    storeList(
      home,
      'delivery',
      hardware.hosts.map(({ name }) => ({ name, sshConfig: lab.sshConfig })),
    );
    const { page } = await openApp('accept', { env: lab.env });
    await expect.poll(() => page.getByLabel('Hosts', { exact: true }).inputValue(), SLOW).toBe('delivery');

    const spec = page.getByLabel("The spec's text");
    await spec.fill('mtu: 4096\nlatency: 4');
    await page.getByRole('alert').getByText('Line 2: latency needs a time').waitFor();
    await spec.fill('');
    await button(page, 'Draft from the hosts').click();
    await expect.poll(() => spec.inputValue(), SLOW).toContain('Gen5 x16 on 5, Gen5 x8 on 1.\npcie: "Gen5 x16"');
    for (const name of ['Bandwidth', 'Latency', 'GPU', 'Integrity', 'Fabric', 'Collective'])
      await page.getByRole('checkbox', { name }).uncheck();
    await page.getByLabel('Length of the burn-in').fill('8');
    await button(page, 'Start the acceptance').click();
    await page.getByText('The burn-in needs a time').waitFor();
    await page.getByLabel('Length of the burn-in').fill('');
    await screenshots(page, 'accept-set-up');

    await button(page, 'Start the acceptance').click();
    await page.getByRole('heading', { name: 'Not accepted' }).waitFor(SLOW);
    await button(page, 'gpu01 mlx5_1: pass').waitFor();
    expect(await page.getByRole('region', { name: 'Summary' }).innerText()).toMatch(/Bandwidth, Latency.*left out/);
    await button(page, 'gpu02 mlx5_1: fail').click();
    const evidence = page.getByRole('region', { name: 'gpu02 mlx5_1' });
    await evidence.getByText('PCIe link Gen5 x16 (the spec)').waitFor();
    await screenshots(page, 'accept-evidence');

    const first = page.url();
    await button(page, 'Retest').click();
    await page.waitForURL((url) => !first.startsWith(url.href));
    await button(page, 'Retest').waitFor(SLOW);
    await button(page, 'gpu02 mlx5_1: fail').click();
    await evidence.getByRole('heading', { name: 'Earlier tests' }).waitFor();
    await button(page, 'Export').click();
    const sheet = await savedFile(page, () => page.getByRole('menuitem', { name: 'HTML sheet' }).click());
    expect(readFileSync(sheet.path, 'utf8')).toMatch(/Signatures.*<h2>gpu02: .*Earlier tests/s);

    // A burn-in holds it open, so that the grid is seen while it fills in.
    await button(page, 'New acceptance').click();
    await page.getByLabel('Length of the burn-in').fill('1h');
    await button(page, 'Start the acceptance').click();
    await button(page, 'gpu01 mlx5_0: not yet tested').getByText('2/3').waitFor(SLOW);
    await button(page, 'gpu02 mlx5_1: fail').waitFor();
    await button(page, 'Stop').click();
    await button(page, 'Resume').waitFor(SLOW);

    // One of 512 hosts opens from Results, and fills in while another process runs it.
    const { acceptance, fail, lose } = madeUpAcceptance(512, 8);
    const store = (state) => storeAcceptance(home, { ...acceptance, state, leader: { hostname: 'other', pid: 1 } });
    lose(5);
    store('running');
    await page.getByRole('link', { name: 'Results' }).click();
    await page.getByRole('gridcell', { name: 'Running' }).click();
    await button(page, 'gpu001 mlx5_0: pass').waitFor();
    expect(await page.locator('.accept-cell').count()).toBeLessThan(500);
    await page.getByRole('checkbox', { name: 'Not passed' }).check();
    fail(400, 3);
    store('finished');
    await button(page, 'gpu401 mlx5_3: fail').waitFor();
    await page.getByLabel('Check', { exact: true }).selectOption('bandwidth');
    expect(await button(page, 'gpu401 mlx5_3: fail').innerText()).toBe('✕201');
    await page.getByRole('gridcell', { name: 'gpu006', exact: true }).click();
    await page.getByRole('region', { name: 'gpu006' }).getByText('The connection was refused.').waitFor();
  });
});
