// Two single runs. Their only evidence of noise is how their own seconds vary.

import { uncertaintyOfSeries } from '../../../src-shared/common/statistics.ts';
import { counted } from '../../../src-shared/common/units.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { Comparison } from '../../../src-shared/model/runs/comparison.ts';
import { type Figure, figuresOf, latencyFields, type ResultName } from '../../../src-shared/model/runs/figures.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { warningTexts } from '../../../src-shared/presentation/run-labels.ts';
import { doubtOf } from '../../../src-shared/presentation/standing.ts';
import type { StoredRun } from '../history/stored-run.ts';
import { configChanges, deviceWarnings, hostChanges } from './changes.ts';
import { differencesOf, type Observed, unlikeMeasureWarnings } from './differences.ts';
import { hullOf, type Section, sectionsOf, spanOfPart } from './sections.ts';

// What a section needs before its figure says anything: for a percentile, five samples beyond it.
const samplesNeeded = { mean: 1, p50: 10, p99: 500, 'p99.9': 5000, 'p99.99': 50_000 } as const;
const FEW_SECTIONS = 10;

function isSectioned(result: ResultName): result is keyof typeof samplesNeeded {
  return result in samplesNeeded;
}

/** Null for an extreme, which happens once in a run, and where the section has too few samples. */
function valueIn(section: Section, { result, measure }: Figure): number | null {
  if (result === 'throughput') return section.gbps;
  if (result === 'ops') return section.opsPerSecond;
  if (!measure || !isSectioned(result)) return null;
  const timed = section.latencies.get(measure)?.summary();
  return timed && timed.samples >= samplesNeeded[result] ? timed[latencyFields[result]] : null;
}

async function observe(run: StoredRun): Promise<Observed[]> {
  const figures = figuresOf(run.record);
  const patternIds = [...new Set(figures.map(({ patternId }) => patternId))];
  const scopes = patternIds.map((patternId) => {
    const parts = run.record.parts.filter((part) => (patternId ?? part.patternId) === part.patternId);
    return { patternId, ...hullOf(parts.map(spanOfPart)) };
  });
  const sections = await sectionsOf(run, scopes);
  return figures.map((figure) => {
    const all = (sections[patternIds.indexOf(figure.patternId)] ?? []).map((section) => valueIn(section, figure));
    const values = all.every((value) => value !== null) ? all : [];
    return { ...figure, count: values.length, uncertainty: uncertaintyOfSeries(figure.value, values) };
  });
}

function cautions(side: string, record: RunRecord, observed: readonly Observed[]): string[] {
  const { id, outcome } = record;
  const warnings = warningTexts(record);
  if (outcome === 'running') throw inputError(`Run ${id} is still going on.`, 'Compare it once it has ended.');
  const seconds = observed.reduce((most, { count }) => Math.max(most, count), 0);
  return [
    outcome !== 'passed' && `${side} did not pass. What it measured only in part is not compared.`,
    observed.length > 0 &&
      seconds < FEW_SECTIONS &&
      `${side} has ${counted(seconds, 'whole stored second')}, ${seconds < 2 ? 'and an interval needs 2' : 'too few to judge its autocorrelation well'}.`,
    warnings.length > 0 && `${side} has ${counted(warnings.length, 'warning')}.`,
  ].filter((text) => text !== false);
}

export async function compareRuns(a: StoredRun, b: StoredRun): Promise<Comparison> {
  const [ofA, ofB] = [await observe(a), await observe(b)];
  const differences = differencesOf(ofA, ofB);
  const side = ({ id, name, devices }: RunRecord) => ({ id, name, devices });
  return {
    basis: 'seconds',
    a: side(a.record),
    b: side(b.record),
    groups: [{ label: '', differences }],
    configChanges: await configChanges(a, b),
    hostChanges: hostChanges(a.record, b.record),
    warnings: [
      ...deviceWarnings(a.record, b.record),
      ...unlikeMeasureWarnings(differences),
      ...cautions('A', a.record, ofA),
      ...cautions('B', b.record, ofB),
    ],
    isPartial: [a, b].some(({ record }) => record.outcome !== 'passed' || doubtOf(record) !== undefined),
  };
}
