// The kinds of memory, and traffic that cannot work on a GPU's.
import { readNamedGpus } from '../../../src-shared/rdma/topology/named-gpus.ts';
import { type BufferMemory, Opcode, type TrafficPattern } from '../../../src-shared/wire/generated/messages.ts';
import { isGpu, usesGpu } from '../memory.ts';
import type { Roster } from './followers.ts';
import type { Place } from './place.ts';

function checkTraffic(place: Place, pattern: TrafficPattern, memory: BufferMemory): void {
  const { opRatio = [], inlineThreshold = 0 } = pattern.trafficCharacteristics ?? {};
  const isPingPong = Boolean(pattern.pingpongTraffic ?? pattern.shapedTraffic?.pingPong);
  const write = opRatio.findIndex(({ opCode, ratio }) => opCode === Opcode.RDMA_OP_WRITE && ratio > 0);
  if (isPingPong && write >= 0) {
    const message =
      'A WRITE ping-pong watches its buffer with the CPU, which cannot read GPU memory. Use RDMA_OP_WRITE_IMMEDIATE or RDMA_OP_SEND_RECEIVE.';
    place.at('op_ratio', write, 'op_code').error(message);
  }
  const postsFromGpu = isPingPong || isGpu(memory.kind) || memory.followers.some(({ kind }) => isGpu(kind));
  if (inlineThreshold > 0 && postsFromGpu) {
    const message =
      'Inline data is copied by the CPU, which cannot read GPU memory. Leave out inline_threshold, or use host memory.';
    place.at('inline_threshold').error(message);
  }
}

export function checkMemory(
  root: Place,
  memory: BufferMemory,
  patterns: readonly TrafficPattern[],
  group: Roster,
): void {
  const place = root.at('memory');
  const seen = new Set<number>();
  for (const [index, { followerId, kind }] of memory.followers.entries()) {
    const entry = place.at('followers', index);
    if (seen.has(followerId)) entry.at('follower_id').error(`Follower ${followerId} has a kind of memory already.`);
    else group.admits(entry.at('follower_id'), followerId);
    seen.add(followerId);
    if (!kind) entry.at('kind').error('This entry has no kind. Add MEMORY_HOST, MEMORY_CUDA or MEMORY_ROCM.');
  }
  if (!readNamedGpus(memory.gpu)) {
    const message =
      'gpu must be a number, a PCI address, or a list that names each adapter once, such as "mlx5_0=1,mlx5_1=0".';
    place.at('gpu').error(message);
  }
  if (usesGpu(memory)) {
    for (const [index, pattern] of patterns.entries())
      checkTraffic(root.at('traffic_patterns', index, 'traffic_characteristics'), pattern, memory);
    return;
  }
  if (memory.gpu) place.at('gpu').noEffect('no follower uses GPU memory');
  if (memory.registration) place.at('registration').noEffect('no follower uses GPU memory');
}
