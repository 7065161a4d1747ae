import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { chooseFile, openApp, savedFile, screenshots } from '../support/browser.ts';
import { scratchFolder } from '../support/cli.ts';
import { lacks } from '../support/tools.ts';
import { GENTLE, homeWithGentleTraffic, outcomeShown, startExample, trafficShown } from './run-page.ts';

describe.skipIf(lacks('chromium'))('probes in the app', () => {
  it('are added and removed while a run goes on, and kept with its results', { timeout: 240_000 }, async () => {
    const { page } = await openApp('run', homeWithGentleTraffic());
    const chart = (name: string) => page.getByRole('img', { name, exact: true });
    const listed = (name: string) => page.getByRole('listitem', { name, exact: true });
    const dialog = page.getByRole('dialog');
    await startExample(page, GENTLE, { time: '600' });
    await trafficShown(page);
    await page.getByText(/^Probes/).click();
    await chart('cpu').waitFor();
    await listed('temperature').getByText('absent').waitFor();

    await page.getByRole('button', { name: 'Add a probe' }).click();
    await dialog.getByLabel('Metric').fill('net.tx_packets');
    await dialog.getByLabel('Period', { exact: true }).fill('0.2');
    await dialog.getByLabel('Hosts', { exact: true }).fill('gpu07');
    await dialog.getByRole('button', { name: 'Add', exact: true }).click();
    await dialog.getByText("not in this run: 'gpu07'").waitFor();
    await screenshots(page, 'probes-add');
    await page.reload();
    await page.getByText(/^Probes/).click();
    await page.getByRole('button', { name: 'Add a probe' }).click();
    expect(await dialog.getByLabel('Metric').inputValue()).toBe('net.tx_packets');
    await dialog.getByLabel('Hosts', { exact: true }).fill('0-1');
    await dialog.getByRole('button', { name: 'Add', exact: true }).click();
    await chart('net.tx_packets').waitFor();
    await page.getByRole('button', { name: 'Remove net.tx_packets' }).click();
    await listed('net.tx_packets').getByText('removed').waitFor();

    const file = join(scratchFolder(), 'more.textpb');
    writeFileSync(file, 'probes { name: "free" metric: "memory.available" trigger { on_produced: "cpu" } }');
    await page.getByRole('button', { name: 'Add a probe' }).click();
    expect(await dialog.getByLabel('Metric').inputValue()).toBe('');
    await chooseFile(page, file, () => dialog.getByRole('button', { name: 'From a file' }).click());
    await chart('free').waitFor();
    await screenshots(page, 'probes-live');

    await page.getByRole('button', { name: 'Stop', exact: true }).click();
    await outcomeShown(page, 'Interrupted');
    await page.getByRole('button', { name: 'Open results' }).click();
    await page.getByRole('region', { name: /^Error counters/ }).waitFor();
    await page.getByRole('tab', { name: 'Probes' }).click();
    await chart('net.tx_packets').waitFor();
    await listed('net.tx_packets').getByText('removed').waitFor();
    expect(await page.getByRole('button', { name: /^Add a probe|^Remove/ }).count()).toBe(0);
    await screenshots(page, 'probes-stored');

    const exported = async (choice: string) => {
      await page.getByRole('button', { name: 'Export' }).click();
      return readFileSync((await savedFile(page, () => page.getByText(choice).first().click())).path, 'utf8');
    };
    const { probes, errorCounters } = JSON.parse(await exported('JSON: probes'));
    const [packets, free] = probes.slice(-2);
    expect(packets.values[0].timeNs).toBeGreaterThan(packets.fromNs);
    expect(packets.values.at(-1).timeNs).toBeLessThan(free.values.at(-1).timeNs);
    expect(errorCounters).toMatchObject([{ complete: true }]);
    expect(await exported('HTML')).toMatch(/Error counters.*Probe net\.tx_packets.*temperature[^<]*: absent/s);
  });
});
