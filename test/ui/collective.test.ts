import { describe, expect, it } from 'vitest';
import { readConfig } from '../../src-main/experiment/read-config.ts';
import { openApp, savedFile, screenshots } from '../support/browser.ts';
import { cli, scratchFolder } from '../support/cli.ts';
import { lacks } from '../support/tools.ts';
import { config, openExperiment, poll } from './experiment-page.ts';
import { button } from './hosts-page.ts';
import { tableRows } from './run-page.ts';

describe.skipIf(lacks('chromium'))('collectives in the app', () => {
  it('runs one from the short form, and shows the rails of one that ran from a config', async () => {
    const env = { VERBSLAB_HOME: scratchFolder() };
    const ran = await cli('run examples/all-reduce.textpb --local --followers 3 --time 200ms'.split(' '), { env });
    expect(ran.status, ran.stderr).toBe(0);
    const { page } = await openApp('run', { env });
    const field = (name: string) => page.getByLabel(name, { exact: true });
    await field('Test').selectOption('Ring all-reduce');
    await field('Size').fill('64K,1M');
    await field('Measured time').fill('200 ms');
    await page.getByText('over 2 sizes').waitFor();
    expect(await field('Shape').count()).toBe(0);
    await button(page, 'Run on this computer').click();
    await page.getByText('no arithmetic is done').waitFor();
    await poll(async () => (await tableRows(page, 'Sizes')).flat().join(' ')).toMatch(/64 KiB.*b\/s.*1 MiB.*b\/s/);
    await screenshots(page, 'collective-sizes');
    await page.getByRole('row', { name: /^1 MiB/ }).click();
    await page.getByText('Bus bandwidth', { exact: true }).waitFor();
    await page.getByRole('tab', { name: 'Config' }).click();
    await page.getByText(/size_bytes/).waitFor();
    await button(page, 'Export').click();
    expect((await savedFile(page, () => page.getByText('HTML report').click())).name).toMatch(/\.html$/);

    await page.getByRole('link', { name: 'Results' }).first().click();
    await page.getByText('all-reduce', { exact: true }).click();
    await page.getByText('Bus bandwidth', { exact: true }).waitFor();
    expect((await tableRows(page, 'Rails')).map(([, ranks]) => ranks)).toEqual(['3']);
    await screenshots(page, 'collective-run');
  });

  it('the form switches to a collective and back, with a config that can run each time', async () => {
    const { page, field, write, text } = await openExperiment();
    await write(config);
    for (const [kind, written] of [
      ['collective_traffic', /COLLECTIVE_ALL_REDUCE/],
      ['shaped_traffic', /RDMA_OP_WRITE/],
    ] as const) {
      await field('Kind of traffic').selectOption(kind);
      await poll(text).toMatch(written);
      expect(readConfig(text()).diagnostics).toEqual([]);
      await screenshots(page, `experiment-${kind}`);
    }
  });
});
