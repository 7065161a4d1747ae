import { expect, test } from 'vitest';
import { createExperiment } from '../../../src-main/experiment/experiment.ts';
import { planExperiment } from '../../../src-main/experiment/plan.ts';
import { previewShape, railsByName, shapeNames, shapesByName } from '../../../src-shared/rdma/traffic/shapes.ts';

const shaping = (shape, { rails = 'same', ...more } = {}) => ({
  shape: shapesByName[shape],
  rails: railsByName[rails],
  bidirectional: false,
  pingPong: false,
  ...more,
});
/** Hosts are letters, and `groups` has a digit for each. */
const cluster = (hosts: string, rails = 1, groups = '') =>
  hosts
    .split('')
    .flatMap((host, at) => Array.from({ length: rails }, (_, rail) => ({ host, rail, group: groups[at] })));

function drawn(how, positions) {
  const name = (id) => positions[id].host + (positions.some(({ rail }) => rail) ? positions[id].rail : '');
  const { flows, idle } = previewShape(how, positions);
  const arrows = flows.map(({ from, to, bothWays }) => `${name(from)}${bothWays ? '=' : '>'}${name(to)}`);
  return [...arrows, ...idle.map((id) => `(${name(id)})`)].join(' ');
}

test.each([
  ['pairs', {}, cluster('abcd'), 'a>b c>d'],
  ['pairs', {}, cluster('abcde'), 'a>b c>d d>e'],
  ['pairs', { bidirectional: true }, cluster('abcde'), 'a=b c>d d>e e>c'],
  ['pairs', { pingPong: true }, cluster('abc'), 'a>b (c)'],
  ['pairs', {}, cluster('ab', 2), 'a0>b0 a1>b1'],
  ['pairs', { rails: 'cross' }, cluster('ab', 3), 'a0>b1 a1>b2 a2>b0'],
  ['pairs', {}, cluster('ab', 2).slice(0, 3), 'a0>b0 (a1)'],
  ['ring', {}, cluster('abc'), 'a>b b>c c>a'],
  ['ring', { bidirectional: true }, cluster('ab'), 'a=b'],
  ['bisection', {}, cluster('abcd'), 'a>c b>d'],
  ['bisection', {}, cluster('abcd', 1, '1212'), 'a>b c>d'],
  ['bisection', {}, cluster('abcdef', 1, '112233'), 'a>d b>e c>f'],
  ['incast', {}, cluster('abc'), 'b>a c>a'],
  ['all-to-all', {}, cluster('abc'), 'a=b a=c b=c'],
  ['all-to-all', { rails: 'cross' }, cluster('ab', 2), 'a0=b1 a1=b0'],
])('%s %j', (shape, options, positions, expected) => {
  expect(drawn(shaping(shape, options), positions)).toBe(expected);
});

test('followers that share an adapter are paired across hosts, and those on one host with each other', () => {
  const pairsOf = (hosts) =>
    previewShape(
      shaping('pairs'),
      hosts.split('').map((host) => ({ host })),
    ).flows.map(({ from, to }) => `${from}>${to}`);
  expect(pairsOf('aabb')).toEqual(['0>2', '1>3']);
  expect(pairsOf('aaaa')).toEqual(['0>1', '2>3']);
});

test.each(shapeNames)('the plan of %s has the flows of its preview, and the two ends of each QP agree', (shape) => {
  for (const rails of ['same', 'cross']) {
    for (const hosts of ['ab', 'abc', 'abcdef', 'abcdefg']) {
      for (const bidirectional of [false, true]) {
        const positions = cluster(hosts, 3, '1122331').filter((_, id) => id !== 4);
        const how = shaping(shape, { rails, bidirectional });
        const trafficCharacteristics = { opRatio: [{ opCode: 3 }], sizeDistributionParamsInBytes: { mean: 8 } };
        const pattern = { shapedTraffic: { ...how, qpsPerFlow: 2 }, outstandingPerQp: 5, trafficCharacteristics };
        const experiment = createExperiment({ groupSize: positions.length, trafficPatterns: [pattern] });
        const plan = planExperiment(experiment, undefined, positions);
        const ends = positions.flatMap((_, id) =>
          plan.forFollower(id).patterns.flatMap(({ queuePairs }) => queuePairs.map((qp) => ({ id, ...qp }))),
        );
        const byId = new Map(ends.map((end) => [`${end.id} ${end.queuePairId}`, end]));
        expect(byId.size).toBe(ends.length);
        for (const { id, peerId, queuePairId, isInitiator, depth } of ends) {
          const other = byId.get(`${peerId} ${queuePairId}`);
          expect([other.peerId, other.isTarget, other.peerDepth]).toEqual([id, isInitiator, depth]);
          expect(depth).toBe(isInitiator ? 5 : 0);
          expect(positions[id].host).not.toBe(positions[peerId].host);
          expect(positions[id].rail === positions[peerId].rail).toBe(rails === 'same');
        }
        const previewed = previewShape(how, positions).flows.flatMap(({ from, to, bothWays }) =>
          bothWays ? [`${from}>${to}`, `${to}>${from}`] : `${from}>${to}`,
        );
        const planned = ends.filter(({ isInitiator }) => isInitiator).map(({ id, peerId }) => `${id}>${peerId}`);
        expect(planned.sort()).toEqual([...previewed, ...previewed].sort());
      }
    }
  }
});
