// Holds what the engines say they moved to what each port counted, and to what it can carry.
import { entryOf, sumOf } from '../../../src-shared/common/collections.ts';
import { type Span, unionNs } from '../../../src-shared/common/time-spans.ts';
import { formatBytes, formatCount, formatGbps } from '../../../src-shared/common/units.ts';
import { isSoftwareAdapter, TCP_DEVICE } from '../../../src-shared/model/hosts/inventory.ts';
import {
  type CountedBytes,
  type DirectionCheck,
  directions,
  longWaiters,
  type PortCheck,
  type PortDirection,
  type PortTraffic,
} from '../../../src-shared/model/probes/port-checks.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import { percent } from '../../../src-shared/presentation/run-facts.ts';
import type { FollowerDetail, Payload } from '../../../src-shared/wire/generated/messages.ts';
import type { Placement, SharedPort } from './placement.ts';

/** InfiniBand's LRH, BTH and ICRC. Every other wire has more. */
const LEAST_HEADER_BYTES = 24;
/** RoCE v2 on IPv6 and a VLAN, with the longest transport header. An acknowledgement is no longer. */
const MOST_HEADER_BYTES = 110;
/** For counters that count in four-byte words. */
const ROUNDING = { share: 0.001, bytes: 8 };
/** For the test of the paths, and the host's own chatter. */
const CHATTER = { share: 0.05, bytes: 2 ** 20 };
const CEILING_TOLERANCE = 1.01;

/** One direction of one port. */
class Load {
  bytes = 0;
  packets = 0;
  /** Between followers of one host. An adapter may turn these round, or send them to the switch and back. */
  localBytes = 0;
  localPackets = 0;
  /** The UD patterns among them. A sender's count says what arrived only if nothing was lost. */
  readonly datagramPatterns = new Set<number>();
  /** What completed inside the windows, and how much of that may have left before they opened. */
  windowBytes = 0;
  inFlightBytes = 0;
  readonly windows: Span[] = [];

  add(payload: Payload, window: Span, isLocal: boolean): void {
    if (isLocal) {
      this.localBytes += payload.bytes;
      this.localPackets += payload.packets;
      return;
    }
    this.bytes += payload.bytes;
    this.packets += payload.packets;
    this.windowBytes += payload.windowBytes;
    this.inFlightBytes += payload.inFlightBytes;
    if (this.windows.at(-1) !== window) this.windows.push(window);
  }
}

type Loads = Record<PortDirection, Load>;

export interface RunFacts {
  hasFailed: boolean;
  /** How far apart the followers' windows may have been. */
  skewNs: number;
}

export class SelfCheck {
  private readonly loads = new Map<SharedPort, Loads>();
  private readonly traffic = new Map<number, PortTraffic>();
  private readonly datagramsMissing = new Map<number, number>();
  private lateNs = 0;
  /** A VerbsMarks follower does not say what it sent. */
  private hasStrangers = false;

  constructor(private readonly placement: Placement) {}

  takeTraffic(followerId: number, traffic: PortTraffic): void {
    this.traffic.set(followerId, traffic);
  }

  takeDetail({ followerId, patterns, lateStartNs }: FollowerDetail): void {
    const own = this.placement.portOf(followerId);
    if (!own) return;
    this.lateNs = Math.max(this.lateNs, lateStartNs);
    for (const { patternId, peers, windowStartNs, windowNs, completed, unseen, received, isDatagram } of patterns) {
      if (isDatagram)
        this.datagramsMissing.set(
          patternId,
          (this.datagramsMissing.get(patternId) ?? 0) + completed - unseen - received,
        );
      const window = { startNs: windowStartNs, endNs: windowStartNs + windowNs };
      for (const { peerId, sent, fetched } of peers) {
        const peer = this.placement.portOf(peerId);
        this.hasStrangers ||= !peer;
        const isLocal = peer?.machineId === own.machineId;
        for (const [payload, from, to] of [[sent, own, peer] as const, [fetched, peer, own] as const]) {
          if (!payload?.bytes) continue;
          if (from) this.loadsOf(from).sent.add(payload, window, isLocal);
          if (to) this.loadsOf(to).received.add(payload, window, isLocal);
          if (to && isDatagram) this.loadsOf(to).received.datagramPatterns.add(patternId);
        }
      }
    }
  }

  finish(run: RunFacts): { ports: PortCheck[]; warnings: Problem[] } {
    const checked = [...this.loads]
      .sort(([a], [b]) => a.followerId - b.followerId)
      .map(([port, loads]) => ({ port, loads, check: this.checkOf(port, loads, run) }));
    const warnings = checked.flatMap(({ port, loads, check }) =>
      directions
        .flatMap((way) => [countWarning(check[way], way), this.ceilingWarning(port, loads[way], way, run)])
        .flatMap((warning) => (warning ? about(port, warning) : [])),
    );
    const senders = checked.flatMap(({ port, check: { transmitWaits, sent } }) =>
      transmitWaits === null || sent.status !== 'covered' ? [] : { port, transmitWaits, sentBytes: sent.payloadBytes },
    );
    for (const { port: sender, usualWaits } of longWaiters(senders)) {
      const message = `waited for credit far longer than the other ports: port_xmit_wait rose by ${formatCount(sender.transmitWaits)}, and by ${formatCount(usualWaits)} for as many bytes on the median port.`;
      const remedy = 'Its receivers, or a link on the way to them, took less than it could send.';
      warnings.push(about(sender.port, { code: 'port-waits', message, remedy }));
    }
    return { ports: checked.map(({ check }) => check), warnings };
  }

  private loadsOf(port: SharedPort): Loads {
    return entryOf(this.loads, port, () => ({ sent: new Load(), received: new Load() }));
  }

  private checkOf(port: SharedPort, loads: Loads, run: RunFacts): PortCheck {
    const traffic = this.traffic.get(port.followerId);
    const packets = sumOf(directions, (way) => loads[way].packets + loads[way].localPackets);
    const check = (way: PortDirection): DirectionCheck => {
      const [load, counted] = [loads[way], traffic?.[way]];
      const status = (): DirectionCheck['status'] => {
        if (port.choice.device === TCP_DEVICE) return 'tcp';
        if (load.bytes === 0) return load.localBytes > 0 ? 'inside-host' : 'idle';
        if (run.hasFailed) return 'run-incomplete';
        return counted ? this.compare(load, counted, packets) : 'no-counters';
      };
      const { rise: countedBytes = null, counters = [] } = counted ?? {};
      return { payloadBytes: load.bytes, countedBytes, counters, status: status() };
    };
    const { label, followerIds } = port;
    const transmitWaits = traffic?.transmitWaits ?? null;
    return { label, followerIds, sent: check('sent'), received: check('received'), transmitWaits };
  }

  /** `packets` are those of both directions, since each may be acknowledged. */
  private compare(load: Load, { rise, atLeast, counters }: CountedBytes, packets: number): DirectionCheck['status'] {
    // Drivers do not document which headers their own counters include.
    const headerBytes = counters.some((name) => name.startsWith('hw.')) ? 0 : LEAST_HEADER_BYTES;
    const leastBytes = (load.bytes + load.packets * headerBytes) * (1 - ROUNDING.share) - ROUNDING.bytes;
    if (rise < leastBytes) {
      const hasLost = [...load.datagramPatterns].some((id) => this.datagramsMissing.get(id) !== 0);
      return atLeast ?? (hasLost ? 'datagrams-lost' : 'not-covered');
    }
    const mostBytes = (load.bytes + load.localBytes + packets * MOST_HEADER_BYTES) * (1 + CHATTER.share);
    return rise > mostBytes + CHATTER.bytes && !this.hasStrangers ? 'exceeded' : 'covered';
  }

  private ceilingWarning({ choice }: SharedPort, load: Load, way: PortDirection, run: RunFacts): Finding | undefined {
    const { ceilingGbps, expectedGbps, device } = choice;
    // A rate limit binds only what is sent, and a software adapter is not bound by what its interface claims.
    const applies = expectedGbps === undefined ? !isSoftwareAdapter(device) : way === 'sent';
    const windowNs = unionNs(load.windows);
    // Datagrams can be sent to a port faster than they arrive.
    if (!ceilingGbps || !applies || windowNs <= 0 || load.datagramPatterns.size > 0) return undefined;
    const leastGbps = ((load.windowBytes - load.inFlightBytes) * 8) / (windowNs + run.skewNs + this.lateNs);
    if (leastGbps <= ceilingGbps * CEILING_TOLERANCE) return undefined;
    return {
      code: 'above-ceiling',
      message: `${way} ${formatGbps((load.windowBytes * 8) / windowNs)} of payload, which is above its ceiling of ${formatGbps(ceilingGbps)}.`,
      remedy:
        expectedGbps === undefined
          ? 'Either the figure is wrong, or the host misstates its link or PCIe rate, as a virtual machine may. Compare with perftest.'
          : `The ceiling follows from the expected rate of ${formatGbps(expectedGbps)}. Check that the limit is in force.`,
    };
  }
}

type Finding = Pick<Problem, 'code' | 'message' | 'remedy'>;

function about({ alias, followerId }: SharedPort, finding: Finding): Problem {
  return { kind: 'measurement', ...finding, host: alias, followerId };
}

function countWarning(check: DirectionCheck, way: PortDirection): Finding | undefined {
  const { payloadBytes, countedBytes, counters, status } = check;
  if (status !== 'not-covered' || countedBytes === null) return undefined;
  return {
    code: 'payload-not-counted',
    message: `${way} ${formatBytes(payloadBytes)} of payload, but its port counted only ${formatBytes(countedBytes)} with headers (${percent(countedBytes / payloadBytes)}, by ${counters.join(' and ')}).`,
    remedy:
      'Either the figures are too high, or the traffic went past these counters. See whether they follow a run of perftest.',
  };
}
