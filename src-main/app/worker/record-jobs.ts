// The arithmetic on stored records. Arguments and results are plain data, so another thread can do it.
import type { CallName, ResultOf } from '../../../src-shared/api/api.ts';
import type { RecordKind } from '../../../src-shared/model/records.ts';
import { figuresOf } from '../../../src-shared/model/runs/figures.ts';
import { commentedConfig } from '../../experiment/commented-config.ts';
import { standingOfRecord } from '../../findings/findings.ts';
import type { ExportRequest } from '../../reports/export-record.ts';
import { exportRecord } from '../../reports/export-record.ts';
import { analyseRange } from '../../results/analysis/analyse-range.ts';
import { configDifferences } from '../../results/analysis/config-differences.ts';
import { suggestRange } from '../../results/analysis/suggest-range.ts';
import { timelineOfRun } from '../../results/analysis/timeline.ts';
import { pathsOf, readStoredHeading } from '../../results/fabric/stored-check.ts';
import { seriesOf } from '../../results/history/stored-run.ts';
import { probeChartsOf } from '../../results/probes/stored-charts.ts';
import { compareRecords } from '../../results/store/compare-records.ts';
import { verdictOfRecord } from '../../results/store/open-record.ts';
import { hostEvidence, openedAcceptance } from '../accept/acceptance-readings.ts';
import { openedCampaign, sourceOfCampaign } from '../campaigns/campaign-readings.ts';
import type { Download } from '../context.ts';
import { exportNameOf } from '../export-name.ts';
import { flowCellsOf, logOf, openedRun, problemLogOf, queuePairsOf, type RowFilter } from '../runs/run-readings.ts';
import { openSource, type RecordSource } from './record-source.ts';

const PARTIAL = 'Figures are left out where an initiator did not report all of this range.';

type Answer<Name extends CallName> = Promise<ResultOf<Name>>;

interface Of {
  source: RecordSource;
}

interface OfKinds {
  kinds: readonly RecordKind[];
}

const runOf = async ({ source }: Of) => (await openSource(source, ['run'])).run;

async function comparedRun(source: RecordSource) {
  const record = await openSource(source, ['run']);
  const { points, strideSeconds } = await seriesOf(record.run);
  const ofCluster = points.map((point) => ({ ...point, byPattern: {}, gbpsByFollower: {} }));
  return {
    run: { ...(await openedRun(source.id, record)), series: { points: ofCluster, strideSeconds } },
    text: await record.run.configText(),
  };
}

export const recordJobs = {
  run: async ({ source }: Of): Answer<'runs.open'> => openedRun(source.id, await openSource(source, ['run'])),
  verdict: async ({ source }: Of): Answer<'analysis.verdict'> => verdictOfRecord(await openSource(source, ['run'])),
  async config(job: Of & { commented?: boolean }): Answer<'runs.config'> {
    const run = await runOf(job);
    const [text, source] = [await run.configText(), job.commented && (await run.sourceText?.())];
    return (source && commentedConfig(text, source)) || text;
  },
  logNames: async (job: Of): Answer<'runs.logNames'> => (await runOf(job)).logNames(),
  log: async (job: Of & { name: string }): Answer<'runs.log'> => logOf(await runOf(job), job.name),
  problemLog: async (job: Of & { index: number }): Answer<'runs.problemLog'> =>
    problemLogOf(await runOf(job), job.index),
  series: async (job: Of): Answer<'runs.series'> => seriesOf(await runOf(job)),
  flows: async (job: Of & { patternId: number }): Answer<'runs.flows'> => flowCellsOf(await runOf(job), job.patternId),
  queuePairs: async (job: Of & RowFilter): Answer<'runs.queuePairs'> => queuePairsOf(await runOf(job), job),
  suggestRange: async (job: Of): Answer<'analysis.suggestRange'> => suggestRange(await runOf(job)),
  async probes(job: Of): Answer<'probes.view'> {
    const run = await runOf(job);
    return { charts: await probeChartsOf(run), errorCounters: run.record.errorCounters, isOpen: false };
  },
  async range({ source, ...span }: Of & Parameters<typeof analyseRange>[1]): Answer<'analysis.range'> {
    const { range, record } = await analyseRange(await runOf({ source }), span);
    const notes = record.cluster?.partial ? [PARTIAL, ...range.notes] : range.notes;
    return { range: { ...range, notes }, figures: figuresOf(record) };
  },
  async timeline({ source }: Of): Answer<'analysis.timeline'> {
    const record = await openSource(source, ['run']);
    return timelineOfRun(record.run, await verdictOfRecord(record).catch(() => null));
  },
  async sideBySide({ sources }: { sources: RecordSource[] }): Answer<'runs.compare'> {
    const all = await Promise.all(sources.map(comparedRun));
    return { runs: all.map(({ run }) => run), differences: configDifferences(all.map(({ text }) => text)) };
  },
  compare: async ({
    a,
    b,
    kinds,
    whereA,
    whereB,
  }: OfKinds &
    Record<'a' | 'b', RecordSource> &
    Partial<Record<'whereA' | 'whereB', Record<string, string>>>): Answer<'records.compare'> =>
    compareRecords(
      { record: await openSource(a, kinds), where: whereA },
      { record: await openSource(b, kinds), where: whereB },
    ),
  campaign: async ({ source }: Of): Answer<'campaigns.open'> =>
    openedCampaign((await openSource(source, ['campaign'])).campaign),
  campaignSource: async ({ source }: Of): Answer<'campaigns.source'> =>
    sourceOfCampaign((await openSource(source, ['campaign'])).campaign),
  async acceptance({ source }: Of): Answer<'accept.open'> {
    const record = await openSource(source, ['acceptance']);
    return openedAcceptance(record.acceptance, await verdictOfRecord(record), !record.isCopy);
  },
  acceptedHost: async ({ source, host }: Of & { host: string }): Answer<'accept.host'> =>
    hostEvidence((await openSource(source, ['acceptance'])).acceptance, host),
  async check({ source }: Of): Answer<'fabric.open'> {
    const record = await openSource(source, ['fabric']);
    const { check, folder } = record;
    const thresholds = await verdictOfRecord(record);
    const heading = check.state === 'running' && folder !== null ? await readStoredHeading(folder) : null;
    return { check, thresholds, standing: standingOfRecord(record, thresholds), progress: heading?.progress ?? null };
  },
  checkPaths: async ({ source, memberId }: Of & { memberId: number }): Answer<'fabric.paths'> =>
    pathsOf(await openSource(source, ['fabric']), memberId),
  async export({ source, kinds, request }: Of & OfKinds & { request: ExportRequest }): Promise<Download> {
    const record = await openSource(source, kinds);
    const content: (string | Uint8Array)[] = [];
    for await (const piece of await exportRecord(record, request)) content.push(piece);
    return { fileName: exportNameOf(record, request), content };
  },
};
