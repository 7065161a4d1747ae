import { rmSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { exportRecord } from '../../../src-main/reports/export-record.ts';
import { campaignResults } from '../../../src-main/results/campaigns/campaign-results.ts';
import { compareCampaigns } from '../../../src-main/results/campaigns/compare-campaigns.ts';
import { runFolderOf } from '../../../src-main/results/campaigns/stored-campaign.ts';
import { asCampaignRecord } from '../../../src-main/results/store/open-record.ts';
import { plotOf, sweptParameters } from '../../../src-shared/presentation/campaign-plot.ts';
import { storedCampaign } from '../../support/made-up-results.ts';
import { all, useScratchHome } from '../../support/made-up-run.ts';

useScratchHome();

const throughput = { result: 'throughput', patternId: null };
const isThroughput = ({ result, patternId }) => result === 'throughput' && patternId === null;
const grid = () =>
  storedCampaign([
    [{ op: 'write', size: 4096 }, [90, 92, 94]],
    [{ op: 'write', size: 64 }, [10, null, null]],
    [{ op: '=<read>', size: 4096 }, [80, 81, 82], { openLoop: true }],
    [{ op: '=<read>', size: 64 }, [null, null, null]],
  ]);

test('a plot has a line for each value of the other parameter, and intervals only over passed trials', async () => {
  const results = await campaignResults(await grid());
  expect(sweptParameters(results)).toEqual(['size', 'op']);
  const { x, lines } = plotOf(results, { ...throughput, x: 'size' });
  expect(x).toMatchObject({ scale: 'log', values: [{ number: 64 }, { number: 4096 }] });
  expect(lines).toMatchObject([
    {
      label: 'op=write',
      points: [
        { mean: 10, count: 1, interval: null },
        { mean: 92, count: 3 },
      ],
    },
    { label: 'op==<read>', points: [{ mean: 81, x: { text: '4096' } }] },
  ]);
  expect(lines[0].points[1].interval.high).toBeCloseTo(92 + (4.3027 * 2) / Math.sqrt(3), 3);

  const held = plotOf(results, { result: 'p50', patternId: null, x: 'op', where: { size: '4096' } });
  expect(held.x.scale).toBe('category');
  expect(held.lines.map(({ label }) => label)).toEqual(['(round trip)', '(from due)']);
});

test('exports have every trial, keep text as text, and survive a run that is gone', async () => {
  const campaign = await grid();
  rmSync(runFolderOf(campaign, campaign.record.points[0]), { recursive: true });
  const exported = async (format) => (await all(await exportRecord(asCampaignRecord(campaign), { format }))).join('');

  const rows = parse(await exported('csv'), { columns: true }).filter(
    ({ result, scope }) => result === '' || (result === 'throughput' && scope === 'cluster'),
  );
  expect(rows).toHaveLength(12);
  expect(rows[0]).toMatchObject({ state: 'unreadable', value: '' });
  expect(rows[1]).toMatchObject({ op: 'write', size: '4096', trial: '2', value: '92', unit: 'Gb/s', rdma: 'true' });
  expect(rows[6].op).toBe("'=<read>");
  expect(JSON.parse(await exported('json')).combinations[0].estimates.find(isThroughput)).toMatchObject({
    mean: 93,
    count: 2,
  });
  const page = await exported('html');
  expect(page).toContain('81 Gb/s ± 2.48 Gb/s');
  expect(page).toContain('class="bars"');
  expect(page).toContain('trial 2: n1: was killed.');
  expect(page).not.toContain('<read>');
});

test("campaigns are compared value by value with Welch's intervals", async () => {
  const a = await storedCampaign([
    [{ size: 1 }, [10, 11, 12]],
    [{ size: 2 }, [20, 21, 22]],
    [{ size: 3 }, [5]],
    [{ size: 4 }, [5]],
  ]);
  const b = await storedCampaign([
    [{ size: 3 }, [9]],
    [{ size: 2 }, [30, 31, 32], { outstanding: 2 }],
    [{ size: 1 }, [11, 12, 13]],
  ]);
  const { groups, warnings, configChanges } = await compareCampaigns({ campaign: a }, { campaign: b });
  const differences = groups.map((group) => ({ label: group.label, ...group.differences.find(isThroughput) }));
  expect(differences).toMatchObject([
    { label: 'size=1', difference: 1, finding: 'within-noise' },
    { label: 'size=2', difference: 10, finding: 'better' },
    { label: 'size=3', difference: 4, finding: 'unknown' },
  ]);
  expect(differences[1].interval.low).toBeCloseTo(10 - 2.7764 * Math.sqrt(2 / 3), 3);
  expect(warnings).toContain('A has 1 combination that the other lacks.');
  expect(configChanges).toEqual([
    {
      what: 'traffic_patterns[0].closed_loop_max_outstanding (at size=2)',
      a: '8',
      b: '2',
      words: { what: 'Operations in flight (at size=2)', a: '8', b: '2' },
    },
  ]);
});

test('two values of one campaign are compared with each other', async () => {
  const campaign = await grid();
  const side = (op) => ({ campaign, where: { op } });
  const { groups } = await compareCampaigns(side('write'), side('=<read>'));
  expect(groups.map(({ label, differences }) => [label, differences.find(isThroughput).finding])).toEqual([
    ['size=4096', 'worse'],
    ['size=64', 'not-comparable'],
  ]);
  await expect(compareCampaigns(side('write'), side('send'))).rejects.toThrow('op is never "send"');
});
