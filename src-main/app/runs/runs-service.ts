import { randomUUID } from 'node:crypto';
import { parse } from 'node:path';
import type { OpenedRun } from '../../../src-shared/api/runs.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { prune } from '../../automation/prune.ts';
import { exportRun } from '../../reports/run/export-run.ts';
import { configDifferences } from '../../results/analysis/config-differences.ts';
import { headingOf, listRuns } from '../../results/history/history.ts';
import { openReport } from '../../results/history/open-report.ts';
import { openFromHistory } from '../../results/history/open-run.ts';
import { type StoredRun, seriesOf } from '../../results/history/stored-run.ts';
import type { AppContext, Service } from '../context.ts';
import { flowCellsOf, logOf, problemLogOf, queuePairsOf } from './run-readings.ts';
import { Runner } from './runner.ts';

const REPORT_PREFIX = 'file:';
const MOST_OPEN_REPORTS = 8;

/** The inventories are most of a large run's record, and pages use only their plain facts. */
function opened(id: string, { path, record }: StoredRun): OpenedRun {
  const hosts = record.hosts.map(({ name, inventory }) => ({
    name,
    inventory: inventory && {
      ...inventory,
      interfaces: undefined,
      adapters: (inventory.adapters ?? []).map((adapter) => ({
        ...adapter,
        ports: adapter.ports.map((port) => ({ ...port, gids: [] })),
      })),
    },
  }));
  return { id, path, record: { ...record, hosts } };
}

/** The report files that the user has opened, by the id that pages ask for them by. */
export type OpenReports = Map<string, StoredRun>;

export function runOpener(reports: OpenReports): (id: string) => Promise<StoredRun> {
  return async (id) => {
    if (!id.startsWith(REPORT_PREFIX)) return openFromHistory(id);
    const report = reports.get(id);
    if (!report) throw inputError('That report is no longer open.', 'Open its file again.');
    return report;
  };
}

export function runsService(context: AppContext, reports: OpenReports): Service<'runs'> {
  const runner = new Runner(context);
  const open = runOpener(reports);

  return {
    start: (request) => runner.start(request),
    stop: ({ id }) => runner.stop(id),
    live: () => runner.snapshot(),
    async history() {
      const history = await listRuns();
      const files = [...reports].map(([id, { record, path }]) => ({ ...headingOf(record, path), id }));
      return { ...history, runs: [...files.reverse(), ...history.runs] };
    },
    prune,
    async openReport(file) {
      const id = `${REPORT_PREFIX}${randomUUID()}`;
      reports.set(id, await openReport(file.name, context.readPicked(file)));
      for (const oldest of [...reports.keys()].slice(0, -MOST_OPEN_REPORTS)) reports.delete(oldest);
      return id;
    },
    open: async ({ id }) => opened(id, await open(id)),
    config: async ({ id }) => (await open(id)).configText(),
    series: async ({ id }) => seriesOf(await open(id)),
    flows: async ({ id, patternId }) => flowCellsOf(await open(id), patternId),
    queuePairs: async ({ id, ...filter }) => queuePairsOf(await open(id), filter),
    logNames: async ({ id }) => (await open(id)).logNames(),
    log: async ({ id, name }) => logOf(await open(id), name),
    problemLog: async ({ id, index }) => problemLogOf(await open(id), index),
    async compare({ ids }) {
      const read = async (id: string) => {
        const run = await open(id);
        const { points, strideSeconds } = await seriesOf(run);
        const ofCluster = points.map((point) => ({ ...point, byPattern: {}, gbpsByFollower: {} }));
        return {
          run: { ...opened(id, run), series: { points: ofCluster, strideSeconds } },
          text: await run.configText(),
        };
      };
      const all = await Promise.all(ids.map(read));
      return { runs: all.map(({ run }) => run), differences: configDifferences(all.map(({ text }) => text)) };
    },
    async export({ id, format, table = 'summary' }) {
      const run = await open(id);
      const stem = reports.has(id) ? parse(run.record.id).name : run.record.id;
      const fileName = `${stem}-${format === 'csv' || table === 'probes' ? table : 'report'}.${format}`;
      return { fileName, content: exportRun(run, format, table) };
    },
  };
}
