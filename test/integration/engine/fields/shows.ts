import { expect, it } from 'vitest';
import { pattern } from '../../../support/experiments.mjs';
import { type LocalOptions, type LocalRun, runLocal } from '../../../support/local-run.ts';

export function shows(
  behaviour: string,
  config: object,
  check: (run: LocalRun) => void,
  options: LocalOptions & { status?: number } = {},
) {
  it(`${behaviour}`, async () => {
    const run = await runLocal(config, options);
    expect(run.status, run.stderr).toBe(options.status ?? 0);
    check(run);
  });
}

export const brief = (more: object) => pattern({ seconds: 0.3, ...more });
/** Ends by count, so that a busy machine changes nothing. */
export const counted = (operations: number, { tuning, ...more }) =>
  pattern({ seconds: 50, ...more, tuning: { maxOpsToInitiate: operations, ...tuning } });
export const granted = (run: LocalRun, followerId: number, patternId = 0) =>
  run.record.followers[followerId].setUp.granted.find((entry) => entry.patternId === patternId);
export const countsByQueuePair = (result) =>
  result.perQueuePairResults.map(({ perOpTypeSizeResults = [] }) =>
    perOpTypeSizeResults.reduce((sum, entry) => sum + Number(entry.numSuccessfulOps ?? 0), 0),
  );
export const ALL_OPS = ['SEND_RECEIVE', 'READ', 'WRITE', 'SEND_WITH_IMMEDIATE_RECEIVE', 'WRITE_IMMEDIATE'];
export const flows = (repeat: number, more = {}) => ({
  explicitTraffic: { flows: [{ initiator: 0, target: 1, repeat }], ...more },
});
