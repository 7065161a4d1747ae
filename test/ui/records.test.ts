import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { verdictOn } from '../../src-main/findings/judge.ts';
import { keepVerdict } from '../../src-main/findings/keep-verdict.ts';
import { judgedOf } from '../../src-main/findings/subjects.ts';
import { writeOrigin } from '../../src-main/results/campaigns/plan-file.ts';
import { saveCampaign } from '../../src-main/results/campaigns/stored-campaign.ts';
import { homeOf } from '../../src-main/results/store/folders.ts';
import { openRecord } from '../../src-main/results/store/open-record.ts';
import { describeProblem } from '../../src-shared/model/problem.ts';
import { connectTo } from '../support/api.ts';
import { chooseFile, openApp, savedFile, screenshots } from '../support/browser.ts';
import { cli, projectRoot, scratchFolder } from '../support/cli.ts';
import { storedCampaign, storedRun, writes } from '../support/made-up-results.ts';
import { detail, planOf, recordEvents, useScratchHome, window } from '../support/made-up-run.ts';
import { lacksSshd, sshLab } from '../support/sshd.ts';
import { lacks } from '../support/tools.ts';
import { button, storeList } from './hosts-page.ts';
import {
  GENTLE,
  homeWithGentleTraffic,
  outcomeShown,
  recordsIn,
  startExample,
  stat,
  tableRows,
  trafficShown,
} from './run-page.ts';

useScratchHome();

const inHome = () => ({ env: { VERBSLAB_HOME: process.env.VERBSLAB_HOME } });

async function judge(id, ...thresholds) {
  const record = await openRecord(id);
  await keepVerdict(record.folder, await verdictOn(await judgedOf(record), { thresholds, baseline: null }));
}

function storedCheck(id) {
  const sample = readFileSync(join(projectRoot, 'test', 'fixtures', 'fabric-checks', 'version-1.json'), 'utf8');
  const folder = join(process.env.VERBSLAB_HOME, 'fabric', id);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'fabric.json'), JSON.stringify({ ...JSON.parse(sample), id }, null, 2));
  return id;
}

describe.skipIf(lacks('chromium'))('records of every kind', { timeout: 120_000 }, () => {
  test('carry their verdicts, share one history, reopen whole, and are labelled and deleted', async () => {
    const run = await storedRun([80, 90], { followers: { choice: { device: 'tcp' } } });
    await judge(run.record.id, 'p99<=50ns');
    const campaign = await storedCampaign([
      [{ size: 1 }, [10]],
      [{ size: 2 }, [90]],
    ]);
    const origin = { campaignId: campaign.record.id, env: {}, hasCommands: false, target: null };
    for (const { number, runId } of campaign.record.points)
      await writeOrigin(join(homeOf('run'), runId), { ...origin, point: number });
    await judge(campaign.record.id, 'throughput>=50Gb/s');
    await judge(campaign.record.points[0].runId, 'throughput>=50Gb/s');
    const [checkA, checkB] = ['20260101-000000-aaaa', '20260101-000001-bbbb'].map(storedCheck);
    await judge(checkA, 'throughput>=900Gb/s');
    const { page, server } = await openApp('home', inHome());
    const go = (place) => page.goto(`${server.address}#/${place}`);
    const outcomesIn = async (table, column) => (await tableRows(page, table)).map((row) => row[column]).sort();
    const outcomes = [
      ...Array(2).fill('Missed a threshold'),
      'Suspects found',
      expect.stringMatching(/^Suspects found, and missed/),
    ];
    expect(await outcomesIn('Recent results', 1)).toEqual(outcomes);
    await screenshots(page, 'records-home');
    await go('results');
    expect(await outcomesIn('Records', 2)).toEqual(outcomes);
    await page.getByText(/p99<=50ns.*Missed by n0/).waitFor();
    await screenshots(page, 'records-history');
    await page.getByLabel('Outcome').selectOption('passed');
    const [folded, point] = await tableRows(page, 'Records');
    expect([folded[1], point[2]]).toEqual([expect.stringContaining('campaign, 1 matching point'), 'Passed']);
    await page.getByLabel('Outcome').selectOption('');
    await page.getByRole('button', { name: /^Points of/ }).click();
    expect(await outcomesIn('Records', 2)).toEqual(['Missed a threshold', ...outcomes.toSpliced(2, 0, 'Passed')]);

    await go('results?kind=fabric');
    await page.getByText('2 of 4 records').waitFor();
    for (const tick of await page.getByRole('checkbox').all()) await tick.check();
    await button(page, 'Compare 2 fabric checks').click();
    await page.getByRole('table', { name: 'Differences of B from A' }).waitFor();
    await screenshots(page, 'records-checks-compared');
    for (const back of [() => page.goBack(), () => page.locator('.crumb').click()]) {
      await back();
      await page.getByText('2 of 4 records').waitFor();
      await button(page, 'Compare 2 fabric checks').click();
    }
    await go('results');

    const shown = {
      async [`results/${run.record.id}`]() {
        await outcomeShown(page, 'Missed a threshold');
        await outcomeShown(page, 'tcp · not RDMA');
        await page.getByRole('region', { name: 'Thresholds' }).getByText('Missed by n0.').waitFor();
        expect(await stat(page, 'Throughput').first().textContent()).toBe('85 Gb/s');
        await button(page, 'Save Throughput as a picture').waitFor();
      },
      async [`campaigns/${campaign.record.id}`]() {
        await outcomeShown(page, 'Missed a threshold');
        await page.getByText(/at size=1: .* n0/).waitFor();
        await page.getByRole('tab', { name: 'Points' }).click();
        expect((await tableRows(page, 'Points')).map((row) => row.slice(3, 5))).toEqual([
          ['Missed a threshold', '10 Gb/s'],
          ['Passed', '90 Gb/s'],
        ]);
      },
      async [`fabric/${checkA}`]() {
        await page.getByRole('heading', { name: '3 suspects found.' }).waitFor();
        await page.getByRole('region', { name: 'Thresholds' }).getByText('missed', { exact: true }).first().waitFor();
        await page.getByText('tcp · not RDMA').waitFor();
      },
    };
    const said = [];
    for (const [place, isShown] of Object.entries(shown)) {
      await go(place);
      await isShown();
      await button(page, 'Name, note and tags').click();
      await page.getByLabel('Name', { exact: true }).fill('Before the <b>upgrade');
      await page.getByLabel('Note', { exact: true }).fill('Cable 7 was loose.');
      await page.getByLabel('Tags', { exact: true }).fill('old, rack 1');
      await button(page, 'Save').click();
      await page.getByRole('status').getByText('Cable 7 was loose.').waitFor();
      await button(page, 'Export').click();
      await screenshots(page, `records-${place.split('/')[0]}`);
      const saved = await savedFile(page, () => page.getByRole('menuitem', { name: /^JSON/ }).first().click());
      const path = join(scratchFolder(), saved.name);
      cpSync(saved.path, path);

      await button(page, 'Delete').click();
      const question = page.getByRole('dialog', { name: 'Delete Before the <b>upgrade?' });
      said.push(/removes (.*) for good/.exec(await question.innerText())[1]);
      await question.getByRole('button', { name: 'Delete' }).click();
      await chooseFile(page, path, () => button(page, 'Open a report').click());
      await isShown();
      await page.getByRole('status').getByText('Cable 7 was loose.').waitFor();
      await page.locator('.screen > header').getByText('Before the <b>upgrade').waitFor();
      expect(await button(page, 'Delete').count()).toBe(0);
    }
    expect(said).toEqual(['1 run', '1 campaign and 2 runs', '1 fabric check']);
    expect([run.path, campaign.folder].filter(existsSync)).toEqual([]);

    await go('results?tag=rack+1');
    await page.getByText('3 of 4 records').waitFor();
    await button(page, 'Prune…').click();
    await page.getByLabel('Remove runs that started before').fill('2999-01-01');
    await page.getByText('There is nothing to remove.').waitFor();
    await page.getByLabel('Also fabric checks').check();
    await page.getByText('This removes 1 fabric check for good.').waitFor();
    await button(page, 'Remove').click();
    await page.getByText('3 records').waitFor();
    expect(existsSync(join(process.env.VERBSLAB_HOME, 'fabric', checkB))).toBe(false);
  });

  test("an unfinished campaign has missed nothing, plots no empty trial, and its causes are in the app's words", async () => {
    const causeProblem = {
      kind: 'device',
      code: 'tcp-and-rdma-mixed',
      message: 'They differ.',
      remedy: 'Use --device tcp.',
    };
    const cause = { cause: describeProblem(causeProblem), causeProblem };
    const campaign = await storedCampaign(
      [
        [{ size: 1 }, [90]],
        [{ size: 2 }, [null]],
        [{ size: 3 }, [null]],
      ],
      { state: 'interrupted', ...cause },
    );
    Object.assign(campaign.record.points[1], cause);
    const empty = await recordEvents(planOf(2, writes(1)), [detail(0, window(0, 1, []))]);
    // An earlier release let such a point pass.
    Object.assign(campaign.record.points[2], { state: 'passed', cause: null, runId: empty.record.id });
    await saveCampaign(campaign);
    await judge(campaign.record.id, 'throughput>=50Gb/s');
    const { page } = await openApp(`campaigns/${campaign.record.id}?tab=points`, inHome());
    await outcomeShown(page, 'Interrupted');
    await button(page, 'Resume').waitFor();
    expect((await tableRows(page, 'Points'))[1]).toContain('They differ. Set Device to tcp on every host or on none.');
    expect((await tableRows(page, 'Points'))[2].slice(3, 5)).toEqual(['Failed', '–']);
    expect(await page.locator('main').innerText()).not.toMatch(/missed|--device/i);
    await page.getByRole('tab', { name: 'Thresholds' }).click();
    await page.getByText('Thresholds: 2 of 3 untested').waitFor();
    await page.getByRole('tab', { name: 'Plot' }).click();
    expect((await tableRows(page, 'Combinations')).map((row) => row[2])).toEqual(['90 Gb/s', '–', '–']);
    await screenshots(page, 'records-unfinished');
  });

  test.skipIf(lacksSshd())('a run goes again to the hosts that it had, and studies take turns', async () => {
    const lab = sshLab();
    const hosts = (await lab.addHosts(['gpu01'])).map(({ name }) => ({
      name,
      sshConfig: lab.sshConfig,
      device: 'tcp',
      followers: 2,
    }));
    const home = lab.env.VERBSLAB_HOME;
    homeWithGentleTraffic(home);
    storeList(home, 'local', hosts);
    const { page, server } = await openApp('run', { env: lab.env });
    const api = await connectTo(server.address);
    const picker = page.getByLabel('Hosts', { exact: true });
    const again = async (id) => {
      await page.goto(`${server.address}#/results/${id}`);
      await button(page, 'Run again').click();
      await button(page, 'Deploy and run').waitFor();
      return picker.inputValue();
    };
    await picker.selectOption('local');
    await page.getByRole('radio', { name: GENTLE }).check();
    await page.getByLabel('Measured time', { exact: true }).fill('10 min');
    await button(page, 'Deploy and run').click();
    await trafficShown(page);
    await page.goto(`${server.address}#/hosts`);
    await button(page, 'Clean hosts…').click();
    await button(page, 'Clean').click();
    await page.getByText(/Nothing was cleaned, because of gpu01, in use by/).waitFor();
    // From another data folder, only the host itself can tell.
    const elsewhere = { env: { ...lab.env, VERBSLAB_HOME: scratchFolder() } };
    const cleaned = await cli(['hosts', 'clean', 'gpu01', '--ssh-config', lab.sshConfig], elsewhere);
    expect([cleaned.status, cleaned.stderr]).toEqual([1, expect.stringContaining('an agent is running there')]);
    await page.goto(`${server.address}#/fabric`);
    await button(page, 'Check the fabric').click();
    await page.getByText(`Something else is under way: "${GENTLE}" is running.`).waitFor();
    const { id } = (await api.call('runs.live')).run;
    await api.call('runs.stop', { id });
    const idle = () => expect.poll(() => api.call('app.activities'), { timeout: 30_000 }).toEqual([]);
    await idle();

    expect(await again(id)).toBe('local');
    rmSync(join(home, 'host-lists', 'local.json'));
    storeList(home, 'renamed', hosts);
    expect(await again(id)).toBe('renamed');
    storeList(home, 'renamed', [{ name: 'absent.invalid' }]);
    await again(id);
    expect(await picker.locator('option:checked').textContent()).toBe('The hosts of the earlier run');
    await screenshots(page, 'records-again');
    await page.getByLabel('Measured time', { exact: true }).fill('1 s');
    await button(page, 'Deploy and run').click();
    await outcomeShown(page, 'Passed, leaving out the network (no traffic left gpu01)');
    expect(recordsIn(home).map((run) => run.hosts.map(({ name }) => name))).toEqual([['gpu01'], ['gpu01']]);
    await idle();

    const refusal = async (reason) => {
      await startExample(page, 'Quick start');
      await page.getByText(`Something else is under way: ${reason}`).waitFor();
    };
    await button(page, 'New run').click();
    await picker.selectOption('');
    const checkId = await api.call('fabric.start', { target: { kind: 'local' }, quick: true, timeNs: 60e9 });
    await refusal('A fabric check is running.');
    await api.call('fabric.stop');
    await idle();
    await page.goto(`${server.address}#/fabric/${checkId}`);
    await button(page, 'Resume').click();
    await button(page, 'Stop').click();
    await idle();
    await button(page, 'Run again').click();
    await button(page, 'Stop').click();
    await idle();
    expect((await api.call('fabric.list')).checks).toHaveLength(2);

    const [example] = await api.call('campaigns.examples');
    const campaignId = await api.call('campaigns.add', {
      ...example,
      target: { kind: 'local' },
      onOwnHosts: false,
      timeNs: 600e9,
      lane: 'normal',
      tags: [],
    });
    await expect.poll(() => api.call('app.activities'), { timeout: 30_000 }).toHaveLength(1);
    await page.goto(`${server.address}#/run`);
    await refusal('The queue of campaigns is running.');
    await api.call('campaigns.cancel', { id: campaignId });
    await idle();
    await api.call('campaigns.pause', {});
    await page.goto(`${server.address}#/campaigns/${campaignId as string}`);
    await outcomeShown(page, 'Cancelled');
    await button(page, 'Run again').click();
    await outcomeShown(page, 'Waiting');
    expect((await api.call('campaigns.list')).queue.entries.map((entry) => entry.id)).toEqual([
      page.url().split('/').at(-1),
    ]);
  });
});
