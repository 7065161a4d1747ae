import { describe, expect, it } from 'vitest';
import { bandwidth, pattern } from '../support/experiments.mjs';
import { passingRun } from '../support/local-run.ts';
import { lacks } from '../support/tools.ts';

describe.skipIf(lacks('libibverbs-dev'))('counts of operations', () => {
  it('pass 2^32 unharmed', { timeout: 180_000 }, async () => {
    const iterations = 2 ** 32 + 12_345;
    const tuning = { batchSize: 64, signalOnlyLastOpInBatch: true };
    const run = await passingRun(
      { patterns: [pattern({ ...bandwidth({ iterations }), outstanding: 1024, seconds: 170, tuning })] },
      { onNull: true },
    );
    expect(run.result(0).numCompletions).toBe(String(iterations));
    expect(run.result(0).perQueuePairResults[0].perOpTypeSizeResults[0].numSuccessfulOps).toBe(String(iterations));
    expect(run.record.cluster).toMatchObject({ operations: iterations, bytes: iterations * 64 });
    expect(run.logs).toContain(`nullverbs: posted ${iterations}\n`);
  });
});
