// The hosts that a run goes without: those that were excluded, and those that failed and were skipped. Pure.

import { isAliasOn, listRanges, listSome, mergeProblems, quotedName } from '../../src-shared/common/many-hosts.ts';
import { counted } from '../../src-shared/common/units.ts';
import { inputError, type Problem } from '../../src-shared/model/problem.ts';
import { closestName } from '../experiment/syntax/wording.ts';
import type { HostChoice } from './launcher.ts';

/** Refuses a name that is not among the hosts, since the host that was meant would stay in. */
export function withoutExcluded<Host extends { name: string }>(
  hosts: readonly Host[],
  exclude: readonly string[] = [],
): Host[] {
  const names = new Set(hosts.map(({ name }) => name));
  const [unknown, ...more] = exclude.filter((name) => !names.has(name));
  if (unknown !== undefined) {
    const meant = closestName(unknown, [...names]);
    throw inputError(
      `${listSome([unknown, ...more].map(quotedName))} cannot be excluded, not being among the hosts: ${listRanges([...names])}.`,
      meant && `Did you mean ${meant}?`,
    );
  }
  const excluded = new Set(exclude);
  const kept = hosts.filter(({ name }) => !excluded.has(name));
  if (kept.length === 0 && hosts.length > 0) throw inputError('Every host is excluded, so none is left to run on.');
  return kept;
}

/** The hosts to try, in order. */
export function chosenHosts<Host extends { name: string }>(
  hosts: readonly Host[],
  { exclude, only }: HostChoice,
): Host[] {
  const kept = withoutExcluded(hosts, exclude);
  if (!only) return kept;
  const missing = only.find((name) => !kept.some((host) => isAliasOn(host.name, name)));
  if (missing === undefined) return kept.filter((host) => only.some((name) => isAliasOn(host.name, name)));
  const why = exclude?.some((host) => isAliasOn(host, missing))
    ? 'is excluded'
    : `is not among the hosts: ${listRanges(kept.map(({ name }) => name))}`;
  throw inputError(`The config names ${quotedName(missing)}, which ${why}.`);
}

/** For a standing: the names where they are few. */
export function someHosts(names: readonly string[], total: number): string {
  const listed = listRanges(names, Number.POSITIVE_INFINITY);
  return names.length <= 3
    ? names.join(', ')
    : listed.length <= 40
      ? listed
      : `${names.length} of ${counted(total, 'host')}`;
}

export function excludedWarnings(exclude: readonly string[], total: number): Problem[] {
  const values = { leftOut: someHosts(exclude, total) };
  const about = { kind: 'input', code: 'host-excluded', message: 'excluded from this run.', values } as const;
  return mergeProblems(exclude.map((host) => ({ ...about, host })));
}

/** `failures` has the first problem of each host. */
export function skippedWarnings(failures: ReadonlyMap<string, Problem>, total: number): Problem[] {
  const values = { leftOut: someHosts([...failures.keys()], total) };
  return mergeProblems(
    [...failures].map(([host, { kind, message, code }]) => ({
      kind,
      code: 'host-skipped',
      host,
      message: `skipped, because it failed: ${message}`,
      values: { ...values, cause: code },
    })),
  );
}
