import type { OpenedRun, StartRequest } from '../../../src-shared/api/runs.ts';
import { runActivity } from '../../../src-shared/api/screen-titles.ts';
import { describeDiagnostic, isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { standingOf } from '../../../src-shared/presentation/standing.ts';
import type { Experiment } from '../../../src-shared/wire/generated/messages.ts';
import { prune } from '../../automation/prune.ts';
import { completed } from '../../experiment/experiment.ts';
import { readConfig } from '../../experiment/read-config.ts';
import { configDifferences } from '../../results/analysis/config-differences.ts';
import { seriesOf } from '../../results/history/stored-run.ts';
import { headingOf, listRuns } from '../../results/store/history.ts';
import type { RecordOf } from '../../results/store/open-record.ts';
import { verdictOfRecord } from '../../results/store/open-record.ts';
import { runStudy } from '../../studies/run.ts';
import type { AppContext, Service } from '../context.ts';
import { usableTargetOf } from '../hosts/targets.ts';
import type { Shared } from '../shared.ts';
import { flowCellsOf, logOf, problemLogOf, queuePairsOf } from './run-readings.ts';

/** The inventories are most of a large run's record, and pages use only their plain facts. */
async function opened(id: string, stored: RecordOf<'run'>): Promise<OpenedRun> {
  const { record } = stored.run;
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
  // A verdict that cannot be read is reported where it is shown.
  const verdict = await verdictOfRecord(stored).catch(() => null);
  return { id, path: stored.path, record: { ...record, hosts }, standing: standingOf(record.outcome, verdict) };
}

function experimentIn({ name, text, timeNs }: StartRequest): { experiment: Experiment; warnings: Problem[] } {
  const { config, diagnostics } = readConfig(text, { experimentTimeNs: timeNs });
  if (!config) {
    const errors = diagnostics.filter(isError).map((one) => describeDiagnostic(name, one));
    throw inputError(errors.slice(0, 5).join('\n'), 'Mend it on the Experiment screen.');
  }
  const warnings = diagnostics.map(
    ({ line, column, message }): Problem => ({
      kind: 'input',
      code: 'bad-input',
      message: `${name}:${line}:${column}: ${message}`,
    }),
  );
  return { experiment: completed(config), warnings };
}

export function runsService(context: AppContext, { records, studies }: Shared): Service<'runs'> {
  const open = (id: string) => records.run(id);
  return {
    async start(request) {
      const { name, tags, target } = request;
      const plan = async () =>
        runStudy({ ...experimentIn(request), name, tags, criteria: null, place: await usableTargetOf(target) });
      return (await studies.start(runActivity(name), plan)).id;
    },
    stop: ({ id }) => studies.stop('run', id),
    live: () => studies.snapshot(),
    async history() {
      const history = await listRuns();
      for (const [id, record] of records.files) {
        if (record.kind !== 'run') continue;
        const { standing } = await opened(id, record);
        history.runs.unshift({ ...headingOf(record.run.record, record.path), id, standing });
      }
      return history;
    },
    prune,
    async openReport(file) {
      const { id } = await records.openFile(file.name, context.readPicked(file));
      await open(id);
      return id;
    },
    open: async ({ id }) => opened(id, await records.open(id, ['run'])),
    config: async ({ id }) => (await open(id)).configText(),
    series: async ({ id }) => seriesOf(await open(id)),
    flows: async ({ id, patternId }) => flowCellsOf(await open(id), patternId),
    queuePairs: async ({ id, ...filter }) => queuePairsOf(await open(id), filter),
    logNames: async ({ id }) => (await open(id)).logNames(),
    log: async ({ id, name }) => logOf(await open(id), name),
    problemLog: async ({ id, index }) => problemLogOf(await open(id), index),
    async compare({ ids }) {
      const read = async (id: string) => {
        const record = await records.open(id, ['run']);
        const { run } = record;
        const { points, strideSeconds } = await seriesOf(run);
        const ofCluster = points.map((point) => ({ ...point, byPattern: {}, gbpsByFollower: {} }));
        return {
          run: { ...(await opened(id, record)), series: { points: ofCluster, strideSeconds } },
          text: await run.configText(),
        };
      };
      const all = await Promise.all(ids.map(read));
      return { runs: all.map(({ run }) => run), differences: configDifferences(all.map(({ text }) => text)) };
    },
    export: ({ id, ...request }) => records.download(id, ['run'], request),
  };
}
