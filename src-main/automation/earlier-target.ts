// Where a record was made, so that it can be made there again.

import { groupBy } from '../../src-shared/common/collections.ts';
import { ALL_DEVICES } from '../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import type { Target } from '../../src-shared/model/target.ts';
import { ranLocally } from '../../src-shared/presentation/run-facts.ts';
import { withoutExcluded } from '../hosts/absent-hosts.ts';
import { resolveHosts } from '../hosts/lists/resolve-hosts.ts';
import { isSavedList } from '../hosts/lists/store.ts';
import { isSlurmTarget } from '../hosts/slurm/allocation.ts';
import { readOrigin, readPlan } from '../results/campaigns/plan-file.ts';
import type { StoredRecord } from '../results/store/open-record.ts';
import { readTarget } from '../results/store/side-files.ts';
import { withGrace } from '../session/grace.ts';
import { absencesOf, localTarget, usable } from '../session/launchers.ts';
import { BY_HAND } from '../studies/run.ts';

interface Participant {
  alias: string;
  host: string;
  device: string | undefined;
}

/** Earlier releases kept only the target's name with a run or a check, so its hosts are those that took part. */
async function fromName(description: string, followers: readonly Participant[]): Promise<Target> {
  if (isSlurmTarget(description)) return { description, fabric: {}, remote: null, slurm: true };
  if (description === 'local' && followers.length === 0 && isSavedList(description)) {
    throw inputError(
      'It does not say whether it ran on this computer or on the list "local".',
      'Add --local, or --hosts local.',
      'target-needed',
    );
  }
  if (ranLocally({ target: description, followers })) return localTarget();
  const reading = resolveHosts(description);
  const listed = await reading.then(
    ({ hosts }) => hosts,
    () => [],
  );
  const hosts = [...groupBy(followers, ({ host }) => host)].map(([name, own]) => ({
    ...(listed.find((host) => host.name === name) ?? { name }),
    ...(own.some(({ alias, device }) => alias === `${name}/${device}`) && { device: ALL_DEVICES }),
    followers: own.length,
  }));
  return { description, fabric: {}, remote: { hosts: hosts.length > 0 ? hosts : (await reading).hosts, ssh: {} } };
}

export async function earlierTarget(record: StoredRecord): Promise<Target> {
  if (record.kind === 'campaign') return (await readPlan(record.campaign.folder)).target;
  const stored = record.folder === null ? null : await readTarget(record.folder);
  if (stored) return stored;
  if (record.kind === 'search') return fromName(record.search.target, []);
  if (record.kind === 'sizes') return fromName(record.sweep.target, []);
  if (record.kind === 'acceptance')
    throw inputError(
      `${record.path} does not say how its hosts are reached.`,
      'Add --hosts HOSTS, or --local.',
      'target-needed',
    );
  if (record.kind === 'fabric') {
    const { target, members } = record.check;
    const named = await fromName(target, members);
    const [device, other] = new Set(members.map((member) => member.device));
    return other === undefined && device !== undefined ? { ...named, fabric: { device } } : named;
  }
  const { target, followers } = record.run.record;
  const origin = record.folder === null ? null : await readOrigin(record.folder);
  if (origin?.target) return origin.target;
  if (origin || target === BY_HAND) {
    const why = origin
      ? "The run's hosts were acquired for its campaign, and given back."
      : "The run's followers were started by hand.";
    throw inputError(why, 'Add --hosts HOSTS, or --local.', 'target-needed');
  }
  return fromName(
    target,
    followers.map(({ alias, host, choice }) => ({ alias, host, device: choice?.device })),
  );
}

/** A remote target with no hosts names no place, and only changes the settings of the earlier one. */
export const NO_PLACE: Target = { description: '', fabric: {}, remote: { hosts: [], ssh: {} } };

export function namesPlace({ remote }: Target): boolean {
  return remote?.hosts.length !== 0;
}

export async function targetForRepeat(record: StoredRecord, given: Target): Promise<Target> {
  if (namesPlace(given)) return usable(given);
  const earlier = await earlierTarget(record);
  if (earlier.slurm && record.kind !== 'campaign')
    throw inputError(
      `It was on ${earlier.description}.`,
      'Add --slurm inside an allocation, or --hosts HOSTS.',
      'target-needed',
    );
  const stated = <Settings extends object>(settings: Settings | undefined): Partial<Settings> =>
    Object.fromEntries(Object.entries(settings ?? {}).filter(([, value]) => value !== undefined)) as Partial<Settings>;
  const { remote } = earlier;
  const exclude = [...(earlier.exclude ?? []), ...(given.exclude ?? [])];
  if (!remote && !earlier.slurm && (given.exclude || given.skipFailedHosts))
    throw inputError('It ran on this computer, so it has no hosts to leave out.');
  if (remote?.hosts.length) withoutExcluded(remote.hosts, exclude);
  return {
    ...withGrace(earlier, given.graceMs),
    ...absencesOf({ exclude, skipFailedHosts: given.skipFailedHosts ?? earlier.skipFailedHosts }),
    fabric: { ...earlier.fabric, ...given.fabric },
    remote: remote && {
      ...remote,
      ...stated(given.remote ?? {}),
      hosts: remote.hosts,
      ssh: { ...remote.ssh, ...stated(given.remote?.ssh) },
    },
  };
}
