import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { planted } from '../model/fabric-table.ts';
import { storeFluidCheck } from '../model/fluid-check.ts';
import { openApp, openPage, savedFile, screenshots } from '../support/browser.ts';
import { projectRoot, scratchFolder, startCli } from '../support/cli.ts';
import { lacksSshd, sshLab } from '../support/sshd.ts';
import { lacks } from '../support/tools.ts';
import { button, storeList } from './hosts-page.ts';

const sample = join(projectRoot, 'test', 'fixtures', 'fabric-checks', 'version-1.json');

describe.skipIf(lacks('chromium') || lacksSshd())('the Fabric screen', { timeout: 120_000 }, () => {
  it('fills in the heat map while a check runs, and keeps it when stopped', async () => {
    const lab = sshLab();
    const hosts = await lab.addHosts(['gpu01', 'gpu02', 'gpu03', 'gpu04']);
    const listed = hosts.map(({ name }) => ({ name, sshConfig: lab.sshConfig, device: 'tcp' }));
    storeList(lab.env.VERBSLAB_HOME, 'rack 1', listed);
    const { page } = await openApp('fabric', { env: lab.env });
    await page.getByText('Which host or link is the slow one?').waitFor();
    await expect.poll(() => page.getByLabel('Hosts', { exact: true }).inputValue(), { timeout: 20_000 }).toBe('rack 1');
    await screenshots(page, 'fabric-empty');

    await page.getByLabel('Time each way').selectOption('1');
    await button(page, 'Check the fabric').click();
    const figures = page.locator('.heat-map [data-shade]');
    await figures.nth(1).waitFor({ timeout: 60_000 });
    expect(await figures.count()).toBeLessThan(12);
    await page.getByRole('heading', { name: /^Round \d+ of 15: / }).waitFor();
    await page.reload();
    await figures.nth(3).waitFor();
    await screenshots(page, 'fabric-live');

    await button(page, 'Stop').click();
    await page.getByRole('heading', { name: 'No suspect, but the check did not finish.' }).waitFor();
    await page.getByRole('link', { name: /rack 1.*Interrupted/ }).waitFor();
    expect(await figures.count()).toBeGreaterThanOrEqual(4);

    await page.getByLabel('Hosts', { exact: true }).selectOption('');
    await page.getByLabel('Time each way').selectOption('0.2');
    await button(page, 'Check the fabric').click();
    await page
      .getByRole('link', { name: /This computer.*(Healthy|Suspects found|Inconclusive)/ })
      .waitFor({ timeout: 60_000 });
    await expect.poll(() => figures.count()).toBe(2);
  });

  it('follows a check that another process runs', async () => {
    const env = { VERBSLAB_HOME: scratchFolder() };
    const { page } = await openApp('fabric', { env });
    await page.getByText('Which host or link is the slow one?').waitFor();
    const { child, finished } = startCli(['fabric', '--local', '--time', '60s'], { env });
    await page
      .getByRole('heading', { name: 'Round 1 of 4: bandwidth between neighbours' })
      .waitFor({ timeout: 60_000 });
    child.kill('SIGINT');
    await finished;
    await page.getByRole('heading', { name: 'The check was interrupted.' }).waitFor();
    await page.getByRole('link', { name: /This computer.*Interrupted/ }).waitFor();
  });

  it('draws ports and groups for many hosts, and fetches the paths of a port on a click', async () => {
    const { model, expected } = planted('4 × 8 at 2:1', 'three at once', 3);
    const home = scratchFolder();
    await storeFluidCheck(model, home);
    const { page } = await openApp('fabric', { env: { VERBSLAB_HOME: home } });
    await page.getByRole('heading', { name: '3 suspects found.' }).waitFor();
    await page.getByRole('img', { name: /^% of line rate under load/ }).waitFor();
    const alias = String(expected.find((words) => words.startsWith('slow'))?.split(' ')[2]);
    const rings = page.getByRole('region', { name: 'Ports', exact: true }).locator('.marked');
    expect(await rings.count()).toBe(3);
    const { x, y, width, height } = (await rings.first().boundingBox()) as DOMRect;
    await page.mouse.click(x + width / 2, y + height / 2);
    await page
      .getByRole('region', { name: `Paths of ${alias}` })
      .getByText('works')
      .first()
      .waitFor();
    await screenshots(page, 'fabric-ports');
    await button(page, 'Close').click();
    await page.getByRole('region', { name: `Paths of ${alias}` }).waitFor({ state: 'detached' });
  });

  it('shows a past check with its verdict and evidence, and exports it', async () => {
    const home = scratchFolder();
    const { id } = JSON.parse(readFileSync(sample, 'utf8'));
    cpSync(sample, join(home, 'fabric', id, 'fabric.json'));
    const { page } = await openApp('fabric', { env: { VERBSLAB_HOME: home } });
    await page.getByRole('heading', { name: '3 suspects found.' }).waitFor();
    const suspects = await page.getByRole('region', { name: 'Suspects' }).innerText();
    expect(suspects).toMatch(/n3 is slow at sending\.\s+In the rounds.*\s+Retested alone/);
    expect(new Set(await page.locator('.heat-map .accused').allTextContents())).toEqual(new Set(['n3', 'n5']));
    await screenshots(page, 'fabric-suspects');
    await page.locator('.heat-map [data-shade=broken]').first().hover();
    await page.getByText('n2 to n7: nothing gets through').waitFor();
    await page.getByText('Latency', { exact: true }).click();
    await page.getByRole('img', { name: /^Half a round trip/ }).waitFor();

    const saved = async (name: string) => {
      await button(page, 'Export').click();
      return savedFile(page, () => page.getByRole('menuitem', { name }).click());
    };
    expect(JSON.parse(readFileSync((await saved('JSON: results')).path, 'utf8'))).toMatchObject(
      JSON.parse(readFileSync(sample, 'utf8')),
    );
    expect(readFileSync((await saved('CSV')).path, 'utf8')).toContain('0,n2,n7,tcp,tcp,dead');
    const report = await saved('HTML');
    expect(report.name).toBe(`fabric-${id}.html`);
    cpSync(report.path, join(home, report.name));
    const opened = await openPage(`file://${join(home, report.name)}`);
    await opened.getByRole('heading', { name: 'n5 is slow at receiving.' }).waitFor();
    expect(await opened.getByRole('img').count()).toBeGreaterThanOrEqual(2);
    await screenshots(opened, 'fabric-report');
  });
});
