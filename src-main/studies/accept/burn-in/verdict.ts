// From a burn-in's record to findings. A port answers for its own faults, and not for what a partner or its leaf did
// to it. Pure.
import { groupBy } from '../../../../src-shared/common/collections.ts';
import { NS_PER_SECOND } from '../../../../src-shared/common/duration.ts';
import { listSome } from '../../../../src-shared/common/many-hosts.ts';
import { counted, formatCount, formatGbps, formatSpan } from '../../../../src-shared/common/units.ts';
import type { BurnIn, BurnInPort } from '../../../../src-shared/model/acceptance/burn-in.ts';
import {
  counterLimitsOf,
  countersOverLimit,
  DEFAULT_LINK_FLAPS,
  LACKING_COUNTERS_REMEDY,
  lackingCounters,
} from '../../../../src-shared/model/acceptance/spec-limits.ts';
import type { Finding } from '../../../../src-shared/model/finding.ts';
import {
  describeMoved,
  errorKindLabels,
  errorKindOf,
  type MovedCounter,
} from '../../../../src-shared/model/probes/counters.ts';
import { LOOK_EVERY_MS } from './port.ts';
import { allowedSag, describeSag } from './sag.ts';
import type { BurnInFinding, BurnInLimits, BurnInSetting, PortToLoad } from './setting.ts';

/** Fewer ports than this could have gone down together by chance, or be the two ends of one cable. */
export const LEAST_ON_LEAF = 3;
/** A shorter burn-in says that it has judged no sag, and may pass. */
const ENOUGH_FOR_SAG_NS = 120 * NS_PER_SECOND;
const CHECK_THE_CABLE = 'Reseat or replace its cable and optics, and look at its switch port.';
const RETEST = 'Test it again.';

/** `place` is in the record, and `port` in the setting. */
interface Entry {
  place: number;
  port: number;
  own: BurnInPort;
  given: PortToLoad;
}

type Said = Pick<BurnInFinding, 'code' | 'status' | 'message' | 'remedy' | 'expected' | 'measured'> &
  Partial<Pick<BurnInFinding, 'control'>>;

const times = (count: number): string => (count === 1 ? 'once' : `${formatCount(count)} times`);
const clockOf = (atMs: number): string => `${new Date(atMs).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
const mostFlaps = (most: number): string => (most === 0 ? 'No link flap' : `At most ${counted(most, 'link flap')}`);

function movedOf({ counters }: BurnInPort, onlyJudged = false): MovedCounter[] {
  return (counters ?? []).flatMap(({ counter, rise, excused, isSaturated }) => {
    const kind = errorKindOf(counter);
    const moved = {
      counter,
      rise: onlyJudged ? rise - excused : rise,
      ...(isSaturated && { atLeast: 'saturated' as const }),
    };
    return kind && (moved.rise > 0 || isSaturated) ? { ...moved, kind } : [];
  });
}

function findingOf(subject: Finding['subject'], said: Said, entry?: Entry): BurnInFinding {
  const { expected, measured, control = null } = said;
  const evidence = [`Expected: ${expected}.`, `Measured: ${measured}.`, ...(control ? [control] : [])];
  const counters = entry ? movedOf(entry.own) : [];
  return { ...said, subject, control, evidence, counters, ...(entry && { port: entry.port }) };
}

class Judge {
  private readonly findings: BurnInFinding[] = [];
  /** By place, the flaps that were its leaf's. */
  private readonly leafFlaps = new Map<number, number>();
  private readonly faults = new Map<number, Said[]>();
  private readonly mostFlaps: number;

  constructor(
    private readonly record: BurnIn,
    private readonly entries: readonly Entry[],
    private readonly limits: BurnInLimits,
  ) {
    this.mostFlaps = limits.linkFlaps ?? DEFAULT_LINK_FLAPS;
  }

  judge(): BurnInFinding[] {
    const { entries, faults, findings } = this;
    const onLeaves = entries.filter(({ given }) => given.member.group !== undefined);
    for (const leaf of groupBy(onLeaves, ({ given: { member } }) => `${member.rail} ${member.group}`).values())
      this.judgeLeaf(leaf);
    for (const entry of entries) faults.set(entry.place, [...this.faultsOf(entry)]);
    const unsettled = entries.filter((entry) => this.doubtOf(entry));
    for (const entry of entries) {
      const failed = [...(faults.get(entry.place) ?? []), ...this.transportErrorsOf(entry)];
      const { host, device } = entry.own;
      for (const said of failed.length > 0 ? failed : [this.whyUntested(entry) ?? this.passOf(entry)])
        findings.push(findingOf({ host, device }, said, entry));
    }
    for (const [rail, some] of groupBy(unsettled, ({ given }) => given.member.rail)) {
      const names = listSome(
        some.map(({ own }) => own.alias),
        8,
      );
      const message = `In the burn-in, traffic among ${names} failed or sagged, and no one port could be shown to be the cause.`;
      const measured = this.doubtOf(some[0]) ?? '';
      const remedy = 'Look at the switches between them, and test these ports again among more hosts.';
      const expected = 'No failed QP, and no sag';
      findings.push(
        findingOf({ rail }, { code: 'burn-in-unsettled', status: 'fail', message, remedy, expected, measured }),
      );
    }
    return findings;
  }

  private nameOf(place: number): string {
    return this.record.ports[place]?.alias ?? '';
  }

  private isAtFault(place: number): boolean {
    return Boolean(this.faults.get(place)?.length || this.record.ports[place]?.losses);
  }

  private judgeLeaf(leaf: readonly [Entry, ...Entry[]]): void {
    const { group, rail } = leaf[0].given.member;
    const common = leaf[0].own.flapsAtMs.filter((atMs) =>
      leaf.every(({ own }) => own.flapsAtMs.some((other) => Math.abs(other - atMs) <= LOOK_EVERY_MS)),
    );
    // One port may have flapped again and again around the time that all did.
    const listed = Math.min(common.length, ...leaf.map(({ own }) => own.flapsAtMs.length));
    if (leaf.length < LEAST_ON_LEAF || listed === 0) return;
    // Only the first flaps have their times. If those were all the leaf's, so are the later ones that all ports had.
    const areAllCommon = leaf.every(({ own }) => own.flapsAtMs.length === listed);
    const count = areAllCommon ? Math.min(...leaf.map(({ own }) => own.flaps)) : listed;
    for (const { place } of leaf) this.leafFlaps.set(place, count);
    const said: Said = {
      code: 'burn-in-flaps',
      status: count > this.mostFlaps ? 'fail' : 'warn',
      message: `All ${leaf.length} links of ${group} on rail ${rail} went down together ${times(count)} in the burn-in.`,
      remedy: 'Look at the log and the power supply of that leaf.',
      expected: mostFlaps(this.mostFlaps),
      measured: `${counted(count, 'flap')} of the whole leaf, at ${listSome(common.map(clockOf))}`,
    };
    this.findings.push(findingOf({ group, rail }, said));
  }

  /** Partners that were loaded, and have none of this. */
  private controlOf({ own }: Entry, isClean: (partner: BurnInPort) => boolean, words: string): string | null {
    const clean = own.partners.flatMap((place) => this.record.ports[place] ?? []).filter(isClean);
    return clean.length === 0 ? null : `Its partners ${words}: ${listSome(clean.map(({ alias }) => alias))}.`;
  }

  private *faultsOf(entry: Entry): Generator<Said> {
    const { own, place, given } = entry;
    const status = 'fail';
    const flaps = own.flaps - (this.leafFlaps.get(place) ?? 0);
    if (flaps > this.mostFlaps || (flaps > 0 && own.down)) {
      const stayed = own.down ? ', and did not come back' : '';
      yield {
        code: 'burn-in-flaps',
        status,
        message: `Its link went down ${times(flaps)} in the burn-in${stayed}.`,
        remedy: CHECK_THE_CABLE,
        expected: mostFlaps(this.mostFlaps),
        measured: `${counted(flaps, 'flap')}, at ${listSome(own.flapsAtMs.map(clockOf))}${stayed}`,
        control: this.controlOf(entry, (partner) => partner.flaps === 0, 'kept their links'),
      };
    }
    if (own.restarts > 0) {
      const [message, measured] = [
        `Its host restarted ${times(own.restarts)} in the burn-in.`,
        counted(own.restarts, 'restart'),
      ];
      const remedy = "Look at the host's event log, and at the end of its previous boot's kernel log.";
      yield { code: 'burn-in-host-restarted', status, message, remedy, expected: 'No restart', measured };
    }
    yield* this.errorsOf(entry, true);
    if (own.sag) {
      yield {
        code: 'burn-in-sag',
        status,
        message: `Its throughput sagged in the burn-in. ${describeSag(own.sag)}.`,
        remedy: "Look at the adapter's temperature, its PCIe link and its cable.",
        expected: `At least ${formatGbps(own.sag.leastGbps)}, which allows for a fall of ${Math.round(100 * allowedSag(given, this.limits))}%`,
        measured: `Down to ${formatGbps(own.sag.lowestGbps)} in ${own.sag.way}, and too low for at least ${formatSpan(own.sag.seconds * NS_PER_SECOND)}`,
        control: own.sag.control,
      };
    }
    // Whatever made all its partners fail with each other too is no fault of one port.
    const sounder = own.failedWith.filter(
      (other) => (this.record.ports[other]?.failedWith.length ?? 0) < own.failedWith.length,
    );
    if (own.ownFailure || sounder.length > 1) {
      const names = listSome(sounder.map((other) => this.nameOf(other)));
      yield {
        code: 'burn-in-failures',
        status,
        message: own.ownFailure
          ? `It failed in the burn-in: ${own.ownFailure}`
          : `Its QPs failed in the burn-in with each of ${names}.`,
        remedy: "Look at the host's kernel log, and at its switch port's drops.",
        expected: 'No failed QP',
        measured: (own.ownFailure ?? own.failure ?? '').replace(/\.$/, ''),
        control: own.ownFailure ? null : `${names} went on working with other partners.`,
      };
    }
  }

  private *errorsOf(entry: Entry, ofLink: boolean): Generator<Said> {
    for (const { kind, limit, rise, counters } of countersOverLimit(movedOf(entry.own, true), this.limits)) {
      if ((kind === 'link') !== ofLink) continue;
      const isClean = (partner: BurnInPort): boolean =>
        partner.counters !== null && !movedOf(partner, true).some((moved) => moved.kind === kind);
      yield {
        code: 'burn-in-errors',
        status: 'fail',
        message: `Its counters of ${errorKindLabels[kind]} rose by ${formatCount(rise)} in the burn-in.`,
        remedy: ofLink
          ? CHECK_THE_CABLE
          : 'Look at the flow control and congestion settings of the port and its switch.',
        expected: `A rise of at most ${formatCount(limit)}`,
        measured: counters.map(describeMoved).join(', '),
        control: this.controlOf(entry, isClean, 'counted none'),
      };
    }
  }

  /** A partner that damages or holds up packets moves these counters at both ends. */
  private transportErrorsOf(entry: Entry): Said[] {
    const harms = ({ code }: Said): boolean => code === 'burn-in-errors' || code === 'burn-in-sag';
    return entry.own.partners.some((other) => this.faults.get(other)?.some(harms))
      ? []
      : [...this.errorsOf(entry, false)];
  }

  /** What went wrong between it and a partner, where neither has been found at fault. */
  private doubtOf({ own, place }: Entry): string | undefined {
    if (this.isAtFault(place)) return undefined;
    const other = own.failedWith.find((one) => !this.isAtFault(one));
    if (other !== undefined)
      return `Traffic between ${own.alias} and ${this.nameOf(other)} failed. ${own.failure}`.replace(/\.$/, '');
    const { sharedSag: sag } = own;
    if (!sag || sag.with.some((one) => this.record.ports[one]?.sag)) return undefined;
    return `${own.alias} sagged together with its partners. ${describeSag(sag)}`;
  }

  private whyUntested(entry: Entry): Said | undefined {
    const { own } = entry;
    const [status, remedy, asked] = ['untested', RETEST, formatSpan(this.record.askedNs)] as const;
    const load = { expected: `${asked} under load`, measured: `${formatSpan(own.loadedNs)} under load` };
    if (own.losses > 0) {
      const message = `It dropped out of the burn-in ${times(own.losses)}. ${own.loss}`;
      return {
        code: 'burn-in-host-lost',
        status,
        message,
        remedy: "Look at the host's logs, and test it again.",
        ...load,
      };
    }
    const doubt = this.doubtOf(entry);
    if (doubt) {
      const message =
        'Its traffic failed or sagged in the burn-in, and nothing shows whether it or a partner was the cause.';
      return {
        code: 'burn-in-unsettled',
        status,
        message,
        remedy,
        expected: 'No failed QP, and no sag',
        measured: doubt,
      };
    }
    if (own.loadedNs < this.record.askedNs) {
      const why =
        own.down ??
        own.failure ??
        (own.partners.length === 0 ? 'It had no partner.' : 'It had no working partner for the rest.');
      const message = `It was under load for only ${formatSpan(own.loadedNs)} of the burn-in's ${asked}. ${why}`;
      return { code: 'burn-in-short', status, message, remedy, ...load };
    }
    if (own.startGbps === null && this.record.askedNs >= ENOUGH_FOR_SAG_NS) {
      const measured = 'Its partners never stayed the same for long enough';
      const message = `Its throughput could not be judged in the burn-in. ${measured}.`;
      return { code: 'burn-in-sag', status, message, remedy, expected: 'No sag', measured };
    }
    const [measured, how] = this.whyCountersUnjudged(own) ?? [];
    if (!measured || !how) return undefined;
    const message = `Its error counters could not be judged in the burn-in. ${measured}.`;
    return { code: 'burn-in-errors', status, message, remedy: how, expected: 'Counters within their limits', measured };
  }

  private whyCountersUnjudged(own: BurnInPort): [why: string, remedy: string] | undefined {
    const judged = counterLimitsOf(this.limits);
    const stuck = movedOf(own, true).find(({ atLeast, kind }) => atLeast && judged[kind] !== undefined);
    if (stuck) return [`${stuck.counter} stands at its highest value`, 'Clear the counters, and test it again.'];
    const lacking = lackingCounters(own.counterKinds ?? [], this.limits);
    if (!lacking) return undefined;
    return own.counters === null
      ? ['No error counter can be read', 'Test it from the host itself, which sees the counters.']
      : [`It ${lacking}`, LACKING_COUNTERS_REMEDY];
  }

  private passOf({ own, place }: Entry): Said {
    const flaps = own.flaps - (this.leafFlaps.get(place) ?? 0);
    const rate = own.meanGbps === null ? '' : ` at ${formatGbps(own.meanGbps)}`;
    const measured = `${formatSpan(own.loadedNs)} under load${rate}, with ${flaps === 0 ? 'no flap' : counted(flaps, 'flap')} of its own`;
    const unseen = [
      own.counters === null && ' It has no error counters that can be read.',
      own.startGbps === null && ' The burn-in was too short to judge a sag.',
    ];
    const message = `It passed the burn-in: ${measured}.${unseen.filter(Boolean).join('')}`;
    const expected = `${formatSpan(this.record.askedNs)} under load`;
    return { code: 'burn-in-passed', status: 'pass', message, remedy: null, expected, measured };
  }
}

/** `places` are those of the setting's ports in the record. */
export function judgeBurnIn(
  record: BurnIn,
  { ports, limits }: Pick<BurnInSetting, 'ports' | 'limits'>,
  places: readonly number[],
): BurnInFinding[] {
  const entries = ports.map((given, port) => {
    const place = places[port] as number;
    return { place, port, given, own: record.ports[place] as BurnInPort };
  });
  return new Judge(record, entries, limits).judge();
}
