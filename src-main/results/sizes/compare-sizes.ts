// Two size sweeps, size by size.

import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { Comparison } from '../../../src-shared/model/runs/comparison.ts';
import type { SizeSweep } from '../../../src-shared/model/sizes.ts';
import { sizeLabel, standingOfSizes } from '../../../src-shared/presentation/size-table.ts';
import { pace } from '../../storage/pace.ts';
import { deviceWarnings, foldedChanges } from '../analysis/changes.ts';
import { compareRuns } from '../analysis/compare-runs.ts';
import { unlikeMeasureWarnings } from '../analysis/differences.ts';
import { combinationOf, runOfSize, type StoredSizes } from './stored-sizes.ts';

export async function compareSizes(a: StoredSizes, b: StoredSizes): Promise<Comparison> {
  const running = [a, b].find(({ sweep }) => sweep.outcome === 'running');
  if (running) throw inputError(`${running.sweep.id} is still going on.`, 'Compare it once it has ended.');
  const pairs: { label: string; sizeBytes: number; compared: Comparison }[] = [];
  for (const row of a.sweep.sizes) {
    const { sizeBytes } = row;
    const other = b.sweep.sizes.find((one) => one.sizeBytes === sizeBytes);
    const [ofA, ofB] = other ? [await runOfSize(a.folder, row), await runOfSize(b.folder, other)] : [];
    if (ofA && ofB)
      pairs.push({ label: combinationOf(sizeBytes).label, sizeBytes, compared: await compareRuns(ofA, ofB) });
    await pace();
  }
  if (pairs.length === 0) throw inputError('A and B have measured no size in common.');

  const side = ({ id, name, devices }: SizeSweep): Comparison['a'] => ({ id, name, devices });
  const cautions = (letter: string, sweep: SizeSweep): string[] => {
    const lonely = sweep.sizes.filter((row) => !pairs.some(({ sizeBytes }) => sizeBytes === row.sizeBytes));
    const labels = listSome(lonely.map(({ sizeBytes }) => sizeLabel(sizeBytes)));
    const { status, text, detail } = standingOfSizes(sweep);
    return [
      status !== 'pass' && `${letter}: ${text}. ${detail ?? ''}`.trim(),
      lonely.length > 0 && `${letter} has sizes that were not measured in both, and are not compared: ${labels}.`,
    ].filter((one) => one !== false);
  };
  const groups = pairs.map(({ label, compared }) => ({
    label,
    differences: compared.groups.flatMap(({ differences }) => differences),
  }));
  const changesIn = (kind: 'configChanges' | 'hostChanges'): Comparison['configChanges'] =>
    foldedChanges(pairs.map(({ label, compared }) => ({ label, changes: compared[kind] })));
  const lacksInterval = groups.some(({ differences }) => differences.every(({ interval }) => interval === null));
  return {
    basis: 'seconds',
    a: side(a.sweep),
    b: side(b.sweep),
    groups,
    configChanges: changesIn('configChanges'),
    hostChanges: changesIn('hostChanges'),
    warnings: [
      ...deviceWarnings(a.sweep, b.sweep),
      ...new Set(groups.flatMap(({ differences }) => unlikeMeasureWarnings(differences))),
      ...cautions('A', a.sweep),
      ...cautions('B', b.sweep),
      ...(lacksInterval ? ['An interval needs each size to be measured for at least 2 whole seconds.'] : []),
    ],
    isPartial: a.sweep.sizes.length > pairs.length || pairs.some(({ compared }) => compared.isPartial),
  };
}
