// What an experiment says of memory that fits none of the followers who came.
import { listSome } from '../../src-shared/common/many-hosts.ts';
import type { Inventory } from '../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { readNamedGpus } from '../../src-shared/rdma/topology/named-gpus.ts';
import type { BufferMemory, FollowerPlan } from '../../src-shared/wire/generated/messages.ts';
import { isOnlyTarget } from '../experiment/memory.ts';

/** `parts` are by follower id. */
export function unfitMemory(
  memory: BufferMemory | null,
  parts: readonly FollowerPlan[],
  members: readonly { inventory: Inventory }[],
): Problem[] {
  if (!memory) return [];
  const problems: Problem[] = [];
  if (memory.targetKind && !parts.some(({ patterns }) => isOnlyTarget(patterns))) {
    problems.push({
      kind: 'input',
      code: 'no-pure-target',
      message: 'The experiment gives the targets a kind of memory, but every follower initiates too.',
      remedy: 'Send one way, or give single followers their kinds in memory.followers.',
    });
  }
  const present = new Set(members.flatMap(({ inventory }) => inventory.adapters.map(({ name }) => name)));
  const unknown = (readNamedGpus(memory.gpu) ?? []).flatMap(({ adapter }) =>
    adapter && !present.has(adapter) ? adapter : [],
  );
  if (unknown.length > 0 && members.length > 0) {
    const message = `The experiment names a GPU for ${listSome(unknown)}, and no host has such an adapter.`;
    problems.push({ kind: 'input', code: 'no-such-gpu', message });
  }
  return problems;
}
