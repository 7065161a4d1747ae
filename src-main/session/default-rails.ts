import { COMPUTE_RAILS } from '../../src-shared/model/hosts/host-list.ts';
import type { Target } from '../../src-shared/model/target.ts';

/** Every compute rail, wherever neither a flag nor the host list names a device. This computer keeps its own default. */
export function onRailsByDefault(target: Target): Target {
  const { fabric, remote, slurm } = target;
  if (fabric.device !== undefined || (!remote && !slurm)) return target;
  if (!remote?.hosts.some(({ device }) => device !== undefined))
    return { ...target, fabric: { ...fabric, device: COMPUTE_RAILS } };
  const hosts = remote.hosts.map((host) => ({ ...host, device: host.device ?? COMPUTE_RAILS }));
  return { ...target, remote: { ...remote, hosts } };
}
