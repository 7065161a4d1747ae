import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { formatGbps } from '../../src-shared/common/units.ts';
import { chooseFile, openApp, savedFile, screenshots } from '../support/browser.ts';
import { cli, projectRoot, recordFolders, scratchFolder } from '../support/cli.ts';
import { lacks } from '../support/tools.ts';
import { outcomeShown, recordsIn, stat, tableRows } from './run-page.ts';

const SLOW = { timeout: 120_000 };
const POLL = { timeout: 30_000 };

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const tab = (page: Page, name: string) => page.getByRole('tab', { name }).click();
const toList = (page: Page) => page.getByRole('navigation').getByRole('link', { name: 'Campaigns' }).click();
const queued = (page: Page, name: string) => page.getByRole('listitem', { name, exact: true });
const order = (page: Page) => page.locator('.queue li').evaluateAll((rows) => rows.map((row) => row.ariaLabel));

/** Its first configuration passes, and its second fails. Each trial adds a line to `log`. */
const commandCampaign = (name: string, log: string) => `name: "${name}"
configurations { name: "sound" timed_command { args: ["sh", "-c", "echo ${name} >> ${log}"] } }
configurations { name: "broken" timed_command { args: ["sh", "-c", "exit 7"] } }`;

describe.skipIf(lacks('chromium'))('campaigns in the app', () => {
  test('an example, opened without its folder, runs to a plot, a verdict and a CSV', { timeout: 240_000 }, async () => {
    const { page, server } = await openApp('campaigns/new');
    await expect.poll(() => stat(page, 'Points').textContent(), POLL).toBe('18');
    await screenshots(page, 'campaign-new');

    const file = join(scratchFolder(), 'sizes.textpb');
    const example = readFileSync(join(projectRoot, 'examples/campaigns/message-sizes.textpb'), 'utf8');
    writeFileSync(file, example.replace('examples/', '../').replace(/\[.*\]/, '["1"]  # in bytes'));
    await chooseFile(page, file, () => button(page, 'Open a file').click());
    await page.getByText('has no folder to find other files from').waitFor();
    expect(await page.getByRole('list', { name: 'Problems' }).textContent()).toMatch(/6:\d+There is no file/);
    expect(await button(page, 'Add to the queue').isDisabled()).toBe(true);
    await screenshots(page, 'campaign-missing');

    const base = join(scratchFolder(), 'base.textpb');
    const config = readFileSync(join(projectRoot, 'examples/bandwidth.textpb'), 'utf8');
    writeFileSync(base, config.replace('nanos: 250000000', 'nanos: 50000000'));
    await chooseFile(page, base, () => button(page, 'Choose the config…').click());
    await page.getByRole('list', { name: 'Problems' }).waitFor({ state: 'detached' });

    const field = (label: string) => page.getByLabel(label, { exact: true });
    const text = () => JSON.parse(readFileSync(join(server.home, 'campaign-draft.json'), 'utf8')).text;
    const before = text();
    await field('Base experiment').selectOption('Written in the text');
    await expect.poll(text, POLL).toMatch(/^base {\n {2}# /m);
    await field('Base experiment').selectOption('A file');
    await field('Varies').first().selectOption('Batch size');
    await expect.poll(text, POLL).toContain('batch_size');
    await field('Varies').first().selectOption('Operation');
    await expect.poll(text, POLL).toBe(before);
    await field('Values').fill('256, 4 KiB, 64 KB');
    await field('Trials of each').fill('2');
    await button(page, 'Add threshold').click();
    await field('threshold 1: Rule').fill('throughput >= 900 Gb/s');
    await field('Measured time').fill('300 ms');
    await expect.poll(text, POLL).toMatch(/trials: 2[^]*\["256", "4096", "65536"\] {2}# in bytes[^]*900 Gb/);
    await field('Go on until the thresholds in % are conclusive').check();
    await field('Time at most').fill('1 h');
    await field('Time at most').press('Enter');
    await expect.poll(text, POLL).toContain('max_time { seconds: 3600 }');
    await page.reload();
    await button(page, 'Undo').dblclick();
    await expect.poll(text, POLL).not.toContain('until_conclusive');
    await expect.poll(() => stat(page, 'Points').textContent(), POLL).toBe('12');
    await screenshots(page, 'campaign-form');
    expect((await tableRows(page, 'Expansion')).map((row) => row.slice(1, 3).join(' '))).toEqual(
      ['write', 'read'].flatMap((op) => [256, 4096, 65536].map((size) => `${op} ${size}`)),
    );
    await button(page, 'Add to the queue').click();

    await page.getByRole('img', { name: 'Throughput against size' }).waitFor(SLOW);
    await page.reload();
    await page.getByRole('region', { name: 'Progress' }).getByText('12 of 12', { exact: true }).waitFor(SLOW);
    await outcomeShown(page, 'Missed 6 thresholds');
    await screenshots(page, 'campaign-plot');
    const runs = recordsIn(server.home).filter(({ description }) => description.startsWith('operation=read size=4096'));
    const rates = runs.map(({ cluster }) => cluster.gbps);
    const [, , passed, mean] = (await tableRows(page, 'Combinations'))[4];
    expect(passed).toBe('2 of 2');
    // Student's t for one degree of freedom.
    const margin = (12.706205 * Math.abs(rates[0] - rates[1])) / 2;
    expect(mean).toBe(`${formatGbps((rates[0] + rates[1]) / 2)} ± ${formatGbps(margin)}`);

    await page.getByLabel('Result', { exact: true }).selectOption('p99');
    await page.getByLabel('Against', { exact: true }).selectOption({ label: 'operation' });
    await page.getByLabel('Log scale').check();
    await page.getByRole('img', { name: /^p99 latency.* against operation$/ }).waitFor();
    await screenshots(page, 'campaign-categories');

    await button(page, 'Export').click();
    const csv = await savedFile(page, () => page.getByRole('menuitem', { name: /^CSV/ }).click());
    expect(csv.name).toMatch(/^message-sizes-.*\.csv$/);
    const lines = readFileSync(csv.path, 'utf8').split('\n');
    expect(lines.find((line) => line.includes(runs[1].id) && line.includes('throughput'))).toContain('read,4096');

    await page.getByLabel('Result', { exact: true }).selectOption('probe.sent.rate');
    await page.getByRole('img', { name: 'Rate of probe sent against operation' }).waitFor();
    expect((await tableRows(page, 'Combinations'))[4][3]).toMatch(/b\/s ± /);
    for (const [name, ending, content] of [
      [/^Means/, '-means.csv', `read,4096,tcp,,throughput,,${(rates[0] + rates[1]) / 2},`],
      [/^OpenMetrics/, '.openmetrics', 'verbslab_probe_rate_high{'],
    ] as const) {
      await button(page, 'Export').click();
      const saved = await savedFile(page, () => page.getByRole('menuitem', { name }).click());
      expect([saved.name.slice(-ending.length), readFileSync(saved.path, 'utf8')]).toEqual([
        ending,
        expect.stringContaining(content),
      ]);
    }

    await tab(page, 'Points');
    await page.getByRole('link', { name: 'Open' }).nth(4).click();
    await expect.poll(() => page.url(), POLL).toContain(`results/${runs[0].id}`);
    await toList(page);
    const row = [expect.stringMatching(/^message-sizes.*campaign, 12 points/), 'Missed 6 thresholds'];
    expect((await tableRows(page, 'Latest campaigns'))[0].slice(0, 2)).toEqual(row);
    await button(page, 'All results').click();
    expect((await tableRows(page, 'Records')).map((cells) => cells.slice(1, 3))).toEqual([row]);
  });

  test('the queue heeds its controls, outlives a restart, and runs no command unseen', {
    timeout: 240_000,
  }, async () => {
    const env = { VERBSLAB_HOME: scratchFolder() };
    const log = join(scratchFolder(), 'log.txt');
    const file = join(scratchFolder(), 'unseen.textpb');
    writeFileSync(file, commandCampaign('unseen', log));
    const first = await openApp('campaigns', { env, expectedErrors: /WebSocket|ERR_CONNECTION/ });
    let { page } = first;
    await button(page, 'Pause the queue').click();
    await page.getByText('The queue is paused.').waitFor();
    await cli(['queue', 'add', file, '--local'], { env });

    const offer = async (text: string, points: string) => {
      await button(page, 'New campaign').click();
      await page.getByRole('textbox', { name: 'Campaign text' }).fill(text);
      await expect.poll(() => stat(page, 'Points').textContent(), POLL).toBe(points);
      await button(page, 'Add to the queue').click();
    };
    const asRoot = 'configurations { name: "root" timed_command { sudo: true args: ["true", "a b"] } }';
    await offer(`${commandCampaign('declined', log)}\n${asRoot}`, '3');
    const dialog = page.getByRole('dialog', { name: 'Allow the commands of “declined”?' });
    expect(await dialog.getByRole('listitem').last().textContent()).toContain('sudo true "a b"');
    await screenshots(page, 'campaign-consent');
    await button(page, 'Cancel').click();
    await toList(page);
    expect(recordFolders(env.VERBSLAB_HOME, 'campaigns')).toHaveLength(1);

    for (const name of ['dropped', 'later', 'urgent']) {
      await offer(commandCampaign(name, log), '2');
      await button(page, 'Allow and queue').click();
      await outcomeShown(page, 'Waiting');
      await toList(page);
    }
    const press = (name: string, control: string) => queued(page, name).getByRole('button', { name: control }).click();
    await press('later', 'Move up');
    await press('urgent', 'To priority');
    await expect.poll(() => order(page), POLL).toEqual(['urgent', 'unseen', 'later', 'dropped']);
    await press('dropped', 'Pause');
    await queued(page, 'dropped').getByText('Paused').waitFor();
    await screenshots(page, 'campaign-queue');
    await first.server.stop();

    await cli(['queue', 'resume'], { env });
    expect(existsSync(log)).toBe(false);
    ({ page } = await openApp('campaigns', { env }));
    await expect.poll(() => order(page), SLOW).toEqual(['unseen', 'dropped']);
    expect(readFileSync(log, 'utf8')).toBe('urgent\nlater\n');
    await screenshots(page, 'campaign-list');
    await press('dropped', 'Cancel');
    await button(page, 'Cancel the campaign').click();
    await press('unseen', 'Review the commands');
    await button(page, 'Allow and queue').click();
    await page.getByText('Nothing is waiting.').waitFor(SLOW);
    expect(readFileSync(log, 'utf8')).toBe('urgent\nlater\nunseen\n');

    await page.getByRole('link', { name: 'urgent', exact: true }).click();
    expect(await page.getByRole('alert').textContent()).toMatch(/1 point failed.*configuration=broken.*7/);
    await tab(page, 'Points');
    await screenshots(page, 'campaign-points');
    const runsOfPoints = () =>
      page.getByRole('link', { name: 'Open' }).evaluateAll((all) => all.map((one) => one.href));
    await expect.poll(runsOfPoints, POLL).toHaveLength(2);
    const [sound, broken] = await runsOfPoints();
    await button(page, 'Run failed points again').click();
    await expect.poll(runsOfPoints, SLOW).toEqual([sound, expect.not.stringContaining(broken)]);
    await button(page, 'Run failed points again').waitFor();
    expect(readFileSync(log, 'utf8')).toBe('urgent\nlater\nunseen\n');
    await tab(page, 'About');
    await screenshots(page, 'campaign-about');
    await button(page, 'Start a new campaign from it').click();
    await expect.poll(() => page.getByLabel('Name', { exact: true }).inputValue(), POLL).toBe('urgent');
    await page.goBack();
    await tab(page, 'Compare');
    await page.getByRole('table', { name: 'Differences of B from A' }).getByText('Command time').waitFor();
    expect(await page.getByRole('rowgroup').last().textContent()).toMatch(/configuration=broken.*no figure/);
    await screenshots(page, 'campaign-compare');
  });
});
