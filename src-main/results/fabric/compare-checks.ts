// Two fabric checks, over the paths that both measured.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatNs } from '../../../src-shared/common/units.ts';
import type { CheckPath, FabricCheck, Reading } from '../../../src-shared/model/fabric/check.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { Change, Comparison } from '../../../src-shared/model/runs/comparison.ts';
import type { Figure, FigureKind } from '../../../src-shared/model/runs/figures.ts';
import { headlineOf } from '../../../src-shared/presentation/fabric-map.ts';
import { memoryOfCheck } from '../../../src-shared/presentation/memory-facts.ts';
import { changesAmong, deviceWarnings } from '../analysis/changes.ts';
import { differencesOf, observedMeans } from '../analysis/differences.ts';
import { CHECK_NAME } from './stored-check.ts';

export function figuresOfPath({ gbps, latencyNs, latencyP99Ns }: Reading): Figure[] {
  const timed = { patternId: null, measure: 'half-round-trip' } as const;
  const all: (FigureKind & { value: number | null })[] = [
    { result: 'throughput', patternId: null, measure: null, value: gbps },
    { result: 'p50', ...timed, value: latencyNs },
    { result: 'p99', ...timed, value: latencyP99Ns },
  ];
  return all.filter((figure): figure is Figure => Boolean(figure.value));
}

function pathsByName({ members, paths }: FabricCheck): Map<string, { ends: string[]; path: CheckPath }> {
  const named = paths.map((path) => ({ ends: [path.from, path.to].map((id) => members[id]?.alias ?? ''), path }));
  return new Map(named.map((one) => [one.ends.join(' to '), one]));
}

function hostChangesOf(a: FabricCheck, b: FabricCheck): Change[] {
  const factsOf = ({ members }: FabricCheck) =>
    members.flatMap(({ alias, device, mtuBytes, facts }) =>
      Object.entries({ 'device used': device, 'MTU used': String(mtuBytes), ...facts }).map(([what, value]) => ({
        what,
        alias,
        value,
      })),
    );
  const namesOf = ({ members }: FabricCheck) => [...new Set(members.map(({ host }) => host))];
  return changesAmong({ hosts: namesOf(a), facts: factsOf(a) }, { hosts: namesOf(b), facts: factsOf(b) });
}

export function compareChecks(a: FabricCheck, b: FabricCheck): Comparison {
  const [ofA, ofB] = [pathsByName(a), pathsByName(b)];
  const pairs = [...ofA].flatMap(([name, { ends, path }]) => {
    const other = ofB.get(name);
    return other ? { name, ends, a: path, b: other.path } : [];
  });
  if (pairs.length === 0) throw inputError('A and B have no path in common.', 'Compare two checks of the same hosts.');
  const groupOf = (label: string, some: typeof pairs) => {
    const observed = (side: 'a' | 'b') => observedMeans(some.flatMap((pair) => figuresOfPath(pair[side])));
    return { label, differences: differencesOf(observed('a'), observed('b')) };
  };
  const byEnd = groupBy(
    pairs.flatMap((pair) => pair.ends.map((alias) => ({ alias, pair }))),
    ({ alias }) => alias,
  );
  const ofHosts = [...(byEnd.size > 2 ? byEnd : [])]
    .map(([alias, own]) =>
      groupOf(
        `paths of ${alias}`,
        own.map(({ pair }) => pair),
      ),
    )
    .filter(({ differences }) => differences.some(({ finding }) => finding === 'better' || finding === 'worse'));
  const side = ({ id, name = CHECK_NAME, members }: FabricCheck) => ({
    id,
    name,
    devices: [...new Set(members.map(({ device }) => device))],
  });
  const cautions = (letter: 'a' | 'b', check: FabricCheck, { size }: typeof ofA): string[] => {
    const broken = pairs.filter((pair) => pair[letter].state !== 'ok').map(({ name }) => name);
    const name = letter.toUpperCase();
    return [
      check.verdict?.status !== 'healthy' && `${name}: ${headlineOf(check)}`,
      broken.length > 0 &&
        `${name} has ${counted(broken.length, 'broken path')}, with no figure to compare: ${listSome(broken)}.`,
      size > pairs.length && `${name} has ${counted(size - pairs.length, 'path')} that the other lacks.`,
    ].filter((text) => text !== false);
  };
  const settings = [
    { what: 'pairs', a: a.quick ? 'quick' : 'all', b: b.quick ? 'quick' : 'all' },
    { what: 'memory', a: memoryOfCheck(a), b: memoryOfCheck(b) },
    { what: 'time of each measurement', a: formatNs(a.timeNs), b: formatNs(b.timeNs) },
  ];
  return {
    basis: 'paths',
    a: side(a),
    b: side(b),
    groups: [groupOf('all paths', pairs), ...ofHosts],
    configChanges: settings.filter((one) => one.a !== one.b),
    hostChanges: hostChangesOf(a, b),
    warnings: [...deviceWarnings(side(a), side(b)), ...cautions('a', a, ofA), ...cautions('b', b, ofB)],
    // One bad path among thousands moves no mean.
    isPartial:
      b.verdict?.status !== 'healthy' ||
      ofA.size > pairs.length ||
      pairs.some((pair) => pair.a.state === 'ok' && pair.b.state !== 'ok'),
    // The hosts that are listed were picked from all of them.
    looks: byEnd.size > 2 ? (byEnd.size + 1) / (ofHosts.length + 1) : 1,
  };
}
