// Who loads whom. Each port has a home cell of two or three, whose pairs are never stopped. A cell in trouble borrows a
// sound one, and all their ports then exchange traffic with each other. That fills every sound port whatever the others
// do, so nobody is idle, and whoever still falls short is at fault.
import { bestOf, groupBy } from '../../../../src-shared/common/collections.ts';

export interface Placed {
  rail: number;
  group?: string | undefined;
}

/** A port that falls short needs two others that do not. */
const LEAST_MESH = 3;
const USUAL_MESH = 4;

/** In order. A rest of fewer than `least` joins the last part. */
function inParts<Item>(items: readonly Item[], size: number, least: number): Item[][] {
  const count = Math.max(1, Math.floor((items.length - least) / size) + 1);
  const part = (index: number): Item[] =>
    items.slice(index * size, index === count - 1 ? undefined : (index + 1) * size);
  return items.length === 0 ? [] : Array.from({ length: count }, (_part, index) => part(index));
}

/** For each rail, its cells. They keep to one leaf where they can, so that no uplink is in the way. */
export function cellsOf<Port extends Placed>(ports: readonly Port[]): Port[][][] {
  return [...groupBy(ports, ({ rail }) => rail).values()].map((rail) => {
    const leaves = [...groupBy(rail, ({ group }) => group).values()];
    const cells = leaves.filter((leaf) => leaf.length > 1).flatMap((leaf) => inParts(leaf, 2, 2));
    const alone = leaves.filter((leaf) => leaf.length === 1).flat();
    const last = cells.at(-1);
    if (alone.length === 1 && last) last.push(...alone);
    else cells.push(...inParts(alone, 2, 2));
    return cells;
  });
}

interface Cell<Port> {
  place: number;
  /** Those that are there. */
  ports: Port[];
}

/** Takes the lenders that it uses. Ports that are too few to help each other are left over. */
function help<Port>(
  troubled: readonly Cell<Port>[],
  lenders: Set<Cell<Port>>,
): { meshes: Port[][]; leftOver: Cell<Port>[] } {
  const meshes: Port[][] = [];
  const unhelped = troubled.filter(({ place, ports }) => {
    const lender = bestOf(lenders, (other) => [-Math.abs(other.place - place)]);
    if (lender && lenders.delete(lender)) meshes.push([...ports, ...lender.ports]);
    return !lender;
  });
  const rest = unhelped.flatMap(({ ports }) => ports);
  const last = meshes.at(-1);
  if (rest.length >= LEAST_MESH) meshes.push(...inParts(rest, USUAL_MESH, LEAST_MESH));
  else if (last) last.push(...rest);
  else return { meshes, leftOver: unhelped };
  return { meshes, leftOver: [] };
}

/** The sets of one rail's ports within which each now loads every other. */
export function meshesOf<Port extends Placed>(
  cells: readonly (readonly Port[])[],
  isThere: (port: Port) => boolean,
  isTroubled: (ports: readonly Port[]) => boolean,
): Port[][] {
  const all = cells.map((cell, place) => ({ place, ports: cell.filter(isThere) })).filter(({ ports }) => ports[0]);
  const spare = new Set<Cell<Port>>();
  const onLeaves = [...groupBy(all, ({ ports }) => ports[0]?.group).values()].map((leaf) => {
    const lenders = new Set(leaf.filter(({ ports }) => ports.length > 1 && !isTroubled(ports)));
    const helped = help(
      leaf.filter((cell) => !lenders.has(cell)),
      lenders,
    );
    for (const lender of lenders) spare.add(lender);
    return helped;
  });
  const across = help(
    onLeaves.flatMap(({ leftOver }) => leftOver),
    spare,
  );
  const meshes = [...onLeaves, across].flatMap((helped) => helped.meshes);
  // Any company is better than none.
  const last = across.leftOver.flatMap(({ ports }) => ports);
  if (last.length === 1) meshes.at(-1)?.push(...last);
  // A cell that has been shared out between two meshes still keeps its own pairs.
  return [...all.map(({ ports }) => ports), ...meshes, last];
}

export function pairsWithin<Port>(mesh: readonly Port[]): [Port, Port][] {
  return mesh.flatMap((one, place) => mesh.slice(place + 1).map((other): [Port, Port] => [one, other]));
}
