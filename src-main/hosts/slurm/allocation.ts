// What the environment says about the Slurm job that this process is in.
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import { MAX_HOSTS } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import { expandRange, splitOutside } from '../../experiment/host-ranges.ts';
import { refuseUnlessLinux } from '../../storage/platform.ts';

export interface Allocation {
  jobId: string;
  /** As Slurm wrote it: `gpu[01-16]`. */
  nodeList: string;
  nodes: string[];
  /** For the leader to listen on. 0 means any. */
  port: number;
}

function nodesIn(nodeList: string): string[] {
  const nodes: string[] = [];
  try {
    for (const pattern of splitOutside(nodeList, /[,\s]/))
      nodes.push(...expandRange(pattern, MAX_HOSTS - nodes.length));
  } catch (error) {
    throw inputError(`SLURM_JOB_NODELIST cannot be read. ${messageOf(error)}`);
  }
  return [...new Set(nodes)];
}

export function readAllocation(env: NodeJS.ProcessEnv): Allocation {
  refuseUnlessLinux('--slurm');
  const { SLURM_JOB_ID: jobId, SLURM_JOB_NODELIST: nodeList = '', VERBSLAB_SLURM_PORT: port } = env;
  const nodes = nodesIn(nodeList);
  if (!jobId || nodes.length === 0) {
    throw inputError(
      `--slurm works only inside a Slurm allocation, and ${jobId ? 'SLURM_JOB_NODELIST' : 'SLURM_JOB_ID'} is not set.`,
      'Put `salloc --nodes=2 --exclusive` in front of the command, or run it from an sbatch script.',
    );
  }
  if (port && !(/^\d+$/.test(port) && Number(port) <= 65_535)) {
    throw inputError(`VERBSLAB_SLURM_PORT must be a port's number, not ${quotedName(port)}.`);
  }
  return { jobId, nodeList, nodes, port: Number(port ?? 0) };
}

const TARGET_PREFIX = 'Slurm nodes ';

/** For a run's record. */
export function slurmTarget({ nodeList }: Allocation): string {
  return TARGET_PREFIX + nodeList;
}

export function isSlurmTarget(description: string): boolean {
  return description.startsWith(TARGET_PREFIX);
}
