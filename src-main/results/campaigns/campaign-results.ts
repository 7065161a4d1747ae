import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { groupBy } from '../../../src-shared/common/collections.ts';
import { estimateOf } from '../../../src-shared/common/statistics.ts';
import type { CampaignPoint, StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import type { CampaignResults, CombinationResults, TrialResults } from '../../../src-shared/model/campaigns/results.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import { type Figure, figureKey, figuresOf, kindOf, resolutionOf } from '../../../src-shared/model/runs/figures.ts';
import { doubtOf, stragglerOf } from '../../../src-shared/presentation/standing.ts';
import { pace } from '../../storage/pace.ts';
import { readStoredRecord } from '../record-file.ts';
import { runFiles } from '../run-folder.ts';
import { runFolderOf } from './stored-campaign.ts';

type Measured = Pick<TrialResults, 'devices' | 'warningCount' | 'figures'> &
  Partial<Pick<TrialResults, 'state' | 'cause'>>;

const NOTHING: Measured = { devices: [], warningCount: 0, figures: [] };
/** A campaign that is being watched is read again after each point, perhaps beside one that it is compared with. */
const MOST_REMEMBERED_CAMPAIGNS = 2;
const byCampaign = new Map<string, Map<string, Measured>>();

function rememberedOf({ folder }: StoredCampaign): Map<string, Measured> {
  const remembered = byCampaign.get(folder) ?? new Map<string, Measured>();
  byCampaign.delete(folder);
  byCampaign.set(folder, remembered);
  for (const oldest of [...byCampaign.keys()].slice(0, -MOST_REMEMBERED_CAMPAIGNS)) byCampaign.delete(oldest);
  return remembered;
}

async function measuredIn(campaign: StoredCampaign, point: CampaignPoint): Promise<Measured> {
  const { runId } = point;
  const [folder, remembered] = [runFolderOf(campaign, point) ?? campaign.folder, rememberedOf(campaign)];
  const file = await stat(join(folder, runFiles.record)).catch(() => null);
  const key = `${runId}/${file?.size}/${file?.mtimeMs}/${folder}`;
  const known = remembered.get(key);
  if (known) return known;
  const record = await readStoredRecord(folder);
  if (record.id !== runId) throw inputError(`${folder} now holds another run.`);
  const own =
    record.outcome === 'passed'
      ? { figures: figuresOf(record) }
      : { figures: [], state: 'failed' as const, cause: record.cause };
  const measured = {
    devices: record.devices,
    warningCount: record.warnings.length,
    doubt: doubtOf(record),
    straggler: stragglerOf(record),
    ...own,
  };
  remembered.set(key, measured);
  return measured;
}

/** Timed commands run side by side, so they are over when the slowest is. */
function commandFigures({ commandTimes }: CampaignPoint): Figure[] {
  const value = commandTimes.reduce((longestNs, { elapsedNs }) => Math.max(longestNs, elapsedNs), 0);
  return commandTimes.length > 0 ? [{ result: 'command-time', patternId: null, measure: null, value }] : [];
}

async function trialOf(campaign: StoredCampaign, point: CampaignPoint): Promise<TrialResults> {
  const { trial, state, cause, causeProblem, runId } = point;
  const bare = { trial, state, cause, causeProblem, runId, ...NOTHING };
  if (state !== 'passed') return bare;
  if (point.kind === 'command') return { ...bare, figures: commandFigures(point) };
  try {
    return { ...bare, ...(await measuredIn(campaign, point)) };
  } catch (error) {
    return { ...bare, state: 'unreadable', cause: messageOf(error) };
  }
}

/** Earlier releases let a point pass that had measured nothing. */
export async function failEmptyPoints(campaign: StoredCampaign): Promise<StoredCampaign> {
  const { record } = campaign;
  for (const point of record.state === 'running' ? [] : record.points) {
    const { state, cause } = await trialOf(campaign, point);
    if (state !== 'failed' || point.state === 'failed') continue;
    Object.assign(point, { state, cause });
    if (record.state === 'passed') record.state = 'failed';
  }
  return campaign;
}

function estimatesOver(trials: readonly Pick<TrialResults, 'figures'>[]): CombinationResults['estimates'] {
  const all = trials.flatMap(({ figures }) => figures);
  return [...groupBy(all, figureKey).values()].map((alike) => {
    return {
      ...kindOf(alike[0]),
      ...estimateOf(
        alike.map(({ value }) => value),
        resolutionOf(alike[0].result),
      ),
    };
  });
}

/** The results so far. A run that cannot be read costs only its own trial. */
export async function campaignResults(campaign: StoredCampaign): Promise<CampaignResults> {
  const { format: _format, version: _version, points, parameters: names, ...facts } = campaign.record;
  const combinations: CombinationResults[] = [];
  for (const [combination, own] of groupBy(points, (point) => point.combination)) {
    const trials: TrialResults[] = [];
    for (const point of own) trials.push(await trialOf(campaign, point));
    const { label, values } = own[0];
    combinations.push({ combination, label, values, trials, estimates: estimatesOver(trials) });
    await pace();
  }
  combinations.sort((a, b) => a.combination - b.combination);
  const parameters = names.map((name) => {
    const all = combinations.flatMap(({ values }) => values[name] ?? []);
    return { name, values: [...groupBy(all, ({ text }) => text).values()].map(([first]) => first) };
  });
  const devices = [...new Set(combinations.flatMap(({ trials }) => trials.flatMap((trial) => trial.devices)))];
  return { ...facts, folder: campaign.folder, devices, parameters, combinations };
}
