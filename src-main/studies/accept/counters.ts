// Reads every port's error counters after each check, and holds their rise so far to the spec.
import { groupBy, sumOf } from '../../../src-shared/common/collections.ts';
import { formatCount } from '../../../src-shared/common/units.ts';
import {
  type CounterExcess,
  counterLimitsOf,
  countersOverLimit,
  LACKING_COUNTERS_REMEDY,
  lackingCounters,
} from '../../../src-shared/model/acceptance/spec-limits.ts';
import {
  type CounterReading,
  describeMoved,
  type ErrorKind,
  errorKindLabels,
  errorKindsIn,
  type MovedCounter,
  movedErrorCounters,
} from '../../../src-shared/model/probes/counters.ts';
import { namesOf, PORT_REMEDY } from '../fabric/questions/words.ts';
import { ask, asOneAnswer, type Study } from '../study.ts';
import type { Testbed } from './testbed.ts';

/** What one port's counters did in one check. Null if they could not be read before and after it. */
type Rise = { moved: MovedCounter[]; kinds: ErrorKind[] } | null;

const LINK_REMEDY =
  'Clean and reseat both ends of its cable, and then swap the transceivers, the cable and the switch port in turn.';
const OTHER_REMEDY = `Look at flow control and congestion control on its switch port. ${PORT_REMEDY}`;

function added(earlier: readonly MovedCounter[] = [], more: readonly MovedCounter[]): MovedCounter[] {
  return [...groupBy([...earlier, ...more], ({ counter }) => counter).values()]
    .map((same) => ({ ...same[0], ...same.find(({ atLeast }) => atLeast), rise: sumOf(same, ({ rise }) => rise) }))
    .sort((a, b) => +(b.kind === 'link') - +(a.kind === 'link') || b.rise - a.rise);
}

export class CounterWatch {
  private last: (CounterReading | null)[] | undefined;
  /** By member id: all that has moved, and the part of it that no other's fault explains. */
  private readonly moved = new Map<number, MovedCounter[]>();
  private readonly own = new Map<number, MovedCounter[]>();
  /** Each port and kind is told once. */
  private readonly told = new Set<string>();

  constructor(private readonly bed: Testbed) {}

  /** How many ports have never shown a counter. */
  get unreadCount(): number {
    return this.bed.ids.filter((id) => !this.moved.has(id)).length;
  }

  async *before(): Study<void> {
    this.last ??= yield* this.read();
  }

  /** Only the rises are kept for a resumption, which then reads anew where it has to measure. */
  async *after(): Study<Rise[]> {
    const { bed, last = [] } = this;
    const ports = bed.ids.map((id) => `${bed.aliasOf(id)} ${bed.port(id).adapter.identity.guid} ${bed.tester.has(id)}`);
    this.last = undefined;
    const rises = yield* asOneAnswer(['counters', bed.check, ports], this.risesSince(last), () => true);
    for (const [id, rise] of rises.entries()) {
      if (!rise) continue;
      const all = added(this.moved.get(id), rise.moved);
      this.moved.set(id, all);
      bed.port(id).adapter.counters = bed.fabric.port(id).errorCounters = all.map(({ kind: _kind, ...rest }) => rest);
    }
    return rises;
  }

  /** After the check's own faults have been charged, since those explain retransmissions and pauses on other ports. */
  add(rises: readonly Rise[]): void {
    const { bed, own } = this;
    const belowFault = new Set(bed.faultyLeaves.flat());
    const isFaulty = (id: number): boolean =>
      belowFault.has(id) ||
      !bed.isSound(id) ||
      Boolean(rises[id]?.moved.some(({ kind, rise }) => kind === 'link' && rise > 0));
    // Every port meets every other in the test of the paths.
    const isAllSpoilt = bed.check === 'reachability' && bed.ids.some(isFaulty);
    const spoilt = bed.ids.map(
      (id) => isAllSpoilt || belowFault.has(id) || [...(bed.met.get(id) ?? [])].some(isFaulty),
    );
    for (const id of bed.ids) {
      const rise = rises[id];
      if (!rise) continue;
      own.set(
        id,
        added(
          own.get(id),
          rise.moved.filter(({ kind }) => kind === 'link' || !spoilt[id]),
        ),
      );
    }
  }

  /** `rises` are the last that were added. */
  judge(rises: readonly Rise[]): void {
    const { bed, own } = this;
    const { spec } = bed.setting;
    for (const id of bed.ids) this.noteUnjudged(id, rises[id]);
    const over = new Map(bed.ids.map((id) => [id, countersOverLimit(own.get(id) ?? [], spec)]));
    for (const [id, excesses] of over)
      for (const excess of excesses)
        if (this.isNews(id, excess.kind))
          this.charge(id, excess, (other) => !over.get(other)?.some(({ kind }) => kind === excess.kind));
  }

  private isNews(id: number, what: string): boolean {
    return this.told.size < this.told.add(`${id} ${what}`).size;
  }

  private async *read(): Study<(CounterReading | null)[]> {
    const { tester, setting, ids } = this.bed;
    const present = ids.filter((id) => tester.has(id));
    const ports = present.flatMap((id) => setting.followers[id] ?? []).map(({ alias, choice }) => ({ alias, choice }));
    const readings = yield* ask('counters', { ports, isBaseline: false });
    const byId = new Map(present.map((id, place) => [id, readings[place]]));
    return ids.map((id) => byId.get(id) ?? null);
  }

  private async *risesSince(before: readonly (CounterReading | null)[]): Study<Rise[]> {
    const now = yield* this.read();
    this.last = now.map((reading, id) => reading ?? before[id] ?? null);
    return now.map((after, id) => {
      const first = before[id];
      if (!first || !after) return null;
      return { moved: movedErrorCounters(first, after), kinds: errorKindsIn(after) };
    });
  }

  /** A limit that cannot be checked is not met. Where the spec states none, a port without counters is only noted. */
  private noteUnjudged(id: number, rise: Rise | undefined): void {
    const { bed } = this;
    const { spec } = bed.setting;
    const lacking = lackingCounters(rise?.kinds ?? [], spec);
    const stuck = rise?.moved.find(({ kind, atLeast }) => atLeast && counterLimitsOf(spec)[kind] !== undefined);
    const [why, remedy] = stuck
      ? [`${describeMoved(stuck)}`, 'Clear the counters, such as with perfquery -R, and retest.']
      : !rise && this.moved.has(id)
        ? ['they could not be read', 'Retest it.']
        : [lacking && `it ${lacking}`, LACKING_COUNTERS_REMEDY];
    if (!why || !bed.tester.has(id) || !this.isNews(id, 'unread')) return;
    const message = `The error counters of ${bed.aliasOf(id)} could not be held to their limits: ${why}.`;
    bed.charge([id], { code: 'counters-unread', message, remedy, evidence: [] }, bed.check, 'untested');
  }

  private charge(id: number, { kind, limit, rise, counters }: CounterExcess, isClean: (id: number) => boolean): void {
    const { bed } = this;
    const { fabric } = bed;
    const clean = [...(bed.met.get(id) ?? [])].filter(isClean);
    const [path] = fabric.pathsFrom(id, 'to', 'latency', isClean);
    const source = bed.setting.spec.errorCounters?.[kind] === undefined ? 'the default' : 'the spec';
    bed.charge([id], {
      code: 'counters-over-limit',
      message: `The counters of ${errorKindLabels[kind]} on ${bed.aliasOf(id)} rose by ${formatCount(rise)} in all.`,
      remedy: kind === 'link' ? LINK_REMEDY : OTHER_REMEDY,
      evidence: [`By the end of the ${bed.check} check: ${counters.map(describeMoved).join(', ')}.`],
      expected: `at most ${formatCount(limit)} (${source})`,
      measured: formatCount(rise),
      control:
        clean.length > 0
          ? `Its partners in the same traffic (${namesOf(fabric, clean)}) stayed within the limit.`
          : undefined,
      command: path
        ? bed.bandwidthCommand(
            [fabric.flow(path)],
            ['-b', '--time', '5s', '--threshold', `probe.${kind}.total<=${limit}`],
          )
        : bed.setting.commands.ofCheck(bed.check),
    });
  }
}
