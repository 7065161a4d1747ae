// The maps that stay readable on hundreds of hosts: hosts by rails, and groups by groups.

import { bestOf, entryOf, groupBy } from '../common/collections.ts';
import { formatGbps, formatNs } from '../common/units.ts';
import type { CheckMember, FabricCheck, PortFigures } from '../model/fabric/check.ts';
import { untestedOf } from '../model/fabric/coverage.ts';
import { percentOf, quantile } from '../model/fabric/figures.ts';
import { legendOf, paintOf, type Shade, shadeOf, unitOf } from './fabric-map.ts';
import { type Box, cellText, type HeatLayout, type HeatMap, outlineOf, type Pair } from './heat-map.ts';
import { hostShortener } from './short-names.ts';

/** With more hosts than this, they are drawn in blocks, with no figures. */
const MOST_LISTED_HOSTS = 16;
const BLOCKS = { hosts: 32, widthPx: 740, gapPx: 18, titlePx: 22, leastPx: 150 };

export type PortView = 'alone' | 'together' | 'latency';

const views: Record<PortView, { names: (keyof PortFigures)[]; subject: string }> = {
  alone: { names: ['sendGbps', 'receiveGbps'], subject: "Each port's slower direction" },
  together: {
    names: ['sendTogetherGbps', 'receiveTogetherGbps'],
    subject: "Each port's slower direction, with all of its host's at once",
  },
  latency: { names: ['latencyNs'], subject: 'Half a round trip to a neighbour' },
};

export interface PortMap extends HeatMap<Shade> {
  /** What its figures are, with their unit. */
  subject: string;
  memberAt(pair: Pair): number | undefined;
  pairOf(memberId: number): Pair;
}

function figureIn({ figures }: CheckMember, view: PortView): number | undefined {
  const own = views[view].names.map((name) => figures?.[name] ?? Number.NaN);
  return Math.min(...own) || undefined;
}

export function portViewsOf({ members }: FabricCheck): PortView[] {
  return (['alone', 'together', 'latency'] as const).filter((view) => members.some((member) => figureIn(member, view)));
}

export function describePort({ figures }: CheckMember, view: PortView): string {
  const [first, second] = views[view].names.map((name) => figures?.[name]);
  if (view === 'latency') return first ? formatNs(first) : '';
  return [first && `sends ${formatGbps(first)}`, second && `receives ${formatGbps(second)}`].filter(Boolean).join(', ');
}

/** Each block is a group or a part of one: a column for each host, and a row for each rail. */
function layOutBlocks(map: HeatMap, hosts: readonly CheckMember[]): HeatLayout {
  const side = hosts.length > 256 ? 7 : hosts.length > 64 ? 10 : 16;
  const height = side * map.columns.length;
  const origins = new Map<number, { x: number; y: number }>();
  const labels: HeatLayout['labels'] = [];
  const shorten = hostShortener(hosts.map(({ host }) => host));
  let [x, y, width] = [0, BLOCKS.titlePx, 0];
  for (const [group, own] of groupBy(hosts.keys(), (place) => hosts[place]?.group)) {
    for (let first = 0; first < own.length; first += BLOCKS.hosts) {
      const places = own.slice(first, first + BLOCKS.hosts);
      const blockPx = Math.max(BLOCKS.leastPx, side * places.length);
      if (x + blockPx > BLOCKS.widthPx) [x, y] = [0, y + height + BLOCKS.titlePx + 4];
      const title = group ?? `from ${shorten(hosts[places[0] as number]?.host ?? '')}`;
      labels.push({
        id: -1,
        text: title.slice(0, Math.floor(blockPx / 8)),
        anchor: 'start',
        transform: `translate(${x} ${y - 10})`,
      });
      for (const [column, place] of places.entries()) origins.set(place, { x: x + column * side, y });
      width = Math.max(width, x + blockPx);
      x += blockPx + BLOCKS.gapPx;
    }
  }
  const boxOf = ({ from, to }: Pair): Box | undefined => {
    const [origin, row] = [origins.get(from), map.columns.findIndex(({ id }) => id === to)];
    return origin && row >= 0
      ? { x: origin.x, y: origin.y + row * side, width: side - 1, height: side - 1 }
      : undefined;
  };
  const outlines = new Map<string, string[]>();
  for (const pair of map.rows.flatMap(({ id: from }) => map.columns.map(({ id: to }) => ({ from, to })))) {
    const [cell, box] = [map.cellAt(pair), boxOf(pair)];
    if (cell && box) entryOf(outlines, cell.shade, () => []).push(outlineOf(box));
  }
  return {
    width,
    height: y + height + 4,
    layers: [...outlines].map(([shade, parts]) => ({ fill: map.paintOf(shade).fill, outline: parts.join('') })),
    figures: [],
    labels,
    boxOf,
    pairAt(atX, atY) {
      const [from, origin] =
        [...origins].find(([, one]) => atX >= one.x && atX < one.x + side && atY >= one.y && atY < one.y + height) ??
        [];
      const to = origin && map.columns[Math.floor((atY - origin.y) / side)]?.id;
      return from === undefined || to === undefined ? undefined : { from, to };
    },
  };
}

/** A row's id is its host's place, and a column's is its rail. */
export function portMapOf(check: FabricCheck, view: PortView): PortMap {
  const { members, verdict } = check;
  const metric = view === 'latency' ? 'latency' : 'bandwidth';
  const byHost = [...groupBy(members.entries(), ([, { host }]) => host).values()];
  const hosts = byHost.map(([[, first]]) => first);
  const places = new Map(hosts.map(({ host }, place) => [host, place]));
  const byRail = [...groupBy(members, ({ rail }) => rail)].sort(([a], [b]) => a - b);
  const usualOf = (some: readonly CheckMember[]): number =>
    quantile(
      some.flatMap((one) => figureIn(one, view === 'together' ? 'alone' : view) ?? []),
      metric === 'bandwidth' ? 0.75 : 0.5,
    );
  const usual = new Map(byRail.map(([rail, own]) => [rail, usualOf(own)]));
  const unit = unitOf(usualOf(members), metric);
  const broken = new Map(
    verdict?.suspects.flatMap((one) =>
      one.question === 'reach' && one.members.length === 1 ? [[one.members[0], one] as const] : [],
    ),
  );
  const causes = new Map(untestedOf(check).map(({ memberId, cause }) => [memberId, cause]));
  const memberAt = ({ from, to }: Pair): number | undefined => byHost[from]?.find(([, { rail }]) => rail === to)?.[0];
  const isInBlocks = hosts.length > MOST_LISTED_HOSTS;
  const subject = `${views[view].subject}${unit.name && `, in ${unit.name}`}`;
  const map: PortMap = {
    subject,
    rows: hosts.map(({ host }, id) => ({ id, name: host })),
    columns: byRail.map(([id]) => ({ id, name: `rail ${id}` })),
    caption: isInBlocks ? `${views[view].subject}: a column for each host, a row for each rail` : subject,
    legend: legendOf(metric),
    paintOf,
    memberAt,
    pairOf: (id) => ({ from: places.get(members[id]?.host ?? '') ?? -1, to: members[id]?.rail ?? -1 }),
    cellAt(pair) {
      const id = memberAt(pair) ?? -1;
      const [member, symptom] = [members[id], broken.get(id)?.symptom];
      if (symptom) return { shade: 'broken', text: symptom === 'mtu' ? 'MTU' : symptom };
      const figure = member && figureIn(member, view);
      if (!figure) return { shade: 'unmeasured', text: '' };
      return { shade: shadeOf(figure, usual.get(pair.to) ?? figure, metric), text: cellText(figure / unit.size) };
    },
    describe(pair) {
      const id = memberAt(pair) ?? -1;
      const member = members[id];
      if (!member) return `${hosts[pair.from]?.host} has no tested port on rail ${pair.to}`;
      return (
        broken.get(id)?.headline ?? `${member.alias}: ${describePort(member, view) || causes.get(id) || 'not measured'}`
      );
    },
  };
  return isInBlocks ? { ...map, layOut: () => layOutBlocks(map, hosts) } : map;
}

/** Each cell shows its worst rail. Undefined unless traffic went between groups. */
export function groupMapOf({ members, load, areGroupsInferred }: FabricCheck): HeatMap<Shade> | undefined {
  if (!load?.groupPairs.length) return undefined;
  const names = [...new Set(members.flatMap(({ group }) => group ?? []))];
  const cells = groupBy(load.groupPairs, ({ from, to }) => `${from}\n${to}`);
  const usual = quantile(
    load.groupPairs.map(({ share }) => share),
    0.75,
  );
  const worstAt = ({ from, to }: Pair) =>
    bestOf(cells.get(`${names[from]}\n${names[to]}`) ?? [], ({ share }) => [-share]);
  const headings = names.map((name, id) => ({ id, name }));
  const hasRails = load.rails.length > 1;
  return {
    rows: headings,
    columns: headings,
    caption: `% of line rate under load, from each ${areGroupsInferred ? 'inferred group' : 'row'} to each column${hasRails ? ', on its worst rail' : ''}`,
    legend: legendOf('bandwidth').filter(({ shades }) => !shades.includes('broken')),
    paintOf,
    cellAt(pair) {
      const share = worstAt(pair)?.share;
      if (share === undefined) return pair.from === pair.to ? undefined : { shade: 'unmeasured', text: '' };
      return { shade: shadeOf(share, usual, 'bandwidth'), text: (100 * share).toFixed(0) };
    },
    describe(pair) {
      const worst = worstAt(pair);
      const figure = worst
        ? `${percentOf(worst.share, 1)} of line rate${hasRails ? `, on rail ${worst.rail}` : ''}`
        : 'not loaded together';
      return `${names[pair.from]} to ${names[pair.to]}: ${figure}`;
    },
  };
}

/** Whether a map of paths says more than one of ports. A check that the first release made has only paths. */
export function leadsWithPaths({ members, quick, seed }: FabricCheck): boolean {
  return (
    seed === undefined ||
    (members.every(({ rail }) => rail === members[0]?.rail) && members.length <= (quick ? 12 : 64))
  );
}

/** Whether its paths are at hand, and few enough to draw. */
export function canMapPaths({ members, paths, seed }: FabricCheck): boolean {
  const largest = Math.max(0, ...[...groupBy(members, ({ rail }) => rail).values()].map(({ length }) => length));
  return paths.length > 0 && (seed === undefined || largest <= 128);
}
