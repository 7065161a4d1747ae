// The fabrics and faults that the fabric check is held to. The seed chooses the noise, the hashes and where each fault is.
import { expect, test } from 'vitest';
import { deriveSeed } from '../../src-shared/common/seeds.ts';
import { type ModelCluster, modelCluster } from './cluster.ts';
import { accusedIn, fluidCheck } from './fluid-check.ts';
import type { Description } from './hardware.ts';
import { rackOf } from './studies.ts';

export const fabrics: Record<string, Description & { quick?: boolean }> = {
  '8 hosts on 2 × 200G bonds': { hosts: 8, rails: 4, layout: 'bonded-broadcom' },
  '2 × 16 at 1:1': { hosts: 32, rails: 2, hostsPerLeaf: 16 },
  '4 × 8 at 1:1': { hosts: 32, rails: 2, hostsPerLeaf: 8 },
  '4 × 8 at 2:1': { hosts: 32, rails: 2, hostsPerLeaf: 8, uplinks: 4 },
  '16 × 32 with 8 rails': { hosts: 512, rails: 8, hostsPerLeaf: 32, quick: true },
};

/** Each plants a fault where no earlier one is, and returns the words that name it. */
function planter(model: ModelCluster) {
  const { hosts, description, fabric } = model;
  const rails = description.rails ?? 8;
  let draws = 0;
  const pick = (count: number) => deriveSeed(fabric.seed, 0xfa017, draws++) % count;
  const take = <Item>(items: Item[]) => items.splice(pick(items.length), 1)[0];
  const freeHosts = [...hosts];
  const freeLeaves = [...new Set(hosts.flatMap(({ adapters }) => adapters.flatMap(({ leaf }) => leaf ?? [])))];
  const named = ({ group, rail }: { group: number; rail: number }) => `uplinks ${rackOf(group)} rail ${rail}`;
  return {
    port() {
      const adapter = model.adapter(take(freeHosts).name, pick(rails));
      const isSending = pick(2) === 0;
      for (const cable of adapter.members) cable[isSending ? 'send' : 'receive'].share = 0.8;
      return `slow ${isSending ? 'sending' : 'receiving'} ${adapter.host.name}/${adapter.name}`;
    },
    pcie() {
      const [{ name }, first] = [take(freeHosts), 2 * pick(rails / 2)];
      model.adapter(name, first + 1).root.switchUplink = model.adapter(name, first).root.switchUplink;
      return `host ${name}`;
    },
    half() {
      const leaf = take(freeLeaves);
      for (const uplink of leaf.uplinks.slice(0, leaf.uplinks.length / 2)) uplink.up = false;
      return named(leaf);
    },
    // A single one, however many the leaf has, which is the harder case.
    thin() {
      const leaf = take(freeLeaves);
      const { send, receive } = leaf.uplinks[pick(leaf.uplinks.length)];
      send.share = receive.share = 0.25;
      return named(leaf);
    },
  };
}

type Kind = keyof ReturnType<typeof planter>;
const KINDS: Kind[] = ['port', 'pcie', 'half', 'thin'];

/** `least` is in 100 seeds. */
export const cases: Record<string, { least: number; kinds: (seed: number) => Kind[]; listsGroups?: false }> = {
  healthy: { least: 98, kinds: () => [] },
  'healthy, without groups': { least: 98, kinds: () => [], listsGroups: false },
  'one port at 80%': { least: 98, kinds: () => ['port'] },
  'one port at 80%, without groups': { least: 98, kinds: () => ['port'], listsGroups: false },
  'two adapters on one PCIe uplink': { least: 98, kinds: () => ['pcie'] },
  'a leaf with half its uplinks': { least: 95, kinds: () => ['half'] },
  'one uplink at 25%': { least: 90, kinds: () => ['thin'] },
  'three at once': { least: 85, kinds: (seed) => KINDS.filter((_kind, index) => index !== seed % KINDS.length) },
};

export function planted(fabric: string, name: string, seed: number, more: Partial<Description> = {}) {
  const { quick = false, ...description } = fabrics[fabric];
  const model = modelCluster({ ...description, noise: 0.02, seed, ...more });
  const plant = planter(model);
  const { kinds, listsGroups = true } = cases[name];
  return {
    model,
    quick,
    listsGroups,
    expected: kinds(seed)
      .map((kind) => plant[kind]())
      .sort(),
  };
}

/** The seeds, from 1, that give anything but exactly the planted faults. */
export async function wrongAnswers(fabric: string, name: string, seeds: number) {
  const wrong: object[] = [];
  for (let seed = 1; seed <= seeds; seed++) {
    const { model, expected, ...options } = planted(fabric, name, seed);
    const check = await fluidCheck(model, options);
    const [accused, { status, headline }] = [accusedIn(check), check.verdict];
    if (accused.join() !== expected.join() || status === 'inconclusive')
      wrong.push({ seed, expected, accused, headline });
  }
  return wrong;
}

/** A test for each case on that fabric, which prints its count. */
export function testTable(fabric: string, usualSeeds: number) {
  const seeds = Number(process.env.FABRIC_SEEDS ?? usualSeeds);
  test.each(Object.keys(cases))('%s', async (name) => {
    const wrong = await wrongAnswers(fabric, name, seeds);
    process.stdout.write(`${fabric}, ${name}: right in ${seeds - wrong.length} of ${seeds}\n`);
    expect(100 * (1 - wrong.length / seeds), JSON.stringify(wrong.slice(0, 5))).toBeGreaterThanOrEqual(
      cases[name].least,
    );
  });
}
