import { groupBy } from '../../../src-shared/common/collections.ts';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { fieldNamed, hostSetting } from '../field-values.ts';
import { namedByPort } from './collector.ts';

export interface HostEdits {
  add: readonly HostEntry[];
  /** Names. */
  drop: readonly string[];
  /** The names that `set` and `unset` apply to. Undefined means all. */
  only: readonly string[] | undefined;
  /** Each is `setting=value`. */
  set: readonly string[];
  unset: readonly string[];
}

/** A host's name without the port that tells it from others behind its address. */
function bareName(host: HostEntry): string {
  const { hostname } = host;
  const hasPort = hostname !== undefined && namedByPort({ ...host, name: hostname }).name === host.name;
  return hasPort ? hostname : host.name;
}

/** Parts `added` into those that the list has, and the others. One on another port gets that port in its name. */
export function newHosts(
  present: readonly HostEntry[],
  added: readonly HostEntry[],
): { fresh: HostEntry[]; repeated: HostEntry[] } {
  const byBareName = groupBy(present, (host) => bareName(host).toLowerCase());
  const fresh: HostEntry[] = [];
  const repeated: HostEntry[] = [];
  for (const host of added) {
    const namesakes = byBareName.get(bareName(host).toLowerCase()) ?? [];
    // A name alone stands for the host that has this name, wherever its settings say that it is.
    const isSame = (one: HostEntry): boolean =>
      (one.port ?? 22) === (host.port ?? 22) ||
      (host.port === undefined && one.hostname !== undefined && bareName(one) === one.name);
    if (namesakes.some(isSame)) repeated.push(host);
    else fresh.push(namesakes.length > 0 && bareName(host) === host.name ? namedByPort(host) : host);
  }
  return { fresh, repeated };
}

/** Drops, adds, and then changes settings. A name that is not in the list is a mistake. */
export function editHosts(hosts: readonly HostEntry[], edits: HostEdits): HostEntry[] {
  const among = (list: readonly HostEntry[], names: readonly string[]): Set<string> => {
    const present = new Set(list.map(({ name }) => name));
    const stranger = names.find((name) => !present.has(name));
    if (stranger !== undefined) throw inputError(`${stranger} is not in the list.`);
    return new Set(names);
  };
  const dropped = among(hosts, edits.drop);
  const kept = hosts.filter(({ name }) => !dropped.has(name));
  const { fresh, repeated } = newHosts(kept, edits.add);
  if (repeated[0]) throw inputError(`${repeated[0].name} is in the list already.`);
  const edited = [...kept, ...fresh];
  const chosen = edits.only && among(edited, edits.only);
  const changes = [
    ...edits.unset.map((key) => ({ [fieldNamed(key)]: undefined })),
    ...edits.set.map((assignment) => {
      const [key = '', value] = assignment.split(/=(.*)/s);
      if (value === undefined) throw inputError(`${quotedName(assignment)} is not of the form setting=value.`);
      return hostSetting(fieldNamed(key), value);
    }),
  ];
  return edited.map((host) =>
    chosen?.has(host.name) === false ? host : changes.reduce<HostEntry>((sum, change) => ({ ...sum, ...change }), host),
  );
}
