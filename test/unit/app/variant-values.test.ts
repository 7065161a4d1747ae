import { expect, test } from 'vitest';
import { valuesNotation } from '../../../src-renderer/screens/campaigns/new/form/variant-values.ts';

test.each([
  [
    'size_distribution_params_in_bytes.mean',
    '100, 64 KB; 1M..3 MiB',
    ['100', '65536', '1048576', '2097152', '3145728'],
  ],
  ['op_code', 'Write, RDMA_OP_READ, write immediate', ['RDMA_OP_WRITE', 'RDMA_OP_READ', 'RDMA_OP_WRITE_IMMEDIATE']],
  ['connection_type', 'rc, UC', ['CONNECTION_TYPE_RC', 'CONNECTION_TYPE_UC']],
  ['offered_load_gbps', '500 Mb/s, 2', ['0.5', '2']],
  ['experiment_time', '1.5 s, { seconds: 2 }', ['{ seconds: 1 nanos: 500000000 }', '{ seconds: 2 }']],
  ['batch_size', '1..4', ['1', '2', '4']],
  ['sinks', '[0, 1], [2]', ['[0, 1]', '[2]']],
])('%s reads "%s", and reads back what it writes', (field, text, values) => {
  const notation = valuesNotation(field);
  expect(notation.read(text)).toEqual(values);
  expect(notation.read(notation.write(values))).toEqual(values);
});

test.each([
  ['op_code', 'write, wrote'],
  ['size_bytes', '1 parsec'],
  ['batch_size', '0..4'],
  ['batch_size', '8..4'],
])('%s refuses "%s"', (field, text) => {
  expect(valuesNotation(field).read(text)).toBeUndefined();
});
