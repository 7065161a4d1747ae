import type { ReactNode } from 'react';
import { type BufferMemory, GpuRegistration, MemoryKind } from '../../../../src-shared/wire/generated/messages.ts';
import { memoryLabels } from '../../../parts/experiment/memory-names.ts';
import { wholeNumber, words } from '../../../parts/experiment/notations.ts';
import { Choice, Input } from '../../../parts/form/controls.tsx';
import { Inside, List } from '../../../parts/form/structure.tsx';
import { lowestUnused } from '../../../parts/form/values.ts';

const kinds = {
  [MemoryKind.MEMORY_HOST]: memoryLabels.host,
  [MemoryKind.MEMORY_CUDA]: memoryLabels.cuda,
  [MemoryKind.MEMORY_ROCM]: memoryLabels.rocm,
};

const registrations: Record<GpuRegistration, string> = {
  [GpuRegistration.REGISTRATION_UNKNOWN]: 'Either way',
  [GpuRegistration.REGISTRATION_DMA_BUF]: 'Only dma-buf',
  [GpuRegistration.REGISTRATION_PEER_MEMORY]: 'Only peer module',
};

export function MemoryKinds({ memory }: { memory: BufferMemory | null }): ReactNode {
  const taken = memory?.followers.map(({ followerId }) => followerId) ?? [];
  return (
    <Inside at="memory">
      <Choice at="kind" label="Buffers" labels={kinds} unset={MemoryKind.MEMORY_HOST} />
      <Choice
        at="target_kind"
        label="Targets' buffers"
        labels={{ [MemoryKind.MEMORY_UNKNOWN]: 'The same', ...kinds }}
      />
      {memory && (
        <>
          <Input at="gpu" label="GPU" as={words} unset="The nearest" />
          <Choice at="registration" label="GPU registration" labels={registrations} />
          <List
            at="followers"
            noun="exception"
            columns={{ Follower: 1, Buffers: 2 }}
            initial={{ follower_id: lowestUnused(taken), kind: MemoryKind.MEMORY_HOST }}
          >
            <Input at="follower_id" label="Follower" as={wholeNumber} />
            <Choice at="kind" label="Buffers" labels={kinds} />
          </List>
        </>
      )}
    </Inside>
  );
}
