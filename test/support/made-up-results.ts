// Stored runs and campaigns whose figures are known, for testing what is concluded from them.

import { join } from 'node:path';
import { saveCampaign } from '../../src-main/results/campaigns/stored-campaign.ts';
import { openFolder } from '../../src-main/results/history/open-folder.ts';
import { homeOf, newRecordId } from '../../src-main/results/store/folders.ts';
import { openRecord } from '../../src-main/results/store/open-record.ts';
import { formats } from '../../src-shared/model/formats.ts';
import { LatencyKind } from '../../src-shared/wire/generated/messages.ts';
import { detail, flows, interval, intervals, planOf, recordEvents, tally, window } from './made-up-run.ts';

export function writes(seconds, { openLoop = false, outstanding = 8, pairs = [[0, 1]] } = {}) {
  return {
    ...flows(...pairs),
    ...(openLoop ? { openLoopParameters: { offeredLoadGbps: 1 } } : { closedLoopMaxOutstanding: outstanding }),
    trafficCharacteristics: {
      opRatio: [{ opCode: 'RDMA_OP_WRITE', ratio: 1, opSize: 125_000 }],
      messageSizeDistributionType: 'MESSAGE_SIZE_DISTRIBUTION_BY_OPS',
      experimentTime: `${seconds}s`,
    },
  };
}

/** One initiator that moves `gbps[n]` in its second n, and times 20 operations of `latencyNs(n)` in it. */
export async function storedRun(gbps, { latencyNs = () => 100, events = [], openLoop, outstanding, ...request } = {}) {
  const timesIn = (second) => Array(20).fill(latencyNs(second));
  const seconds = gbps.map((rate, second) => interval(second, rate * 1000, { latenciesNs: timesIn(second) }));
  const whole = tally(
    1000 * gbps.reduce((sum, rate) => sum + rate),
    gbps.flatMap((_, second) => timesIn(second)),
  );
  const kind = openLoop ? { latencyKind: LatencyKind.LATENCY_DUE_TO_COMPLETION } : {};
  const { folder } = await recordEvents(
    planOf(2, writes(gbps.length, { openLoop, outstanding })),
    [...events, intervals(0, ...seconds), detail(0, window(0, gbps.length, [whole], kind))],
    { name: 'writes', ...request },
  );
  return openFolder(folder);
}

/** Each combination is `[values, the Gb/s of each trial, options for its runs]`. A trial of null failed. */
export async function storedCampaign(combinations, facts = {}) {
  const points = [];
  for (const [index, [given, trials, options]] of combinations.entries()) {
    const entries = Object.entries<string | number>(given);
    for (const [trial, gbps] of trials.entries()) {
      points.push({
        number: points.length + 1,
        combination: index + 1,
        trial: trial + 1,
        label: entries.map(([name, value]) => `${name}=${value}`).join(' '),
        values: Object.fromEntries(
          entries.map(([name, value]) => [
            name,
            { text: `${value}`, number: typeof value === 'number' ? value : null },
          ]),
        ),
        kind: 'experiment',
        plannedNs: 1e9,
        state: gbps === null ? 'failed' : 'passed',
        cause: gbps === null ? 'n1: was killed.' : null,
        runId: gbps === null ? null : (await storedRun([gbps], options)).record.id,
        runFolder: null,
        commandTimes: [],
      });
    }
  }
  const now = new Date();
  const record = {
    ...formats.campaign,
    verbslabVersion: '0.1.0',
    id: newRecordId(now),
    name: 'sizes',
    description: '',
    tags: [],
    target: 'lab',
    trials: combinations[0][1].length,
    parameters: Object.keys(combinations[0][0]),
    state: points.every(({ state }) => state === 'passed') ? 'passed' : 'failed',
    cause: null,
    createdAt: now.toISOString(),
    startedAt: now.toISOString(),
    endedAt: now.toISOString(),
    points,
    ...facts,
  };
  const campaign = { folder: join(homeOf('campaign'), record.id), record };
  await saveCampaign(campaign);
  return campaign;
}

export const openRun = async (reference: string) => (await openRecord(reference, ['run'])).run;
