// What is different about the hosts of two runs.
import type { RunRecord } from '../../../src-shared/model/runs/record.ts';
import { differencesAmong } from '../../hosts/diagnosis/differences.ts';

export interface HostChange {
  /** A host, or a follower's alias. */
  subject: string;
  property: string;
  before: string;
  after: string;
}

function followerFacts({
  host,
  verbslabVersion,
  choice,
  setUp,
}: RunRecord['followers'][number]): Record<string, string | undefined> {
  return {
    host,
    VerbsLab: verbslabVersion ?? undefined,
    device: choice?.device,
    port: choice?.ibPort.toString(),
    'GID index': choice?.gidIndex.toString(),
    address: choice?.address,
    'path MTU': choice?.mtuBytes.toString(),
    'service level': choice?.serviceLevel.toString(),
    'RDMA CM': setUp?.rdmaCm ? 'used' : 'not used',
    GPU: setUp?.gpu?.address,
    'GPU distance': setUp?.gpu?.distance || undefined,
    'GPU registration': setUp?.gpu?.registration,
  };
}

/** Null if either run ended before its hosts were inspected. Followers are matched by id. */
export function changesBetween(earlier: RunRecord, later: RunRecord): HostChange[] | null {
  const inspected = ({ hosts }: RunRecord) => hosts.length > 0 && hosts.every(({ inventory }) => inventory);
  if (!inspected(earlier) || !inspected(later)) return null;
  const inventoryOf = ({ hosts }: RunRecord, host: string) => hosts.find(({ name }) => name === host)?.inventory;
  const compared = new Set<string>();
  return later.followers.flatMap((follower) => {
    const old = earlier.followers.find(({ id }) => id === follower.id);
    const [before, after] = [old && inventoryOf(earlier, old.host), inventoryOf(later, follower.host)];
    if (!old || !before || !after) return [];
    const [oldFacts, newFacts] = [followerFacts(old), followerFacts(follower)];
    const changes = Object.keys(newFacts).flatMap((property): HostChange | [] => {
      const [was = 'none', is = 'none'] = [oldFacts[property], newFacts[property]];
      return was === is ? [] : { subject: follower.alias, property, before: was, after: is };
    });
    if (compared.has(follower.host)) return changes;
    compared.add(follower.host);
    const differences = differencesAmong([
      { host: 'before', inventory: before },
      { host: 'after', inventory: after },
    ]);
    const ofHost = differences.map(({ property, groups }): HostChange => {
      const valueOn = (side: string) => groups.find(({ hosts }) => hosts.includes(side))?.value ?? '';
      return { subject: follower.host, property, before: valueOn('before'), after: valueOn('after') };
    });
    return [...ofHost, ...changes];
  });
}
