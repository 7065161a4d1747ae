import { afterEach, expect, test, vi } from 'vitest';
import { withoutScatterToCqe } from '../../agent/memory/gpu-regions.ts';

afterEach(() => vi.unstubAllEnvs());

test.each([undefined, '1'])('scatter to CQE stays off until the last of two set-ups ends, from %s', async (before) => {
  vi.stubEnv('MLX5_SCATTER_TO_CQE', before);
  const first = withoutScatterToCqe(async () => {});
  const second = withoutScatterToCqe(async () => {
    await first;
    return process.env.MLX5_SCATTER_TO_CQE;
  });
  expect(await second).toBe('0');
  expect(process.env.MLX5_SCATTER_TO_CQE).toBe(before);
});
