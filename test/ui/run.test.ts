import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { formatGbps, formatNs } from '../../src-shared/common/units.ts';
import { openApp, savedFile, screenshots } from '../support/browser.ts';
import { cli } from '../support/cli.ts';
import { lacks } from '../support/tools.ts';
import {
  agentPids,
  GENTLE,
  homeWithGentleTraffic,
  outcomeShown,
  recordsIn,
  startExample,
  stat,
  tableRows,
  trafficShown,
} from './run-page.ts';

describe.skipIf(lacks('chromium'))('running an experiment in the app', () => {
  test('goes from the first start, through live figures, to an exported CSV', async () => {
    const { page, server } = await openApp();
    await page.getByRole('button', { name: 'Add hosts' }).click();
    await page.getByRole('dialog', { name: 'New host list' }).waitFor();
    await page.goBack();
    await screenshots(page, 'first-start');
    await page.getByRole('button', { name: 'Run the quick start' }).click();
    await page.waitForFunction(() => /0:0\d left.*b\/slast second/.test(document.body.textContent));
    await page.getByText('tcp · not RDMA').waitFor();
    await outcomeShown(page, 'Passed');

    await page.getByRole('button', { name: 'Open results' }).click();
    await page.getByRole('img', { name: 'Sender by receiver' }).waitFor();
    const [{ id, cluster, skewBoundNs }] = recordsIn(server.home);
    expect(await stat(page, 'Throughput').first().textContent()).toBe(formatGbps(cluster.gbps));
    // On a crowded machine the followers may start too far apart to have seconds in common.
    const worst = skewBoundNs > 50e6 && !cluster.worstSecond ? '–' : formatGbps(cluster.worstSecond.gbps);
    expect(await stat(page, 'Worst second').first().textContent()).toBe(worst);
    expect(await stat(page, 'Latency p99').allTextContents()).toEqual([
      formatNs(cluster.latencies[0].p99Ns),
      'round trip',
    ]);
    await screenshots(page, 'result');

    const picture = await savedFile(page, () => page.getByRole('button', { name: 'Save Throughput as' }).click());
    expect(picture.name).toBe('Quick start (tcp, not RDMA) throughput.png');
    expect(readFileSync(picture.path).subarray(1, 4).toString()).toBe('PNG');
    const exported = async (item: string) => {
      await page.getByRole('button', { name: 'Export' }).click();
      const { name, path } = await savedFile(page, () => page.getByRole('menuitem', { name: item }).click());
      return { name, text: readFileSync(path, 'utf8') };
    };
    for (const table of ['summary', 'queue pairs', 'seconds']) {
      const { name, text } = await exported(`CSV: ${table}`);
      expect(name).toBe(`${id}-${table.replace(' ', '-')}.csv`);
      const rows = parse(text, { columns: true, bom: true }).filter(({ stage = 'window' }) => stage === 'window');
      expect(rows.reduce((sum, row) => sum + Number(row.operations), 0)).toBe(cluster.operations);
    }
    expect(JSON.parse((await exported('ProtoJSON')).text).followerResults).toHaveLength(2);
    expect((await exported('HTML')).text).toContain(formatGbps(cluster.gbps));
    expect((await exported('Text format')).text).toContain('follower_results {');

    await page.getByRole('tab', { name: 'Patterns' }).click();
    const operations = (await tableRows(page, 'Operations')).map(([operation]) => operation);
    expect(operations.toSorted()).toEqual(['READ 16 KiB', 'SEND 1 KiB', 'WRITE 64 KiB']);
    await screenshots(page, 'result-patterns');
    await page.getByRole('tab', { name: 'Followers' }).click();
    await screenshots(page, 'result-followers');
    await page.getByRole('gridcell', { name: 'local-1' }).click();
    const ends = (await tableRows(page, 'Queue pairs')).map(([initiator, target]) => `${initiator} ${target}`);
    expect(ends).toEqual(Array(3).fill('local-1 local-0'));

    await page.getByRole('link', { name: 'Home' }).click();
    expect((await tableRows(page, 'Recent results'))[0]).toEqual(
      expect.arrayContaining([
        'Quick startrunPairs of followers exchange WRITEs, READs and SENDs',
        `${formatGbps(cluster.gbps)}not RDMA`,
      ]),
    );
    await page.getByRole('button', { name: 'Test a path' }).click();
    await page.getByText('Who will send to whom').waitFor();
  });

  test('a reload rejoins the run, and Stop keeps what was measured', async () => {
    const { page, server } = await openApp('run', homeWithGentleTraffic());
    await page.getByLabel('Measured time', { exact: true }).fill('soon');
    await page.getByText('Give a time, such as').waitFor();
    await page.getByLabel('Measured time', { exact: true }).fill('');
    await screenshots(page, 'set-up');
    await startExample(page, GENTLE, { time: '2 min', tags: 'rack 4, nightly' });
    await trafficShown(page);
    await page.reload();
    await trafficShown(page);
    expect(await page.getByRole('timer').textContent()).toMatch(/^1:\d\d left$/);
    expect((await tableRows(page, 'Followers')).map(([, rate]) => rate)).toEqual(
      Array(2).fill(expect.stringMatching(/b\/s$/)),
    );
    await screenshots(page, 'live');

    await page.getByRole('button', { name: 'Stop' }).click();
    await outcomeShown(page, 'Interrupted');
    const [record] = recordsIn(server.home);
    expect(record).toMatchObject({ outcome: 'interrupted', tags: ['rack 4', 'nightly'], plannedNs: 120e9 });
    await stat(page, 'Throughput (partial)').getByText(formatGbps(record.cluster.gbps)).waitFor();
    expect(agentPids(server.child.pid)).toEqual([]);

    await cli(['judge', record.id, '--threshold', 'throughput>=900Gb/s'], { env: { VERBSLAB_HOME: server.home } });
    await page.getByRole('button', { name: 'Open results' }).click();
    await page.getByRole('button', { name: 'Run again' }).click();
    await page.locator('.stat', { hasText: 'Duration' }).getByText('2 min').waitFor();
    expect(await page.getByLabel('Tags').inputValue()).toBe('rack 4, nightly');

    const time = page.getByLabel('Measured time', { exact: true });
    const form = async () => [await time.inputValue(), await page.getByLabel('Tags').inputValue()];
    await time.fill('300 ms');
    await page.getByRole('radio', { name: 'Quick start' }).check();
    expect(await form()).toEqual(['', '']);
    await page.getByRole('group', { name: 'Chosen' }).getByRole('radio').check();
    await page.getByRole('button', { name: 'Edit', exact: true }).click();
    await page.getByRole('button', { name: 'Run', exact: true }).click();
    await page.getByRole('group', { name: 'Chosen' }).waitFor();
    await page.reload();
    expect(await form()).toEqual(['300 ms', 'rack 4, nightly']);
    expect(await page.getByLabel('Device').inputValue()).toBe('tcp');
    await page.getByText('Judged as before, by throughput>=900Gb/s.').waitFor();
    await page.getByRole('button', { name: 'Run on this computer' }).dblclick();
    await outcomeShown(page, 'Missed a threshold');
    expect(recordsIn(server.home)).toHaveLength(2);
  });

  test('a follower killed in mid-run is named, with its log', async () => {
    const { page, server } = await openApp('run', homeWithGentleTraffic());
    await startExample(page, GENTLE, { time: '2 min' });
    await trafficShown(page);
    process.kill(agentPids(server.child.pid)[1], 'SIGKILL');
    await outcomeShown(page, 'Failed');
    const [{ id, problems, followers }] = recordsIn(server.home);
    const { alias } = followers[problems[0].followerId];
    expect(await page.getByRole('alert').textContent()).toMatch(new RegExp(`${alias}.*SIGKILL.*out-of-memory killer`));
    const log = readFileSync(`${server.home}/runs/${id}/logs/${alias}.log`, 'utf8');
    expect(await page.getByRole('log', { name: `Log of ${alias}` }).textContent()).toBe(log);
    expect(await tableRows(page, 'Followers')).toContainEqual([alias, 'failed']);
    await screenshots(page, 'failed');
  });

  test('an adapter that is not there fails with a remedy, and no figure', async () => {
    const { page, server } = await openApp('run');
    await page.getByLabel('Device').selectOption('named');
    await page.getByLabel('Adapter').fill('absent_0');
    await startExample(page, 'Quick start');
    await outcomeShown(page, 'Failed');
    const [{ problems }] = recordsIn(server.home);
    const remedy = problems[0].remedy.replace('use --device tcp', 'set Device to tcp');
    expect(await page.getByRole('alert').textContent()).toContain(remedy);
    expect(await page.getByRole('log', { name: 'Log of local-0' }).textContent()).toContain('joined as follower 0');
    expect(await page.locator('.stat').count()).toBe(0);
    await screenshots(page, 'failed-early');
  });
});
