import { describe, expect, it } from 'vitest';
import { openApp, savedFile, screenshots } from '../support/browser.ts';
import { freePort, lacksSshd, sshLab } from '../support/sshd.ts';
import { lacks } from '../support/tools.ts';
import { button, storedHosts, storeList } from './hosts-page.ts';
import { recordsIn, tableRows } from './run-page.ts';

describe.skipIf(lacks('chromium') || lacksSshd())("the Run screen's short form", () => {
  it('shows who will send to whom, runs without a host that is down, and draws a sweep', async () => {
    const lab = sshLab();
    const home = lab.env.VERBSLAB_HOME;
    await lab.addHosts(['gpu01', 'gpu03']);
    lab.configure(`Host gpu02\n HostName 127.0.0.1\n Port ${await freePort()}`);
    const hosts = ['gpu01', 'gpu02', 'gpu03'].map((name) => ({ name, sshConfig: lab.sshConfig, device: 'tcp' }));
    storeList(home, 'lab', hosts);
    const { page } = await openApp('run', { env: lab.env });
    const field = (name: string) => page.getByLabel(name, { exact: true });
    const flows = () => expect.poll(async () => (await tableRows(page, 'Flows')).map((row) => row.join('')));

    await flows().toEqual(['local-0→local-1']);
    await field('Hosts').selectOption('lab');
    await field('Shape').selectOption('ring');
    await flows().toEqual(['gpu01→gpu02', 'gpu02→gpu03', 'gpu03→gpu01']);
    await screenshots(page, 'short-form');

    await field('Test').selectOption('Latency');
    await field('Size').fill('4X');
    await page.getByText("'4X' is not a size").waitFor();
    await page.getByText('its shape is pairs or bisection').waitFor();
    expect(await button(page, 'Deploy and run').getAttribute('aria-disabled')).toBe('true');
    await screenshots(page, 'short-form-mistakes');
    await field('Size').fill('');
    await field('Shape').selectOption('pairs');
    await page.getByText('for want of a partner: gpu03').waitFor();

    await field('Measured time').fill('300 ms');
    await button(page, 'Deploy and run').click();
    await button(page, 'Run without these hosts').waitFor();
    await screenshots(page, 'short-form-failed-login');
    await button(page, 'Run without these hosts').click();
    await page
      .locator('.screen > header')
      .getByText(/^Passed.*gpu02/)
      .waitFor();
    expect(recordsIn(home)).toMatchObject([
      { outcome: 'failed' },
      { name: 'lat write 2', hosts: [{ name: 'gpu01' }, { name: 'gpu03' }], cluster: { windowNs: 3e8 } },
    ]);
    expect(storedHosts(home, 'lab')).toHaveLength(3);

    await button(page, 'New run').click();
    await field('Size').fill('64,1K..4K');
    await page.getByText('over 4 sizes').waitFor();
    await button(page, 'Deploy and run').click();
    await button(page, 'Run without these hosts').click();
    await page
      .locator('.screen > header')
      .getByText(/^Passed.*gpu02/)
      .waitFor();
    expect((await tableRows(page, 'Sizes')).map(([size]) => size)).toEqual(['64 B', '1 KiB', '2 KiB', '4 KiB']);
    await page.getByRole('img', { name: /Latency by message size/ }).waitFor();
    await screenshots(page, 'size-sweep');
    await button(page, 'Export').click();
    const report = await savedFile(page, () => page.getByText('HTML report').click());
    expect(report.name).toMatch(/^sizes-.*\.html$/);

    await page.getByRole('link', { name: 'Results' }).first().click();
    await expect.poll(async () => (await tableRows(page, 'Records')).length).toBe(4);

    await page.getByRole('link', { name: 'Run', exact: true }).click();
    await page.getByRole('radio', { name: /^Quick start/ }).check();
    await field('Hosts').selectOption({ index: 0 });
    await field('Search for the highest load that holds').check();
    await field('Measured time').fill('250 ms');
    await button(page, 'Run on this computer').click();
    await page.getByText('Give one under Thresholds').waitFor();
    await field('Thresholds').fill('p99<=1s');
    await screenshots(page, 'search-form');
    await button(page, 'Run on this computer').click();
    // Which load holds, if any, is up to this machine.
    await page.getByText(/^The thresholds held at|^No load was found/).waitFor({ timeout: 80_000 });
    await page.getByRole('img', { name: 'Latency against load' }).waitFor();
    await screenshots(page, 'search');
    await button(page, 'Export').click();
    expect((await savedFile(page, () => page.getByText('HTML report').click())).name).toMatch(/^search-.*\.html$/);
    await page.getByText('flat-out', { exact: true }).click();
    await page.locator('.screen > header').getByText('flat out').waitFor();
    await page.goBack();
    await page.getByRole('gridcell', { name: '2', exact: true }).click();
    await page.getByRole('tab', { name: 'Overview' }).waitFor();
    await button(page, 'Compare').click();
    await page.getByText('Tick another run to compare with.').waitFor();
    await page.goBack();
    await button(page, 'Run again').click();
    await page.getByText('Judged as before, by p99<=1s').waitFor();
  });
});
