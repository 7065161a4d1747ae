import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { fieldNamed, hostSetting } from '../field-values.ts';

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

/** Drops, adds, and then changes settings. A name that is not in the list is a mistake. */
export function editHosts(hosts: readonly HostEntry[], edits: HostEdits): HostEntry[] {
  const among = (list: readonly HostEntry[], names: readonly string[]): Set<string> => {
    const present = new Set(list.map(({ name }) => name));
    const stranger = names.find((name) => !present.has(name));
    if (stranger !== undefined) throw inputError(`${stranger} is not in the list.`);
    return new Set(names);
  };
  const dropped = among(hosts, edits.drop);
  const edited = [...hosts.filter(({ name }) => !dropped.has(name)), ...edits.add];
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
