// Whether a campaign can run on a target.

import { sumOf } from '../../../src-shared/common/collections.ts';
import { counted } from '../../../src-shared/common/units.ts';
import { stages } from '../../../src-shared/model/campaigns/plan.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import type { Expansion } from '../../experiment/expand/expansion.ts';
import { withoutExcluded } from '../../hosts/absent-hosts.ts';
import { fabricSettingsFor, followerCountOf } from '../../hosts/follower-specs.ts';
import { refuseUnlessLinux } from '../../storage/platform.ts';

/** A remote target with no hosts takes the file's own. */
export function withFileHosts(target: Target, { hosts, hostSupply, remoteDir }: Expansion): Target {
  if (!target.remote) return target;
  const remote = { ...target.remote, remoteDir: target.remote.remoteDir ?? remoteDir };
  if (remote.hosts.length > 0) return { ...target, remote };
  if (hostSupply) return { ...target, description: `hosts from ${hostSupply.acquire.args[0]}`, remote };
  if (hosts.length === 0)
    throw inputError('The file names no hosts.', 'Add --local, or --hosts HOSTS.', 'file-names-no-hosts');
  return { ...target, description: hosts.map(({ name }) => name).join(','), remote: { ...remote, hosts } };
}

/** Refuses what would fail, or be mislabelled, on this target. */
export function checkTarget({ fabric, remote, slurm, exclude }: Target, expansion: Expansion): void {
  if (!remote) refuseUnlessLinux('Running a campaign on this computer');
  const hosts = remote?.hosts.length ? withoutExcluded(remote.hosts, exclude) : [];
  const settings = [fabric, ...hosts.map((host) => fabricSettingsFor(host, fabric))];
  if (expansion.variedFields.includes('traffic_class') && settings.some((one) => one.trafficClass !== undefined)) {
    throw inputError(
      'traffic_class is varied, but the traffic class that the hosts are given would replace every value.',
      'Leave out --traffic-class and that of the host list, or do not vary it.',
      'traffic-class-replaced',
    );
  }
  const hostWork = [...stages, 'send', 'fetch'] as const;
  if (slurm && expansion.procedures.some((procedure) => hostWork.some((kind) => procedure[kind].length > 0))) {
    throw inputError(
      'The campaign has commands or files for its hosts, which need SSH, and --slurm only starts followers.',
      'Use --hosts "$SLURM_JOB_NODELIST" if the nodes allow SSH, or do that work with srun in the job script.',
    );
  }
  if (hosts.length === 0) return;
  const needed = Math.max(...expansion.combinations.map(({ groupSize, takesAll }) => (takesAll ? 2 : groupSize)));
  const most = sumOf(hosts, (host) => followerCountOf(host, fabric) ?? Number.POSITIVE_INFINITY);
  if (most < needed) {
    throw inputError(
      `The campaign needs ${counted(needed, 'follower')}, and its hosts have ${most}.`,
      'Add hosts, give hosts more followers, or lower group_size.',
    );
  }
  const calls = expansion.procedures.flatMap((procedure) => stages.flatMap((stage) => procedure[stage]));
  const beyond = calls.flatMap(({ onHosts }) => onHosts).find((index) => index >= hosts.length);
  if (beyond !== undefined) {
    throw inputError(
      `on_hosts names host ${beyond}, counting from 0, but the list has only ${counted(hosts.length, 'host')}.`,
    );
  }
}
