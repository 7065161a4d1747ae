// Any record as OpenMetrics.
import { groupBy } from '../../../src-shared/common/collections.ts';
import type { CampaignResults } from '../../../src-shared/model/campaigns/results.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { RecordKind } from '../../../src-shared/model/records.ts';
import { isChoice, type ResultChoice, withoutMerged } from '../../../src-shared/model/runs/figures.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { findingsOf, standingOfRecord } from '../../findings/findings.ts';
import { campaignResults } from '../../results/campaigns/campaign-results.ts';
import { type Narrowing, narrowed } from '../../results/campaigns/narrow-results.ts';
import { withAllPaths } from '../../results/fabric/stored-check.ts';
import { runOfStep } from '../../results/search/stored-search.ts';
import { runOfSize } from '../../results/sizes/stored-sizes.ts';
import { labelOf, type RecordOf, type StoredRecord } from '../../results/store/open-record.ts';
import type { Pieces } from '../../storage/files.ts';
import {
  addAcceptance,
  addCheckPaths,
  addCheckPorts,
  addFollowers,
  addRunFigures,
  addSearch,
  metricOfKind,
} from './figure-metrics.ts';
import { type Labels, MetricSet } from './open-metrics.ts';

interface Facts {
  startedAt: string | null;
  endedAt: string | null;
}

/** A label's name has only letters, digits and underscores, and must not take that of another. */
function parameterLabels({ parameters }: CampaignResults): [label: string, parameter: string][] {
  const taken = new Map<string, string>();
  for (const { name } of parameters) {
    let label = `parameter_${name.replace(/\W/g, '_').toLowerCase()}`;
    while (taken.has(label)) label += '_';
    taken.set(label, name);
  }
  return [...taken];
}

function addCampaign(metrics: MetricSet, results: CampaignResults, choices: readonly ResultChoice[] = []): void {
  const names = parameterLabels(results);
  const trialCount = { name: 'trials', help: 'How many trials of a combination are in this state.' };
  for (const { values, trials, estimates } of results.combinations) {
    const labels: Labels = Object.fromEntries(names.map(([label, name]) => [label, values[name]?.text]));
    for (const [state, own] of groupBy(trials, (trial) => trial.state))
      metrics.add(trialCount, { ...labels, state }, own.length);
    const merged = estimates.filter((one) => choices.some((choice) => choice.isMerged && isChoice(one, choice)));
    for (const estimate of [...withoutMerged(estimates), ...merged]) {
      const [metric, own] = metricOfKind(estimate);
      metrics.add(metric, { ...labels, ...own }, estimate.mean);
      for (const end of ['low', 'high'] as const) {
        const help = `The ${end} end of the 95% interval of the mean over the trials.`;
        metrics.add(
          { ...metric, name: `${metric.name}_${end}`, help },
          { ...labels, ...own },
          estimate.interval?.[end],
        );
      }
    }
  }
}

/** Each adds its figures, and says when the record was made. */
const byKind: {
  [Kind in RecordKind]: (metrics: MetricSet, record: RecordOf<Kind>, narrowing: Narrowing) => Promise<Facts>;
} = {
  async run(metrics, { run: { record } }) {
    addRunFigures(metrics, record);
    addFollowers(metrics, record);
    return record;
  },
  async campaign(metrics, { campaign }, narrowing) {
    addCampaign(metrics, narrowed(await campaignResults(campaign), narrowing), narrowing.choices);
    return campaign.record;
  },
  async sizes(metrics, { folder, sweep }) {
    for (const row of sweep.sizes) {
      const run = await runOfSize(folder, row);
      if (run) addRunFigures(metrics, run.record, { size_bytes: row.sizeBytes });
    }
    return sweep;
  },
  async search(metrics, { folder, search }) {
    addSearch(metrics, search);
    for (const step of search.steps) {
      const run = await runOfStep(folder, step);
      if (run) addRunFigures(metrics, run.record, { step: step.number });
    }
    return search;
  },
  async fabric(metrics, record) {
    addCheckPorts(metrics, record.check);
    addCheckPaths(metrics, await withAllPaths(record));
    return record.check;
  },
  async acceptance(metrics, { acceptance }) {
    addAcceptance(metrics, acceptance);
    return acceptance;
  },
};

/** Samples bear the time at which the record ended, so that they can be loaded into Prometheus afterwards. */
export async function recordMetrics(
  record: StoredRecord,
  verdict: Verdict | null,
  narrowing: Narrowing,
): Promise<Pieces> {
  const { status, text } = standingOfRecord(record, verdict);
  if (status === 'running') throw inputError(`${record.id} is still going on.`, 'Export it once it has ended.');
  const metrics = new MetricSet();
  const passed = { name: 'passed', help: '1 only if the record passed. The outcome label says it in words.' };
  metrics.add(passed, { status, outcome: text }, status === 'pass');
  const findings = findingsOf(record, verdict);
  for (const one of ['fail', 'untested', 'warn'] as const) {
    const { length } = findings.filter((finding) => finding.status === one);
    metrics.add({ name: 'findings', help: 'How many findings have this status.' }, { status: one }, length);
  }
  const met = { name: 'threshold_met', help: '1 if a threshold was met, and 0 if it was missed or not measured.' };
  for (const checks of groupBy(verdict?.checks ?? [], ({ threshold, subject }) => `${threshold}\n${subject}`).values())
    metrics.add(
      met,
      { threshold: checks[0].threshold, subject: checks[0].subject },
      checks.every((one) => one.met),
    );
  const add = byKind[record.kind] as (metrics: MetricSet, record: StoredRecord, narrowing: Narrowing) => Promise<Facts>;
  const { startedAt, endedAt } = await add(metrics, record, narrowing);
  const common = { record: record.id, kind: record.kind, name: labelOf(record).name };
  return metrics.lines(common, new Date(endedAt ?? startedAt ?? Date.now()));
}
