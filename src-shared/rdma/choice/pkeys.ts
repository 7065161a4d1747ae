// Chooses one InfiniBand partition for a group, by the P_Keys' values, since each port keeps them at indexes of its own.

import { bestOf, groupBy } from '../../common/collections.ts';
import { listSome } from '../../common/many-hosts.ts';
import type { Pkey } from '../../model/hosts/inventory.ts';
import type { Problem } from '../../model/problem.ts';
import { managesNvlink } from '../topology/ports.ts';
import { type Candidate, hostOf } from './candidates.ts';
import { portName } from './faults.ts';

const FULL_MEMBER = 0x8000;
const ASK_THE_MANAGER =
  "Have the subnet manager make the ports full members of one partition, as in opensm's partitions.conf.";

const partitionOf = ({ key }: Pkey): number => key & ~FULL_MEMBER;
const isFull = ({ key }: Pkey): boolean => (key & FULL_MEMBER) !== 0;

export function formatPkey(key: number): string {
  return `0x${key.toString(16).padStart(4, '0')}`;
}

/** The entries that a member may use, full memberships first. */
function entriesOf({ port: { pkeys = [] }, member: { settings } }: Candidate): Pkey[] {
  const allowed = pkeys.filter(({ index }) => index === (settings.pkeyIndex ?? index));
  return [...allowed.filter(isFull), ...allowed.filter((entry) => !isFull(entry))];
}

export interface PkeyDecision {
  /** Absent for a port that shows no table. */
  indexes: Map<Candidate, number>;
  /** Of those that cannot take part. */
  refusals: Map<Candidate, Problem>;
  warnings: Problem[];
}

export function choosePkeys(picks: readonly Candidate[]): PkeyDecision {
  const known = picks.filter(({ adapter, port }) => port.pkeys && !managesNvlink(adapter));
  const isGiven = ({ member }: Candidate): boolean => member.settings.pkeyIndex !== undefined;
  const memberships = known.flatMap((pick) =>
    [...groupBy(entriesOf(pick), partitionOf).values()].map(([entry]) => ({ pick, entry })),
  );
  const partitions = groupBy(memberships, ({ entry }) => partitionOf(entry)).values();
  const chosen =
    bestOf(partitions, (members) => {
      const full = members.filter(({ entry }) => isFull(entry)).length;
      const given = members.filter(({ pick }) => isGiven(pick)).length;
      // Limited members reach only full ones, so a partition without any connects nobody.
      return [given, full > 0 ? members.length : 0, full, -members[0].entry.index];
    }) ?? [];
  const decision: PkeyDecision = {
    indexes: new Map(chosen.map(({ pick, entry }) => [pick, entry.index])),
    refusals: new Map(),
    warnings: [],
  };
  // What the user has set is tried all the same, and a lone host may have partners that we do not see.
  const isAlone = groupBy(picks, ({ member }) => hostOf(member)).size < 2;
  const object = (pick: Candidate, code: Problem['code'], fault: string): void => {
    const table = listSome((pick.port.pkeys ?? []).map(({ index, key }) => `${formatPkey(key)} at index ${index}`));
    const message = `${portName(pick.adapter, pick.port)} ${fault}. Its P_Keys are ${table}.`;
    const remedy = isGiven(pick) ? 'Name another P_Key index, or none to have it chosen.' : ASK_THE_MANAGER;
    const problem: Problem = { kind: 'device', code, message, remedy, host: pick.member.alias };
    if (isGiven(pick) || isAlone) decision.warnings.push(problem);
    else decision.refusals.set(pick, problem);
  };
  const name = chosen[0] ? `partition ${formatPkey(partitionOf(chosen[0].entry))}` : '';
  for (const pick of known.filter((one) => !decision.indexes.has(one))) {
    if (entriesOf(pick).length === 0)
      object(pick, 'pkey-empty', `has no key at index ${pick.member.settings.pkeyIndex}`);
    else object(pick, 'pkey-not-shared', `would not be in ${name}, which the other ports use`);
  }
  const limited = chosen.filter(({ entry }) => !isFull(entry)).map(({ pick }) => pick);
  if (limited.length === chosen.length && known.length === picks.length) {
    const fault = `is a limited member of ${name}, as the others are, and limited members cannot reach each other`;
    for (const pick of limited) object(pick, 'pkey-limited', fault);
  } else if (limited.length > 1) {
    const message = `${listSome(limited.map(({ member }) => member.alias))} are limited members of ${name}, so they cannot reach each other.`;
    decision.warnings.push({ kind: 'device', code: 'pkey-limited', message, remedy: ASK_THE_MANAGER });
  }
  return decision;
}
