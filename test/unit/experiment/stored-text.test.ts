// A run's configDigest is of its stored text, and runs are compared by it. So the text of a config never changes.
import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { completed, experimentText, storedExperiment } from '../../../src-main/experiment/experiment.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { configFrom, configText, op } from './configs.ts';
import { released } from './released-configs.ts';

const storedText = (text: string) => experimentText(completed(configFrom(text)));

test.each(released)('$name keeps the digest that the first release gave it', ({ text, digest }) => {
  const stored = storedText(text);
  expect(createHash('sha256').update(stored).digest('hex')).toBe(digest);
  expect(storedText(stored)).toBe(stored);
  expect(experimentText(completed(storedExperiment(stored)))).toBe(stored);
});

test('RC, a fixed size and equal ratios may be left out, and are stored as if they were written', () => {
  const short = configText({
    connection: '',
    ops: 'op_ratio { op_code: RDMA_OP_WRITE } op_ratio { op_code: RDMA_OP_READ }',
    size: 'size_distribution_params_in_bytes { mean: 1000 }',
  });
  const long = storedText(configText({ ops: op('WRITE') + op('READ') }));
  expect(readConfig(short).diagnostics).toEqual([]);
  expect(storedText(short)).toBe(long);
  expect(experimentText(completed(readConfig(short).draft))).toBe(long);
});
