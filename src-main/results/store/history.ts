// The records under the data folder, and those elsewhere that left a link there.

import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { groupBy } from '../../../src-shared/common/collections.ts';
import { devicesOf, standingOfAcceptance } from '../../../src-shared/model/acceptance/standing.ts';
import type { CampaignHeading, CampaignHistory } from '../../../src-shared/model/campaigns/record.ts';
import { formats, NewerFormatError } from '../../../src-shared/model/formats.ts';
import { messageOf } from '../../../src-shared/model/problem.ts';
import type {
  RecordHeading,
  RecordHistory,
  RecordKind,
  Standing,
  TrafficHeading,
  Unreadable,
} from '../../../src-shared/model/records.ts';
import type { History, RunHeading } from '../../../src-shared/model/runs/history.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import type { SizeSweep } from '../../../src-shared/model/sizes.ts';
import { isCutShort } from '../../../src-shared/model/study-of-runs.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import { latenciesOfRun } from '../../../src-shared/presentation/latencies.ts';
import { standingOfSearch } from '../../../src-shared/presentation/search-words.ts';
import { standingOfSizes } from '../../../src-shared/presentation/size-table.ts';
import {
  caveatsOf,
  judgedStanding,
  standingOfCampaign,
  standingOfCheck,
  standingWith,
} from '../../../src-shared/presentation/standing.ts';
import { joinedTraffic, trafficOfRun } from '../../../src-shared/presentation/traffic-heading.ts';
import { thresholdsWord } from '../../../src-shared/presentation/verdict-words.ts';
import { pace } from '../../storage/pace.ts';
import { readJson, writeJson } from '../../storage/stored-json.ts';
import { readAcceptance, wasCutShort } from '../acceptance/stored-acceptance.ts';
import { failEmptyPoints } from '../campaigns/campaign-results.ts';
import { readOrigin } from '../campaigns/plan-file.ts';
import { headingOfCampaign, readCampaignState } from '../campaigns/stored-campaign.ts';
import { type ListedCheck, readListedCheck } from '../fabric/stored-check.ts';
import { readRecord } from '../history/open-folder.ts';
import { runFiles } from '../run-folder.ts';
import { readSearch, runOfStep } from '../search/stored-search.ts';
import { readSizes, runOfSize } from '../sizes/stored-sizes.ts';
import type { Entry } from './folders.ts';
import { entriesOf, folderOf, homeOf, layouts, recordFiles } from './folders.ts';
import { pruningPath, readPruning } from './pruning-file.ts';
import { labelled, readVerdict } from './side-files.ts';

// Spares reading every record again. It is made anew whenever it is missing, damaged or another release's.
const CACHE_FILE = '.headings.json';
/** Raised whenever the same record would get another heading. */
const CACHE_REVISION = 5;
const READERS = 8;

/** What is known of a record from its own file, before its label and its verdict. */
interface Headings {
  run: Omit<RunHeading, 'standing'>;
  campaign: CampaignHeading;
  acceptance: Omit<RecordHeading, 'kind' | 'folder' | 'partOf'>;
  fabric: ListedCheck;
  sizes: Omit<RecordHeading, 'kind' | 'folder' | 'partOf'> & Pick<SizeSweep, 'outcome'>;
  search: Headings['sizes'];
}

type Listed<Kind extends RecordKind> = { heading: Headings[Kind]; folder: string; verdict: Verdict | null };

/** By folder. `stamp` changes with the record's file. */
type Cache<Kind extends RecordKind> = Record<string, { stamp: string; heading: Headings[Kind] }>;

export function headingOf(record: RunRecord, folder: string): Omit<RunHeading, 'standing'> {
  const { id, name, description, tags, target, configDigest, outcome, cause, startedAt, endedAt, cluster } = record;
  return {
    id,
    folder,
    name,
    description,
    tags,
    target,
    configDigest,
    outcome,
    cause,
    causeProblem: record.problems[0],
    startedAt,
    endedAt,
    devices: record.devices,
    rdma: record.rdma,
    hosts: record.hosts.map((host) => host.name),
    traffic: trafficOfRun(record),
    followerCount: record.followers.length,
    warningCount: record.warnings.length,
    ...caveatsOf(record),
    partial: cluster?.partial ?? false,
    gbps: cluster?.gbps ?? null,
    opsPerSecond: cluster?.opsPerSecond ?? null,
    latencies: (cluster?.latencies ?? []).map(({ measure, p50Ns, p99Ns }) => ({ measure, p50Ns, p99Ns })),
    ...(record.patterns.length > 1 && {
      patternLatencies: latenciesOfRun(record).map(({ patternId, measure, p50Ns, p99Ns }) => ({
        patternId,
        measure,
        p50Ns,
        p99Ns,
      })),
    }),
    partOf: null,
  };
}

/** Only its runs name the operation, and one that goes on is listed too often for reading them. */
async function trafficOfSizes(folder: string, { sizes, endedAt }: SizeSweep): Promise<TrafficHeading> {
  const passed = sizes.find(({ outcome }) => outcome === 'passed');
  const run = passed && endedAt ? await runOfSize(folder, passed).catch(() => null) : null;
  const operations = run ? trafficOfRun(run.record).operations : [];
  return joinedTraffic([{ operations, sizesBytes: sizes.map(({ sizeBytes }) => sizeBytes) }]);
}

/** Each gives a folder's heading, and whether it can change while the record's file does not. */
const readers: { [Kind in RecordKind]: (folder: string) => Promise<[Headings[Kind], isLive: boolean]> } = {
  async run(folder) {
    const [record, origin] = [await readRecord(folder), await readOrigin(folder).catch(() => null)];
    const partOf = origin?.isRepeat ? null : (origin?.campaignId ?? null);
    return [{ ...headingOf(record, folder), partOf }, record.outcome === 'running'];
  },
  async campaign(folder) {
    const campaign = await failEmptyPoints(await readCampaignState(folder));
    return [headingOfCampaign(campaign), campaign.record.state === 'running'];
  },
  async acceptance(folder) {
    const one = await readAcceptance(folder);
    const { id, name, tags, target, startedAt, endedAt } = one;
    const state = { devices: devicesOf(one), standing: standingOfAcceptance(one), isResumable: wasCutShort(one) };
    const hosts = one.hosts.map(({ host }) => host);
    return [{ id, name, tags, target, hosts, startedAt, endedAt, ...state }, endedAt === null];
  },
  async fabric(folder) {
    const heading = await readListedCheck(folder);
    const isResumable = heading.isResumable && existsSync(join(folder, recordFiles.target));
    return [{ ...heading, isResumable }, heading.endedAt === null];
  },
  async search(folder) {
    const search = await readSearch(folder);
    const { id, name, tags, target, hosts, devices, startedAt, endedAt, outcome } = search;
    const state = { outcome, standing: standingOfSearch(search), isResumable: isCutShort(search) };
    const run = endedAt === null ? null : await runOfStep(folder, search.steps[0]).catch(() => null);
    const traffic = run ? trafficOfRun(run.record) : undefined;
    return [{ id, name, tags, target, hosts, devices, startedAt, endedAt, traffic, ...state }, endedAt === null];
  },
  async sizes(folder) {
    const sweep = await readSizes(folder);
    const { id, name, tags, target, hosts, devices, startedAt, endedAt, outcome } = sweep;
    const state = { outcome, standing: standingOfSizes(sweep), isResumable: isCutShort(sweep) };
    const traffic = await trafficOfSizes(folder, sweep);
    return [{ id, name, tags, target, hosts, devices, startedAt, endedAt, traffic, ...state }, endedAt === null];
  },
};

/** Null if it is a newer version's, and so to be left alone. */
function readCache<Kind extends RecordKind>(kind: Kind): Promise<Cache<Kind> | null> {
  const schema = z.object({
    verbslabVersion: z.literal(VERSION),
    revision: z.literal(CACHE_REVISION),
    headings: z.custom<Cache<Kind>>(Boolean),
  });
  return readJson(join(homeOf(kind), CACHE_FILE), formats.headings, schema).then(
    (cache) => cache?.headings ?? {},
    (error: unknown) => (error instanceof NewerFormatError ? null : {}),
  );
}

/** Every record of a kind, newest first. One that cannot be read is reported, and hides no other. */
export async function listKind<Kind extends RecordKind>(
  kind: Kind,
): Promise<{ listed: Listed<Kind>[]; unreadable: Unreadable[] }> {
  const [entries, cached] = await Promise.all([entriesOf(kind), readCache(kind)]);
  const listed: Listed<Kind>[] = [];
  const unreadable: Unreadable[] = [];
  const headings: Cache<Kind> = {};
  const report = (folder: string, error: unknown): null => {
    unreadable.push({ folder, message: messageOf(error) });
    return null;
  };

  const read = async (entry: Entry): Promise<void> => {
    const folder = await folderOf(entry);
    const file = await stat(join(folder, layouts[kind].file)).catch(() => null);
    // A folder of the user's own is theirs to move, empty or use again, and its record then leaves the history.
    if (!file && entry.isLink && !existsSync(join(folder, runFiles.journal))) return;
    const stamp = `${file?.size}/${file?.mtimeMs}`;
    const known = cached?.[folder];
    const [heading, isLive]: [Headings[Kind], boolean] =
      known?.stamp === stamp ? [known.heading, false] : await readers[kind](folder);
    if (!isLive) headings[folder] = { stamp, heading };
    if (entry.isLink && heading.id !== entry.id) return;
    const verdict = await readVerdict(folder).catch((error: unknown) =>
      report(join(folder, recordFiles.verdicts), error),
    );
    const named = await labelled(folder, heading).catch((error: unknown) =>
      report(join(folder, recordFiles.label), error),
    );
    listed.push({ heading: named ?? heading, folder, verdict });
  };
  const reader = async (): Promise<void> => {
    for (let entry = entries.pop(); entry; entry = entries.pop()) {
      const { path } = entry;
      await read(entry).catch((error: unknown) => report(path, error));
      await pace();
    }
  };
  await Promise.all(Array.from({ length: READERS }, reader));

  const changed = (folder: string) => cached?.[folder]?.stamp !== headings[folder]?.stamp;
  if (cached && Object.keys({ ...cached, ...headings }).some(changed)) {
    const cache = { verbslabVersion: VERSION, revision: CACHE_REVISION, headings };
    // A history that cannot be written to is only slower.
    await writeJson(join(homeOf(kind), CACHE_FILE), formats.headings, cache).catch(() => {});
  }
  const order = ({ heading }: Listed<RecordKind>) =>
    `${'createdAt' in heading ? heading.createdAt : (heading.startedAt ?? '')}${heading.id}`;
  listed.sort((a, b) => (order(a) < order(b) ? 1 : -1));
  return { listed, unreadable: unreadable.sort((a, b) => (a.folder < b.folder ? -1 : 1)) };
}

export async function listRuns(): Promise<History> {
  const { listed, unreadable } = await listKind('run');
  const runs = listed.map(
    ({ heading, verdict }): RunHeading => ({
      ...heading,
      ...(verdict && { thresholds: verdict.met ? 'met' : 'missed' }),
      standing: standingWith(heading.outcome, heading, verdict),
    }),
  );
  try {
    const pruning = await readPruning();
    const completeSince = pruning?.completeSince ?? runs.findLast((run) => run.startedAt)?.startedAt ?? null;
    return { runs, unreadable, completeSince, prunedAt: pruning?.prunedAt ?? null };
  } catch (error) {
    unreadable.push({ folder: pruningPath(), message: messageOf(error) });
    return { runs, unreadable, completeSince: null, prunedAt: null };
  }
}

export async function listCampaigns(): Promise<CampaignHistory> {
  const { listed, unreadable } = await listKind('campaign');
  const campaigns = listed.map(({ heading, verdict }) => ({
    ...heading,
    standing: standingOfCampaign(heading, verdict),
    missedThresholds: thresholdsWord(verdict) === 'missed',
  }));
  return { campaigns, unreadable };
}

export async function listAcceptances(): Promise<RecordHistory> {
  const { listed, unreadable } = await listKind('acceptance');
  const records = listed.map(
    ({ heading, folder, verdict }): RecordHeading => ({
      ...heading,
      kind: 'acceptance',
      folder,
      partOf: null,
      standing: judgedStanding(heading.standing, verdict),
    }),
  );
  return { records, unreadable };
}

export async function listChecks(): Promise<{
  checks: (Headings['fabric'] & { folder: string; standing: Standing })[];
  unreadable: Unreadable[];
}> {
  const { listed, unreadable } = await listKind('fabric');
  const checks = listed.map(({ heading, folder, verdict }) => ({
    ...heading,
    folder,
    standing: judgedStanding(standingOfCheck(heading), verdict),
  }));
  return { checks, unreadable };
}

/** Searches are listed in the same way. */
export async function listSizeSweeps(kind: 'sizes' | 'search' = 'sizes'): Promise<{
  sweeps: (Headings['sizes'] & { folder: string })[];
  unreadable: Unreadable[];
}> {
  const { listed, unreadable } = await listKind(kind);
  const sweeps = listed.map(({ heading, folder, verdict }) => ({
    ...heading,
    folder,
    // A search that found no load has said so already.
    standing:
      kind === 'search' && heading.standing.status === 'fail'
        ? heading.standing
        : judgedStanding(heading.standing, verdict),
  }));
  return { sweeps, unreadable };
}

/** The one history: records of every kind. */
export async function listRecords(listedRuns?: History): Promise<RecordHistory> {
  const [runs, campaigns, checks, sizes] = await Promise.all([
    listedRuns ?? listRuns(),
    listCampaigns(),
    listChecks(),
    listSizeSweeps(),
  ]);
  const acceptances = await listAcceptances();
  const searches = await listSizeSweeps('search');
  const common = (kind: RecordKind, one: Omit<RecordHeading, 'kind' | 'devices' | 'isResumable' | 'partOf'>) => {
    const { id, folder, name, originalName, note, tags, target, startedAt, endedAt, standing, traffic } = one;
    return {
      kind,
      id,
      folder,
      name,
      originalName,
      note,
      tags,
      target,
      startedAt,
      endedAt,
      standing,
      traffic,
      partOf: null,
    };
  };
  const study = (kind: RecordKind, one: Omit<RecordHeading, 'kind' | 'partOf'>): RecordHeading => {
    const { hosts, devices, isResumable } = one;
    return { ...common(kind, one), hosts, devices, isResumable };
  };
  const pointsOf = groupBy(runs.runs, ({ partOf }) => partOf);
  const records: RecordHeading[] = [
    ...runs.runs.map((run) => ({
      ...common('run', run),
      devices: run.devices,
      partOf: run.partOf,
      isResumable: false,
    })),
    ...campaigns.campaigns.map((one) => ({
      ...common('campaign', { ...one, startedAt: one.createdAt }),
      devices: [...new Set(pointsOf.get(one.id)?.flatMap(({ devices }) => devices))],
      isResumable: one.passedCount < one.pointCount && one.state !== 'running' && one.state !== 'cancelled',
    })),
    ...acceptances.records,
    ...searches.sweeps.map((one) => study('search', one)),
    ...checks.checks.map((one) => study('fabric', one)),
    ...sizes.sweeps.map((one) => study('sizes', one)),
  ];
  records.sort((a, b) => (`${a.startedAt}${a.id}` < `${b.startedAt}${b.id}` ? 1 : -1));
  return {
    records,
    unreadable: [acceptances, runs, campaigns, checks, sizes, searches].flatMap(({ unreadable }) => unreadable),
  };
}
