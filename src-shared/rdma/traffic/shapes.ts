// Who sends to whom in a shape, given where each follower sits. Pure, so that the page can show it before a run.

import { entryOf, groupBy } from '../../common/collections.ts';
import { Rails, Shape, type ShapedTraffic } from '../../wire/generated/messages.ts';

/** As flags and records spell them. */
export const shapesByName = {
  pairs: Shape.SHAPE_PAIRS,
  ring: Shape.SHAPE_RING,
  bisection: Shape.SHAPE_BISECTION,
  'all-to-all': Shape.SHAPE_ALL_TO_ALL,
  incast: Shape.SHAPE_INCAST,
} as const;
export const railsByName = { same: Rails.RAILS_SAME, cross: Rails.RAILS_CROSS } as const;

export type ShapeName = keyof typeof shapesByName;
export type RailsName = keyof typeof railsByName;
export const shapeNames = Object.keys(shapesByName) as [ShapeName, ...ShapeName[]];

export function nameOfShape(shape: Shape): ShapeName {
  return shapeNames.find((name) => shapesByName[name] === shape) ?? 'pairs';
}

/** Where one follower sits. */
export interface Position {
  host: string;
  /** Without one, a host's nth follower counts as being on rail n. */
  rail?: number | undefined;
  /** The host's rack or leaf. */
  group?: string | undefined;
}

export type Shaping = Pick<ShapedTraffic, 'shape' | 'rails' | 'bidirectional' | 'pingPong'>;

/** Between followers, by id. */
export interface ShapeFlow {
  from: number;
  to: number;
  bothWays: boolean;
}

/** All-to-all has millions of flows, so it is given as meshes: in each, every two that `joins` allows send both ways. */
export interface Arrangement {
  flows: ShapeFlow[];
  meshes: number[][];
  joins: (a: number, b: number) => boolean;
}

interface Placed {
  id: number;
  host: string;
  group: string | undefined;
  rail: number;
  /** Among its host's followers on that rail. */
  turn: number;
}

/** Followers that all share one host, like those whose places are not known yet, stand for a host each. */
function placed(ids: readonly number[], positions: readonly Position[]): Placed[] {
  const isOneHost = new Set(ids.map((id) => positions[id]?.host)).size < 2;
  const counts = new Map<string, { next: number }>();
  const nextOf = (key: string): number => entryOf(counts, key, () => ({ next: 0 })).next++;
  return ids.map((id) => {
    const position = positions[id];
    if (isOneHost || !position) return { id, host: String(id), group: undefined, rail: 0, turn: 0 };
    const { host, group, rail = nextOf(`any ${host}`) } = position;
    return { id, host, group, rail, turn: nextOf(`${rail} ${host}`) };
  });
}

/** The followers that a shape joins within a rail: at most one from each host. */
function railsOf(members: readonly Placed[]): Placed[][] {
  const rails = groupBy(members, ({ rail, turn }) => `${rail} ${turn}`);
  return [...rails.values()].sort(([a], [b]) => a.turn - b.turn || a.rail - b.rail);
}

interface Hop<End> {
  from: End;
  to: End;
  bothWays: boolean;
}

/** An odd one out joins the last pair in such a way that no port sends or receives more than one flow. */
function pairedOff<End>(senders: End[], receivers: End[], { bidirectional, pingPong }: Shaping): Hop<End>[] {
  const hops = receivers.map((to, index) => ({ from: senders[index] as End, to, bothWays: bidirectional }));
  const [odd, last] = [senders[receivers.length], hops.at(-1)];
  // A ping-pong has one partner.
  if (odd === undefined || !last || pingPong) return hops;
  const oneWay = (from: End, to: End): Hop<End> => ({ from, to, bothWays: false });
  const closing = bidirectional ? [oneWay(odd, last.from)] : [];
  return [...hops.slice(0, -1), oneWay(last.from, last.to), oneWay(last.to, odd), ...closing];
}

function hopsAmong<End extends Pick<Placed, 'group'>>(ends: End[], shaping: Shaping): Hop<End>[] {
  const { shape, bidirectional: bothWays } = shaping;
  const [first, ...others] = ends;
  if (!first || others.length === 0) return [];
  if (shape === Shape.SHAPE_INCAST) return others.map((from) => ({ from, to: first, bothWays }));
  if (shape === Shape.SHAPE_RING) {
    const hops = ends.map((from, index) => ({ from, to: ends[index + 1] ?? first, bothWays }));
    return bothWays && ends.length === 2 ? hops.slice(0, 1) : hops;
  }
  if (shape === Shape.SHAPE_BISECTION) {
    // With each group in one stretch, hosts half the list apart share a group only if it has over half of them.
    const byGroup = [...groupBy(ends, ({ group }) => group).values()].flat();
    const half = Math.ceil(ends.length / 2);
    return pairedOff(byGroup.slice(0, half), byGroup.slice(half), shaping);
  }
  const every = (parity: number): End[] => ends.filter((_, index) => index % 2 === parity);
  return pairedOff(every(0), every(1), shaping);
}

/** The shape is laid over the hosts, and each adapter sends to the next rail of its partner. */
function flowsAcrossRails(members: readonly Placed[], shaping: Shaping): ShapeFlow[] {
  const hosts = [...groupBy(members, ({ host }) => host).values()].map(([first]) => first);
  const rails = railsOf(members).map((rail) => new Map(rail.map((one) => [one.host, one])));
  return hopsAmong(hosts, shaping).flatMap((hop) =>
    rails.flatMap((rail, index) => {
      const [from, to] = [rail.get(hop.from.host), rails[(index + 1) % rails.length]?.get(hop.to.host)];
      return from && to && from.rail !== to.rail ? { from: from.id, to: to.id, bothWays: hop.bothWays } : [];
    }),
  );
}

/** `positions` are by follower id, and may be empty. `ids` are the followers that take part, in order. */
export function arrange(shaping: Shaping, positions: readonly Position[], ids: readonly number[]): Arrangement {
  const members = placed(ids, positions);
  const crosses = shaping.rails === Rails.RAILS_CROSS && positions.length > 0;
  const byId: Placed[] = [];
  for (const member of members) byId[member.id] = member;
  const joins = (a: number, b: number): boolean =>
    byId[a]?.host !== byId[b]?.host && (!crosses || byId[a]?.rail !== byId[b]?.rail);
  if (shaping.shape === Shape.SHAPE_ALL_TO_ALL) {
    const meshes = (crosses ? [members] : railsOf(members)).map((mesh) => mesh.map(({ id }) => id));
    return { flows: [], meshes, joins };
  }
  const flows = crosses
    ? flowsAcrossRails(members, shaping)
    : railsOf(members)
        .flatMap((rail) => hopsAmong(rail, shaping))
        .map(({ from, to, bothWays }) => ({ from: from.id, to: to.id, bothWays }));
  return { flows, meshes: [], joins };
}

export interface ShapePreview {
  /** The first so many, by index into the positions. */
  flows: ShapeFlow[];
  flowCount: number;
  /** Those that the shape gives no partner. */
  idle: number[];
}

/** Who will send to whom, with one position for each host and adapter. */
export function previewShape(shaping: Shaping, positions: readonly Position[], mostFlows = 4096): ShapePreview {
  const arrangement = arrange(shaping, positions, [...positions.keys()]);
  const preview: ShapePreview = { flows: [], flowCount: 0, idle: [] };
  const isBusy = new Uint8Array(positions.length);
  const add = (from: number, to: number, bothWays: boolean): void => {
    if (preview.flowCount++ < mostFlows) preview.flows.push({ from, to, bothWays });
    isBusy[from] = isBusy[to] = 1;
  };
  for (const { from, to, bothWays } of arrangement.flows) add(from, to, bothWays);
  for (const mesh of arrangement.meshes)
    for (const [index, from] of mesh.entries())
      for (const to of mesh.slice(index + 1)) if (arrangement.joins(from, to)) add(from, to, true);
  return { ...preview, idle: [...positions.keys()].filter((id) => !isBusy[id]) };
}
