import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { formatGbps } from '../../src-shared/common/units.ts';
import { chooseFile, openApp, savedFile, screenshots } from '../support/browser.ts';
import { cli, scratchFolder } from '../support/cli.ts';
import { lacks } from '../support/tools.ts';
import { button } from './hosts-page.ts';
import { recordsIn, stat, tableRows } from './run-page.ts';

const HOSTILE = '<img src=x onerror=alert(1)>';

/** As upstream writes one: percentiles for each follower, and no histograms. Follower 1 timed nothing. */
function upstreamReport() {
  const throughput = (gbps: number) =>
    `throughput { gbps: ${gbps} bytes_per_second: ${gbps * 125e6} ops_per_second: ${gbps * 1000} }`;
  const latency = 'latency { median_latency { nanos: 4000 } p99_latency { nanos: 9000 } }';
  const result = (id: number, alias: string, gbps: number, timed = '') => `follower_results {
    follower_id: ${id} follower_alias: "${alias}"
    per_traffic_results { global_traffic_id: 1 ${throughput(gbps)} ${timed}
      per_queue_pair_results { per_op_type_size_results { op_code: RDMA_OP_WRITE op_size: 125000 num_successful_ops: ${gbps * 10_000} ${throughput(gbps)} ${timed} } } } }`;
  return `config { group_size: 2 traffic_patterns {
      global_traffic_id: 1 connection_type: CONNECTION_TYPE_RC closed_loop_max_outstanding: 4
      explicit_traffic { flows { initiator: 0 target: 1 } flows { initiator: 1 target: 0 } }
      traffic_characteristics {
        op_ratio { op_code: RDMA_OP_WRITE ratio: 1 op_size: 125000 }
        message_size_distribution_type: MESSAGE_SIZE_DISTRIBUTION_BY_OPS experiment_time { seconds: 10 } } } }
    ${result(0, HOSTILE, 40, latency)}
    ${result(1, 'node-b', 50)}`;
}

describe.skipIf(lacks('chromium'))('results in the app', () => {
  test('runs are found by search and filters, and compared with their config difference', async () => {
    const env = { VERBSLAB_HOME: scratchFolder() };
    const run = (example: string, ...flags: string[]) =>
      cli(['run', `examples/${example}.textpb`, '--local', ...flags], { env });
    await run('quickstart', '--time', '1s', '--tag', 'before');
    await run('quickstart', '--time', '2s', '--tag', HOSTILE);
    await run('ping-pong', '--device', 'absent_0');
    const [first, second] = recordsIn(env.VERBSLAB_HOME);
    const { page } = await openApp('results', { env });
    const listed = async () => (await tableRows(page, 'Records')).map(([, name]) => name);
    const pingPong = expect.stringMatching(/^ping-pongrun.*absent_0/);
    const quickstart = (tag: string) => `quickstart${tag}run${first.description}`;
    expect(await listed()).toEqual([pingPong, quickstart(HOSTILE), quickstart('before')]);
    await screenshots(page, 'history');

    const filtered = async (change: Promise<unknown>) => {
      await change;
      const names = await listed();
      await page.getByLabel('To', { exact: true }).fill('2001-01-01');
      await page.getByRole('button', { name: 'Clear the filters' }).click();
      return names;
    };
    expect(await filtered(page.getByLabel('Search').fill('PING local'))).toEqual([pingPong]);
    expect((await tableRows(page, 'Records'))[1][3]).toMatch(/WRITE.*1 KiB to 64 KiB$/);
    expect(await filtered(page.getByLabel('Search').fill('read 16k'))).toHaveLength(2);
    expect(await filtered(page.getByLabel('Tag', { exact: true }).selectOption('before'))).toEqual([
      quickstart('before'),
    ]);
    expect(await filtered(page.getByLabel('Outcome').selectOption('failed'))).toEqual([pingPong]);
    expect(await filtered(page.getByLabel('Hosts', { exact: true }).selectOption('localhost'))).toHaveLength(3);
    await page.getByLabel('From').fill('2999-01-01');
    await page.getByRole('button', { name: 'Clear the filters' }).click();

    await button(page, 'Name, note and tags of ping-pong').click();
    await page.getByLabel('Note', { exact: true }).fill('The cable was out.');
    await page.reload();
    await button(page, 'Name, note and tags of ping-pong').click();
    await button(page, 'Save').click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await page.getByLabel('Search').fill('cable');
    await page.getByText('1 of 3 records').waitFor();
    await page.getByLabel('Search').fill('');
    await button(page, 'Delete ping-pong').click();
    await button(page, 'Delete').click();
    await page.getByText('2 records').waitFor();

    await page.getByRole('checkbox').nth(1).check();
    await page.getByRole('checkbox').nth(0).check();
    await page.getByRole('button', { name: 'Compare 2 runs' }).click();
    const changed = page
      .getByRole('table', { name: 'How the configs differ' })
      .getByRole('row', { name: 'Measured time' });
    await changed.waitFor();
    expect(await changed.getByRole('cell').allTextContents()).toEqual(['1 s', '2 s']);
    const [baseline, other] = await page
      .getByRole('table', { name: 'Figures' })
      .getByRole('row', { name: /^Throughput/ })
      .getByRole('cell')
      .allTextContents();
    expect(baseline.trim()).toBe(formatGbps(first.cluster.gbps));
    expect(other).toContain(formatGbps(second.cluster.gbps));
    const ratio = second.cluster.gbps / first.cluster.gbps;
    const change = Number.parseFloat(other.split(' ').at(-1).replace('−', '-'));
    expect(other.endsWith('×') ? change : 1 + change / 100).toBeCloseTo(ratio, 1);
    await screenshots(page, 'comparison');
  });

  test('a report from upstream opens, with its names as text and no figure made up', async () => {
    const { page } = await openApp('results');
    const path = join(scratchFolder(), 'report.textpb');
    const open = (text: string) => {
      writeFileSync(path, text);
      return chooseFile(page, path, () => page.getByRole('button', { name: 'Open a report' }).click());
    };
    await open('this is no report');
    await page.getByText('report.textpb is not a ResultReport').waitFor();
    await open(upstreamReport());
    expect(await stat(page, 'Throughput').first().textContent()).toBe('90 Gb/s');
    expect(await stat(page, 'Worst second').first().textContent()).toBe('–');

    const map = page.getByRole('img', { name: 'Sender by receiver' });
    const { width, height } = await map.boundingBox();
    await map.hover({ position: { x: width * 0.7, y: height * 0.3 } });
    await page.getByText(`${HOSTILE} → node-b: 40 Gb/s`).waitFor();
    expect(await page.locator('img').count()).toBe(0);
    await screenshots(page, 'upstream');
    const picture = await savedFile(page, () => button(page, 'Save Sender by receiver as a picture').click());
    const png = readFileSync(picture.path);
    expect(png.toString('latin1', 1, 4)).toBe('PNG');
    expect(png.readUInt32BE(16)).toBeGreaterThan(2 * width);

    await page.getByRole('tab', { name: 'Queue pairs' }).click();
    expect((await tableRows(page, 'Queue pairs')).map((row) => [row[0], row[6], ...row.slice(8)])).toEqual([
      [HOSTILE, '40 Gb/s', 'round trip', '4 µs', '9 µs', '–', '–'],
      ['node-b', '50 Gb/s', '–', '–', '–', '–', '–'],
    ]);
  });
});
