// What differs between two runs apart from their results.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { describeSplit, listRanges, listSome } from '../../../src-shared/common/many-hosts.ts';
import type { Change } from '../../../src-shared/model/runs/comparison.ts';
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { deviceLabel, devicesLabel } from '../../../src-shared/presentation/run-labels.ts';
import { factsOf } from '../../hosts/diagnosis/differences.ts';
import type { StoredRun } from '../history/stored-run.ts';
import { configDifferences } from './config-differences.ts';

export async function configChanges(a: StoredRun, b: StoredRun): Promise<Change[]> {
  const differences = configDifferences([await a.configText(), await b.configText()]);
  return differences.map(({ path, values, label, texts }) => ({
    what: path,
    a: values[0] ?? null,
    b: values[1] ?? null,
    words: { what: label, a: texts[0] ?? '', b: texts[1] ?? '' },
  }));
}

interface HostFacts {
  hosts: string[];
  /** A property's value on each host or follower that shows one. */
  facts: { what: string; alias: string; value: string }[];
}

function setting({ hosts, followers, verbslabVersion }: RunRecord): HostFacts {
  const stated = (alias: string, facts: [string, string | number | null | undefined][]) =>
    facts.flatMap(([what, value]) => (value === undefined || value === null ? [] : { what, alias, value: `${value}` }));
  const all = [
    ...stated('', [['VerbsLab', verbslabVersion]]),
    ...followers.flatMap(({ alias, choice }) =>
      stated(alias, [
        ['device used', choice && deviceLabel(choice.device)],
        ['port used', choice?.ibPort],
        ['GID index used', choice?.gidIndex],
        ['MTU used', choice?.mtuBytes],
        ['service level used', choice?.serviceLevel],
        ['traffic class used', choice?.trafficClass],
      ]),
    ),
    // A stored inventory is not checked when it is read, and may be cut down.
    ...hosts.flatMap(({ name, inventory }) => (inventory?.adapters ? stated(name, factsOf(inventory)) : [])),
  ];
  return { hosts: hosts.map(({ name }) => name), facts: all };
}

export function hostChanges(a: RunRecord, b: RunRecord): Change[] {
  return changesAmong(setting(a), setting(b));
}

function describeValues(entries: HostFacts['facts']): string {
  const values = [...new Set(entries.map(({ value }) => value))];
  if (values.length === 1) return values[0] ?? '';
  // On rails, each follower is named after its device.
  return entries.every(({ alias, value }) => alias.endsWith(`/${value}`)) ? listRanges(values) : describeSplit(entries);
}

/** A property that only one side's hosts show is left out, since that says nothing of the others. */
export function changesAmong(a: HostFacts, b: HostFacts): Change[] {
  const [namesA, namesB] = [a.hosts, b.hosts];
  const only = (names: string[], others: string[]) => listSome(names.filter((name) => !others.includes(name))) || null;
  const lonely = { what: 'hosts that the other lacks', a: only(namesA, namesB), b: only(namesB, namesA) };
  const ofB = groupBy(b.facts, ({ what }) => what);
  const changes = [...groupBy(a.facts, ({ what }) => what)].flatMap(([what, before]) => {
    const after = ofB.get(what);
    if (!after) return [];
    const [was, is] = [describeValues(before), describeValues(after)];
    return was === is ? [] : { what, a: was, b: is };
  });
  return lonely.a || lonely.b ? [lonely, ...changes] : changes;
}

export interface FoundChanges {
  label: string;
  changes: Change[];
}

/** Each once. One that holds for only some combinations names them. */
export function foldedChanges(found: readonly FoundChanges[]): Change[] {
  const all = found.flatMap(({ label, changes }) => changes.map((change) => ({ label, change })));
  return [...groupBy(all, ({ change }) => JSON.stringify(change)).values()].map((same) => {
    const { change } = same[0];
    const where = listSome(
      same.map(({ label }) => label),
      2,
    );
    if (same.length === found.length) return change;
    const at = <Told extends { what: string }>(told: Told): Told => ({ ...told, what: `${told.what} (at ${where})` });
    return { ...at(change), ...(change.words && { words: at(change.words) }) };
  });
}

export function deviceWarnings(a: Pick<RunRecord, 'devices'>, b: Pick<RunRecord, 'devices'>): string[] {
  const [ofA, ofB] = [a, b].map(({ devices }) => devicesLabel({ devices: devices.toSorted() }));
  const isKnown = a.devices.length > 0 && b.devices.length > 0;
  return !isKnown || ofA === ofB ? [] : [`The devices differ: A used ${ofA}, and B used ${ofB}.`];
}
