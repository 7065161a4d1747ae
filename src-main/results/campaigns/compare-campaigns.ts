// Two campaigns, or two parts of one, combination by combination.

import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted } from '../../../src-shared/common/units.ts';
import { lookCountOf } from '../../../src-shared/model/campaigns/looks.ts';
import type { StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import type { CombinationResults } from '../../../src-shared/model/campaigns/results.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { Comparison } from '../../../src-shared/model/runs/comparison.ts';
import { pace } from '../../storage/pace.ts';
import { configChanges, deviceWarnings, type FoundChanges, foldedChanges, hostChanges } from '../analysis/changes.ts';
import { differencesOf, type Observed, observedMeans, unlikeMeasureWarnings } from '../analysis/differences.ts';
import { openFolder } from '../history/open-folder.ts';
import type { StoredRun } from '../history/stored-run.ts';
import { campaignResults } from './campaign-results.ts';
import { narrowed } from './narrow-results.ts';
import { runFolderOf } from './stored-campaign.ts';

export interface CampaignSide {
  campaign: StoredCampaign;
  /** Only the combinations with these values. Those parameters then play no part in the pairing. */
  where?: Record<string, string>;
}

/** The same for the same values, in whatever order the parameters were written. */
export function valuesKey({ values }: Pick<CombinationResults, 'values'>, without: readonly string[] = []): string {
  const kept = Object.entries(values).filter(([name]) => !without.includes(name));
  return kept
    .map(([name, { text }]) => `${name}=${text}`)
    .sort()
    .join(' ');
}

const observe = ({ trials }: CombinationResults): Observed[] => observedMeans(trials.flatMap(({ figures }) => figures));

async function read({ campaign, where = {} }: CampaignSide) {
  const results = narrowed(await campaignResults(campaign), { where });
  const chosen = results.combinations;
  const points = new Map(campaign.record.points.map((point) => [point.runId, point]));
  const sampleOf = async ({ trials }: CombinationResults): Promise<StoredRun | null> => {
    const point = points.get(trials.find(({ state }) => state === 'passed')?.runId ?? '');
    const folder = point?.kind === 'experiment' && runFolderOf(campaign, point);
    return folder ? openFolder(folder) : null;
  };
  const trials = chosen.flatMap((one) => one.trials);
  const held = Object.entries(where).map(([name, text]) => `${name}=${text}`);
  return {
    chosen,
    sampleOf,
    // A parameter with a single value tells no combinations apart.
    settled: results.parameters
      .map(({ name }) => name)
      .filter((name) => new Set(chosen.map(({ values }) => values[name]?.text)).size === 1),
    unmeasured: trials.filter(({ state }) => state !== 'passed').length,
    doubt: trials.find(({ doubt }) => doubt)?.doubt,
    looks: lookCountOf(results.untilConclusive),
    side: {
      id: results.id,
      name: [results.name, ...held].join(' '),
      devices: [...new Set(trials.flatMap(({ devices }) => devices))],
    },
  };
}

export async function compareCampaigns(sideA: CampaignSide, sideB: CampaignSide): Promise<Comparison> {
  const [a, b] = [await read(sideA), await read(sideB)];
  const swept = (side: typeof a, name: string) =>
    !side.settled.includes(name) && side.chosen.some(({ values }) => values[name]);
  const ignored = [...a.settled, ...b.settled].filter((name) => !swept(a, name) && !swept(b, name));
  const partners = new Map(b.chosen.map((one) => [valuesKey(one, ignored), one]));
  const pairs = a.chosen.flatMap((ofA) => {
    const label = valuesKey(ofA, ignored);
    const ofB = partners.get(label);
    return ofB ? { label, ofA, ofB } : [];
  });
  if (pairs.length === 0) {
    const [ofA, ofB] = [a, b].map(
      ({ chosen }) =>
        listSome(
          chosen.map(({ label }) => `"${label}"`),
          3,
        ) || 'none',
    );
    throw inputError('A and B have no combination of values in common.', `A has ${ofA}. B has ${ofB}.`);
  }
  const groups: Comparison['groups'] = [];
  const configs: FoundChanges[] = [];
  const hosts: FoundChanges[] = [];
  for (const { label, ofA, ofB } of pairs) {
    groups.push({ label, differences: differencesOf(observe(ofA), observe(ofB)) });
    const [runA, runB] = [await a.sampleOf(ofA), await b.sampleOf(ofB)];
    if (runA && runB) {
      configs.push({ label, changes: await configChanges(runA, runB) });
      hosts.push({ label, changes: hostChanges(runA.record, runB.record) });
    }
    await pace();
  }
  const cautions = (name: string, { chosen, unmeasured, doubt }: typeof a) => [
    ...(doubt ? [`The figures of ${name} are in doubt: ${doubt}`] : []),
    ...(chosen.length > pairs.length
      ? [`${name} has ${counted(chosen.length - pairs.length, 'combination')} that the other lacks.`]
      : []),
    ...(unmeasured > 0
      ? [`${name} has ${counted(unmeasured, 'trial')} without figures: failed, unreadable or not yet run.`]
      : []),
  ];
  const differences = groups.flatMap((group) => group.differences);
  return {
    basis: 'trials',
    a: a.side,
    b: b.side,
    groups,
    configChanges: foldedChanges(configs),
    hostChanges: foldedChanges(hosts),
    warnings: [
      ...deviceWarnings(a.side, b.side),
      ...new Set(groups.flatMap((group) => unlikeMeasureWarnings(group.differences))),
      ...cautions('A', a),
      ...cautions('B', b),
      ...(differences.some(({ a: ofA, b: ofB, interval }) => ofA && ofB && !interval)
        ? ['An interval needs at least 2 trials on each side.']
        : []),
    ],
    isPartial: a.chosen.length > pairs.length || [a, b].some(({ unmeasured, doubt }) => unmeasured > 0 || doubt),
    looks: a.side.id === b.side.id ? a.looks : a.looks * b.looks,
  };
}
