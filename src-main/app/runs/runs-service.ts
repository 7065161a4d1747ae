import type { StartRequest } from '../../../src-shared/api/runs.ts';
import { runActivity } from '../../../src-shared/api/screen-titles.ts';
import { describeDiagnostic, isError } from '../../../src-shared/model/experiment/diagnostic.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { Experiment } from '../../../src-shared/wire/generated/messages.ts';
import { prune } from '../../automation/prune.ts';
import { completed } from '../../experiment/experiment.ts';
import { readConfig } from '../../experiment/read-config.ts';
import { criteriaAgain } from '../../findings/criteria-again.ts';
import { parseThreshold } from '../../findings/threshold.ts';
import { headingOf, listRuns } from '../../results/store/history.ts';
import { verdictOfRecord } from '../../results/store/open-record.ts';
import { runStudy } from '../../studies/run.ts';
import type { AppContext, Service } from '../context.ts';
import { usableTargetOf } from '../hosts/targets.ts';
import type { Shared } from '../shared.ts';
import { openedRun } from './run-readings.ts';

export function experimentIn({ name, text, timeNs }: StartRequest): { experiment: Experiment; warnings: Problem[] } {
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
  return {
    async start(request) {
      const { name, text: source, tags, target, criteria = null } = request;
      // A bad one is refused now, and not after the run.
      criteria?.thresholds.forEach(parseThreshold);
      const plan = async () =>
        runStudy({ ...experimentIn(request), source, name, tags, criteria, place: await usableTargetOf(target) });
      return (await studies.start(runActivity(name), plan)).id;
    },
    stop: ({ id }) => studies.stop('run', id),
    live: () => studies.snapshot(),
    async history() {
      const history = await listRuns();
      for (const [id, { record }] of records.files) {
        if (record.kind !== 'run') continue;
        const { standing } = await openedRun(id, record);
        history.runs.unshift({ ...headingOf(record.run.record, record.path), id, standing });
      }
      return history;
    },
    prune,
    async openReport(file) {
      const { id } = await records.openFile(file.name, context.readPicked(file));
      await records.open(id, ['run']);
      return id;
    },
    open: records.reading('run'),
    config: records.reading('config'),
    criteria: async ({ id }) => criteriaAgain(await verdictOfRecord(await records.open(id, ['run']))),
    series: records.reading('series'),
    flows: records.reading('flows'),
    queuePairs: records.reading('queuePairs'),
    logNames: records.reading('logNames'),
    log: records.reading('log'),
    problemLog: records.reading('problemLog'),
    compare: ({ ids }) => records.thread.ask('sideBySide', { sources: ids.map((id) => records.sourceOf(id)) }),
    export: ({ id, ...request }) => records.download(id, ['run'], request),
  };
}
