import { expect, test } from 'vitest';
import { flowMapOf } from '../../../src-shared/presentation/flow-map.ts';
import { layOutMap } from '../../../src-shared/presentation/heat-map.ts';

const nameOf = (id) => `n${id}`;
const room = { width: 500, height: 240 };

test('a flow of nothing is drawn, and a pair without a flow is blank', () => {
  const map = flowMapOf(
    [
      [3, 5, 0.25],
      [5, 9, 0],
    ],
    nameOf,
    48,
  );
  expect(map.caption).toBe('Throughput in Mb/s, from each row to each column');
  const { figures, layers } = layOutMap(map, room);
  expect(figures.map(({ text }) => text)).toEqual(['250', '0.00']);
  expect(new Set(layers.map(({ fill }) => fill)).size).toBe(2);
});

test.each([
  ['a mesh', 20, 20, room],
  ['an incast', 60, 1, room],
  ['a mesh at its own size', 20, 20, undefined],
])('in %s, pointing at a cell finds its pair', (_, senders, receivers, size) => {
  const flows = Array.from({ length: senders * receivers }, (__, at) => [
    at % senders,
    100 + Math.floor(at / senders),
    at + 1,
  ]);
  const map = flowMapOf(flows, nameOf, 96);
  const layout = layOutMap(map, size);
  expect(layout).toMatchObject(size ?? {});
  const found = flows.map(([sender, receiver]) => {
    const { x, y, width, height } = layout.boxOf({ from: sender, to: receiver - 100 });
    return map.describe(layout.pairAt(x + width / 2, y + height / 2));
  });
  expect(found).toEqual(flows.map(([sender, receiver, gbps]) => `n${sender} → n${receiver}: ${gbps} Gb/s`));
  expect(layout.pairAt(0, 0)).toBeUndefined();
});
