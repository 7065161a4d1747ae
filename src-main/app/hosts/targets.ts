import { isDeepStrictEqual } from 'node:util';
import type { StudyTarget } from '../../../src-shared/api/hosts.ts';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { FabricSettings } from '../../../src-shared/model/hosts/inventory.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { recordKinds } from '../../../src-shared/model/records.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { NO_PLACE, targetForRepeat } from '../../automation/earlier-target.ts';
import { deviceSetting, fabricNumber } from '../../hosts/field-values.ts';
import { loadHostList, savedListNames } from '../../hosts/lists/store.ts';
import type { StoredRecord } from '../../results/store/open-record.ts';
import { findRecord } from '../../results/store/open-record.ts';
import { absencesOf, localTarget, usable } from '../../session/launchers.ts';
import { remoteOptions, withKeptGrace } from './deployment-settings.ts';

/** Only the settings that were given, so that the result can be laid over the hosts' own. */
export function fabricOf({ fabric = {} }: StudyTarget): FabricSettings {
  if (fabric.device !== undefined) deviceSetting(fabric.device);
  if (fabric.mtuBytes !== undefined) fabricNumber('mtuBytes', String(fabric.mtuBytes));
  return Object.fromEntries(Object.entries(fabric).filter(([, value]) => value !== undefined));
}

async function listToRunOn(name: string): ReturnType<typeof loadHostList> {
  const list = await loadHostList(name);
  if (list.hosts.length > 0) return list;
  throw inputError(`The list ${quotedName(list.name)} has no hosts.`, 'Add some on the Hosts screen.');
}

async function placeOf(chosen: StudyTarget): Promise<Target> {
  const fabric = fabricOf(chosen);
  if (chosen.kind === 'local')
    return { ...localTarget(fabric), ...(chosen.followers && { followers: chosen.followers }) };
  const absences = absencesOf(chosen);
  if (chosen.kind === 'record')
    return targetForRepeat(await findRecord(chosen.id, recordKinds), { ...NO_PLACE, fabric, ...absences });
  const { name, hosts } = await listToRunOn(chosen.name);
  return { description: name, fabric, ...absences, remote: { hosts, ...(await remoteOptions()) } };
}

export async function targetOf(chosen: StudyTarget): Promise<Target> {
  return withKeptGrace(await placeOf(chosen));
}

/** Refuses now what would keep any agent from starting. */
export async function usableTargetOf(chosen: StudyTarget): Promise<Target> {
  return usable(await targetOf(chosen));
}

export async function choiceOfTarget(record: StoredRecord): Promise<StudyTarget> {
  const target = await targetForRepeat(record, NO_PLACE);
  const { description, fabric, remote, followers } = target;
  if (!remote) return { kind: 'local', fabric, followers };
  const names = (await savedListNames()).sort((a, b) => Number(b === description) - Number(a === description));
  for (const name of names) {
    const list = await loadHostList(name).catch(() => null);
    if (isDeepStrictEqual(list?.hosts, remote.hosts)) return { kind: 'list', name, fabric, ...absencesOf(target) };
  }
  return { kind: 'record', id: record.id, fabric, ...absencesOf(target) };
}
