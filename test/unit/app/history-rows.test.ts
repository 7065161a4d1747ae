import { expect, test } from 'vitest';
import { historyRows, isComparable, searchFor } from '../../../src-renderer/parts/records/history-rows.ts';
import type { ListedRecord } from '../../../src-shared/api/records.ts';
import { hostShortener } from '../../../src-shared/presentation/short-names.ts';

const record = (id: string, more = {}) =>
  ({ id, kind: 'run', name: 'n', tags: [], devices: [], standing: {}, partOf: null, ...more }) as ListedRecord;
const sent = (operation: string, ...sizesBytes: number[]) => ({ traffic: { operations: [operation], sizesBytes } });

const records = [
  record('large', { partOf: 'sweep', ...sent('WRITE', 65536) }),
  record('small', { partOf: 'sweep', ...sent('WRITE', 4096) }),
  record('sweep', { kind: 'campaign', tags: ['400g'] }),
  record('orphan', { partOf: 'gone', name: 'bw read 64K', ...sent('READ', 65536) }),
];

test.each([
  ['', ['sweep: small large', 'orphan: ']],
  ['4K', ['sweep: small']],
  ['write 64 KiB', ['sweep: large']],
  ['65536', ['sweep: large', 'orphan: ']],
  ['400G', ['sweep: small large']],
  ['read 4 kb', []],
])('the search "%s" finds %j', (text, found) => {
  const rows = historyRows(records, searchFor(text));
  expect(rows.map(({ id, points }) => `${id}: ${points.map((point) => point.id).join(' ')}`)).toEqual(found);
});

test('a host finds records of every kind', () => {
  const all = [record('a', { kind: 'acceptance', hosts: ['gpu07'] }), record('b', { kind: 'sizes', target: 'local' })];
  expect(['gpu07', 'localhost'].map((host) => all.filter(searchFor(host)).map(({ id }) => id))).toEqual([['a'], ['b']]);
});

test('what is listed can be compared, and so can the runs inside it, but no acceptance', () => {
  const all = [record('a', { kind: 'acceptance' }), record('b', { kind: 'sizes' })];
  expect(['a', 'b', 'b~4096', 'gone', 'gone~2'].filter((id) => isComparable(id, all))).toEqual(['b', 'b~4096']);
});

test.each([
  [['gpu01/mlx5_0', 'gpu02/mlx5_0'], 'gpu01/mlx5_0, gpu02/mlx5_0'],
  [['hall4-rack3-gpu01.example.com/mlx5_0', 'hall4-rack3-gpu02.example.com'], '…gpu01/mlx5_0, …gpu02'],
  [['hall4-rack3-node-1', 'hall4-rack4-node-1'], '…rack3-node-1, …rack4-node-1'],
  [['gpu1.east.example.com', 'gpu1.west.example.com'], 'gpu1.east.example.com, gpu1.west.example.com'],
  [['192.168.100.101', '192.168.101.101'], '192.168.100.101, 192.168.101.101'],
])('the hosts %j are told apart as "%s"', (names, short) => {
  expect(hostShortener(names)(names.join(', '))).toBe(short);
});
