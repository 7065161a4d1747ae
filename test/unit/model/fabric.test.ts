// The fluid model by itself.
import { describe, expect, test } from 'vitest';
import { deriveSeed } from '../../../src-shared/common/seeds.ts';
import { modelCluster } from '../../model/cluster.ts';
import type { Description } from '../../model/hardware.ts';
import { type Capacity, maxMinShares } from '../../model/max-min.ts';
import { routeOf } from '../../model/routes.ts';

const range = (count: number) => Array.from({ length: count }, (_, index) => index);
const over = (links: Capacity[], demand = Number.POSITIVE_INFINITY) => ({
  demand,
  uses: links.map((link): [Capacity, number] => [link, 1]),
});
const ratesOf = (...flows: ReturnType<typeof over>[]) => maxMinShares(flows).map(({ rate }) => rate);

describe('max-min shares', () => {
  const [ten, four] = [{ gbps: 10 }, { gbps: 4 }];

  test('give what one flow cannot use to the others', () => {
    expect(ratesOf(over([ten]), over([ten]))).toEqual([5, 5]);
    expect(ratesOf(over([ten], 1), over([ten]), over([ten]))).toEqual([1, 4.5, 4.5]);
    expect(maxMinShares([over([ten, four]), over([ten]), over([four])])).toEqual([
      { rate: 2, bottleneck: four },
      { rate: 8, bottleneck: ten },
      { rate: 2, bottleneck: four },
    ]);
  });

  test('charge a flow for each time that it crosses a link, and give nothing over a dead one', () => {
    expect(ratesOf(over([four, four, four]), over([four]))).toEqual([1, 1]);
    expect(ratesOf(over([ten, { gbps: 0 }]), over([ten]))).toEqual([0, 10]);
  });

  test.each(range(20))('overfill no link, and hold each flow at a full link where none has more (seed %i)', (seed) => {
    const links = range(8).map((index) => ({ gbps: 1 + (deriveSeed(seed, index) % 100) }));
    const flows = range(30).map((flow) =>
      over([...new Set(range(3).map((hop) => links[deriveSeed(seed, flow, hop) % 8]))]),
    );
    const shares = maxMinShares(flows);
    const ratesOn = (link) =>
      shares.filter((_, flow) => flows[flow].uses.some(([used]) => used === link)).map(({ rate }) => rate);
    const loadOf = (link) => ratesOn(link).reduce((sum, rate) => sum + rate, 0);
    for (const link of links) expect(loadOf(link)).toBeLessThan(link.gbps + 1e-9);
    for (const { rate, bottleneck } of shares) {
      expect(loadOf(bottleneck)).toBeCloseTo(Number(bottleneck?.gbps), 9);
      expect(rate).toBeCloseTo(Math.max(...ratesOn(bottleneck)), 9);
    }
  });
});

describe('hashes', () => {
  test('spread QPs evenly over the uplinks that are up', () => {
    const faults = [{ kind: 'uplinks-down', group: 1, rail: 0, count: 2 } as const];
    const model = modelCluster({ hosts: 16, rails: 1, hostsPerLeaf: 8, faults });
    const uplinks = range(6000).map(
      (label) => routeOf(model.adapter('gpu01', 0), model.adapter('gpu09', 0), label, 1)?.uplink,
    );
    const counts = range(8).map((uplink) => uplinks.filter((taken) => taken === uplink).length);
    expect(counts.slice(0, 2)).toEqual([0, 0]);
    // The standard deviation is 29.
    for (const count of counts.slice(2)) expect(Math.abs(count - 1000)).toBeLessThan(100);
  });

  test('split eight QPs evenly over a bond of two 70 times in 256', () => {
    const model = modelCluster({ hosts: 2, layout: 'bonded-broadcom', rails: 1 });
    const [from, to] = model.hosts.map(({ adapters }) => adapters[0]);
    const onFirst = (trial: number) =>
      range(8).filter((qp) => routeOf(from, to, 8 * trial + qp, 1)?.members[0] === 0).length;
    expect(range(4000).filter((trial) => onFirst(trial) === 4).length / 4000).toBeCloseTo(70 / 256, 1.4);
  });
});

describe('pairs that send at once', () => {
  /** Each pair is two host numbers, and a rail. Gives shares of a 400G RoCE cable's payload. */
  function shares(description: Partial<Description>, pairs: number[][], queuePairs = 1) {
    const model = modelCluster({ hosts: 4, rails: 2, ...description });
    const ends = pairs.map(([from, to, rail = 0]) => ({
      from: model.adapter(model.hosts[from - 1].name, rail),
      to: model.adapter(model.hosts[to - 1].name, rail),
      labels: range(queuePairs),
    }));
    return model.fabric.measure(ends).map((gbps) => Number((gbps / ((400 * 4096) / (4096 + 82))).toFixed(3)));
  }
  const [a12, a21, a13, a23, a24, b12] = [
    [1, 2],
    [2, 1],
    [1, 3],
    [2, 3],
    [2, 4],
    [1, 2, 1],
  ];
  const port = { host: 'gpu01', device: 0 };

  test('share a port only in one direction', () => {
    expect(shares({}, [a12, a21])).toEqual([1, 1]);
    expect(shares({}, [a13, a23])).toEqual([0.5, 0.5]);
    expect(shares({ faults: [{ kind: 'slow-port', ...port, direction: 'receive', share: 0.8 }] }, [a12, a21])).toEqual([
      1, 0.8,
    ]);
  });

  test('share uplinks only between leaves', () => {
    const twoToOne = { hostsPerLeaf: 2, uplinks: 1 };
    expect(shares(twoToOne, [a13, a24])).toEqual([0.5, 0.5]);
    const thin = { kind: 'thin-uplink', group: 0, rail: 0, uplink: 0, share: 0.25 } as const;
    expect(shares({ ...twoToOne, faults: [thin] }, [a13, a21])).toEqual([0.25, 1]);
  });

  test("share a PCIe switch's uplink", () => {
    const sound = { gbps: 200, adaptersPerPcieSwitch: 2 };
    const narrow = { ...sound, faults: [{ kind: 'pcie-uplink', ...port, link: [32, 8] }] } as Description;
    expect(shares(sound, [a12, b12])).toEqual([0.5, 0.5]);
    expect(shares(narrow, [a12])).toEqual([0.5]);
    // 32 GT/s x 8 carries 230.5 Gb/s.
    expect(shares(narrow, [a12, b12])).toEqual([0.288, 0.288]);
  });

  test('fill a bond only with several QPs, and only the members that are up', () => {
    const layout = 'bonded-broadcom';
    expect(shares({ layout }, [a12])).toEqual([0.5]);
    expect(shares({ layout }, [a12], 64)).toEqual([1]);
    expect(shares({ layout, faults: [{ kind: 'port-down', ...port, member: 1 }] }, [a12], 64)).toEqual([0.5]);
  });

  test('get nothing from a host or port that is down', () => {
    expect(shares({ faults: [{ kind: 'host-down', host: 'gpu03' }] }, [a13, a12])).toEqual([0, 1]);
    expect(shares({ faults: [{ kind: 'port-down', ...port }] }, [a12, b12])).toEqual([0, 1]);
  });

  test('get the same from the same seed, and never more for noise', () => {
    const across = range(16).map((host) => [host + 1, host + 17]);
    const measure = (seed: number) => shares({ hosts: 32, hostsPerLeaf: 16, noise: 0.02, seed }, across);
    expect(measure(1)).toEqual(measure(1));
    expect(measure(1)).not.toEqual(measure(2));
    const noisy = shares(
      { hosts: 1000, rails: 1, noise: 0.02 },
      range(1000).map((host) => [host + 1, (host ^ 1) + 1]),
    );
    expect(Math.max(...noisy)).toBeLessThanOrEqual(1);
    expect(Math.sqrt(noisy.reduce((sum, share) => sum + (1 - share) ** 2, 0) / 1000)).toBeCloseTo(0.02, 2.5);
  });
});
