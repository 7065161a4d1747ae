// What thresholds are held against, for each kind of record.

import { groupBy } from '../../src-shared/common/collections.ts';
import type { Acceptance } from '../../src-shared/model/acceptance/record.ts';
import { devicesOf } from '../../src-shared/model/acceptance/standing.ts';
import type { CampaignPoint, StoredCampaign, TrialBudget } from '../../src-shared/model/campaigns/record.ts';
import type { TrialResults } from '../../src-shared/model/campaigns/results.ts';
import { trialProblems } from '../../src-shared/model/campaigns/results.ts';
import type { CheckPath, FabricCheck } from '../../src-shared/model/fabric/check.ts';
import { describeProblem } from '../../src-shared/model/problem.ts';
import type { Figure } from '../../src-shared/model/runs/figures.ts';
import { figuresOf, figuresOfProbe, figuresOfTotals } from '../../src-shared/model/runs/figures.ts';
import type { RunRecord } from '../../src-shared/model/runs/record.ts';
import type { Check, Verdict } from '../../src-shared/model/verdict.ts';
import { decidingStep, loadLabel } from '../../src-shared/presentation/search-words.ts';
import { doubtOf } from '../../src-shared/presentation/standing.ts';
import { campaignResults } from '../results/campaigns/campaign-results.ts';
import { runFolderOf } from '../results/campaigns/stored-campaign.ts';
import { figuresOfPath } from '../results/fabric/compare-checks.ts';
import { CHECK_NAME, withAllPaths } from '../results/fabric/stored-check.ts';
import { readStoredRecord } from '../results/record-file.ts';
import { runOfStep, type StoredSearch } from '../results/search/stored-search.ts';
import { combinationOf, runOfSize, type StoredSizes } from '../results/sizes/stored-sizes.ts';
import type { StoredRecord } from '../results/store/open-record.ts';

type MissedBy = NonNullable<Check['missedBy']>;

/** What is to be judged. A run is one combination, without values. */
export interface Candidate extends Pick<CampaignPoint, 'values'> {
  /** Asked only if a threshold names a pattern. Left out where they are not known. */
  patternIds?(): readonly number[];
}

/** A trial of a campaign, a run, or a path of a fabric check. */
export interface Sample {
  /** Empty if it did not pass. */
  figures: Figure[];
  /** Who took part, each with its own figures. */
  followers(): Promise<{ follower: Omit<MissedBy[number], 'value'>; figures: Figure[] }[]>;
}

export interface Subject extends Candidate {
  label: string;
  devices: readonly string[];
  sampleNoun: 'trial' | 'path' | 'adapter';
  samples: Sample[];
  /** Why a figure may be missing. */
  excuse: string;
}

export interface Judged extends Pick<Verdict, 'id' | 'name' | 'failure'> {
  subjects: Subject[];
  /** Of a campaign that chose for itself when to stop. */
  budget?: TrialBudget;
}

/** Figures that the adapters contradict must not open a gate. */
const inDoubt = (doubt: string | undefined): string | null => (doubt ? `The figures are in doubt: ${doubt}` : null);

function followersIn(record: RunRecord): Awaited<ReturnType<Sample['followers']>> {
  const partsOf = groupBy(record.parts, ({ followerId }) => followerId);
  return record.followers.map(({ id, alias, host, choice, totals }) => ({
    follower: { alias, host, device: choice?.device },
    figures: [
      ...figuresOfTotals(null, totals),
      ...(partsOf.get(id) ?? []).flatMap((part) => figuresOfTotals(part.patternId, part)),
      ...(record.probes ?? []).flatMap((probe) =>
        probe.highest.flatMap((own) => (own.followerId === id ? figuresOfProbe(probe, own) : [])),
      ),
    ],
  }));
}

/** A campaign's point has its combination's label and values. */
export function judgedRun(
  record: RunRecord,
  { label, values }: Pick<Subject, 'label' | 'values'> = { label: '', values: {} },
): Judged {
  const { id, name, outcome, cause, devices } = record;
  const passed = outcome === 'passed';
  const subject: Subject = {
    label,
    values,
    devices,
    patternIds: () => record.patterns.map((pattern) => pattern.id),
    sampleNoun: 'trial',
    samples: [{ figures: passed ? figuresOf(record) : [], followers: async () => followersIn(record) }],
    excuse: passed ? '' : ', because the run did not pass',
  };
  return {
    id,
    name,
    failure: passed ? inDoubt(doubtOf(record)) : (cause ?? `The run is ${outcome}.`),
    subjects: [subject],
  };
}

export async function judgedCampaign(campaign: StoredCampaign): Promise<Judged> {
  const results = await campaignResults(campaign);
  const { id, name, state, cause, devices } = results;
  const points = new Map(campaign.record.points.map((point) => [point.runId, point]));
  const sampleOf = ({ figures, runId }: TrialResults): Sample => ({
    figures,
    async followers() {
      const point = points.get(runId);
      const folder = point && runFolderOf(campaign, point);
      return folder ? followersIn(await readStoredRecord(folder)) : [];
    },
  });
  const subjects = results.combinations.map(
    ({ label, values, trials }): Subject => ({
      label,
      values,
      devices,
      sampleNoun: 'trial',
      samples: trials.map(sampleOf),
      excuse: trials.every((trial) => trial.state === 'passed') ? '' : ', because not every trial passed',
    }),
  );
  const failure =
    state === 'passed' ? inDoubt(results.doubt) : (cause ?? trialProblems(results)[0] ?? `The campaign is ${state}.`);
  return { id, name, failure, subjects, budget: results.untilConclusive };
}

function judgedCheck(check: FabricCheck): Judged {
  const { id, name = CHECK_NAME, members, paths, state, problems } = check;
  const sampleOf = (path: CheckPath): Sample => {
    const figures = figuresOfPath(path);
    const ends = [path.from, path.to].flatMap((end) => members[end] ?? []);
    return {
      figures,
      followers: async () => ends.map(({ alias, host, device }) => ({ follower: { alias, host, device }, figures })),
    };
  };
  let samples: Sample[] | undefined;
  const subject: Subject = {
    label: '',
    values: {},
    devices: [...new Set(members.map(({ device }) => device))],
    patternIds: () => [],
    sampleNoun: 'path',
    // There may be millions, and only a threshold needs them.
    get samples() {
      return (samples ??= paths.map(sampleOf));
    },
    excuse: '',
  };
  const failure = problems[0] ? describeProblem(problems[0]) : state === 'finished' ? null : `The check is ${state}.`;
  return { id, name, failure, subjects: [subject] };
}

/** Each adapter is a sample, with its slower direction. One that has none is untested already. */
export function judgedAcceptance(acceptance: Acceptance): Judged {
  const { id, name, state, hosts, problems } = acceptance;
  const samples = hosts.flatMap(({ host, adapters }): Sample[] =>
    adapters
      .filter(({ figures }) => Object.keys(figures).length > 0)
      .map(({ alias, device, figures: { sendGbps, receiveGbps, latencyNs = null } }) => {
        const gbps = sendGbps && receiveGbps ? Math.min(sendGbps, receiveGbps) : null;
        const figures = figuresOfPath({ gbps, latencyNs, latencyP99Ns: null });
        return { figures, followers: async () => [{ follower: { alias, host, device }, figures }] };
      }),
  );
  const about = { label: '', values: {}, devices: devicesOf(acceptance), patternIds: () => [], excuse: '' };
  const failure =
    state === 'finished' ? null : problems[0] ? describeProblem(problems[0]) : `The acceptance is ${state}.`;
  return { id, name, failure, subjects: [{ ...about, sampleNoun: 'adapter', samples }] };
}

async function judgedSizes({ folder, sweep }: StoredSizes): Promise<Judged> {
  const { id, name, devices, outcome, problems } = sweep;
  const subjects: Subject[] = [];
  let failure =
    outcome === 'passed' ? null : problems[0] ? describeProblem(problems[0]) : `The size sweep is ${outcome}.`;
  for (const row of sweep.sizes) {
    const [run, combination] = [await runOfSize(folder, row), combinationOf(row.sizeBytes)];
    const excuse = `, because this size did not ${row.outcome === 'pending' ? 'run' : 'pass'}`;
    const unmeasured: Subject = { ...combination, devices, sampleNoun: 'trial', samples: [], excuse };
    const own = run && judgedRun(run.record, combination);
    subjects.push(...(own?.subjects ?? [unmeasured]));
    if (own?.failure) failure ??= `At ${combination.label}: ${own.failure}`;
  }
  return { id, name, failure, subjects };
}

/** A search is judged at the load that it found or, where nothing holds, at the one that came nearest. */
async function judgedSearch({ folder, search }: StoredSearch): Promise<Judged> {
  const { id, name, devices, outcome, problems } = search;
  const step = decidingStep(search);
  const run = await runOfStep(folder, step);
  if (run && step?.offeredLoadGbps)
    return { ...judgedRun(run.record, { label: loadLabel(step.offeredLoadGbps), values: {} }), id, name };
  const failure = problems[0] ? describeProblem(problems[0]) : (step?.reason ?? `The search is ${outcome}.`);
  const excuse = ', because the search found no load';
  return {
    id,
    name,
    failure,
    subjects: [{ label: '', values: {}, devices, sampleNoun: 'trial', samples: [], excuse }],
  };
}

export async function judgedOf(record: StoredRecord): Promise<Judged> {
  if (record.kind === 'search') return judgedSearch(record);
  if (record.kind === 'sizes') return judgedSizes(record);
  if (record.kind === 'acceptance') return judgedAcceptance(record.acceptance);
  if (record.kind === 'campaign') return judgedCampaign(record.campaign);
  return record.kind === 'run' ? judgedRun(record.run.record) : judgedCheck(await withAllPaths(record));
}
