// Where a user wants the buffers, in a command or a form that makes its own experiments.
import * as z from 'zod';

export const memoryName = z.enum(['host', 'cuda', 'rocm']);

export const bufferSettings = z.object({
  memory: memoryName.optional(),
  gpu: z.string().optional(),
  registration: z.enum(['dma-buf', 'peer-memory']).optional(),
});

export type MemoryName = z.infer<typeof memoryName>;
export type BufferSettings = z.infer<typeof bufferSettings>;
