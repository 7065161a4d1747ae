// A burn-in's record as it is being written. Nothing in it grows with the time.

import { entryOf } from '../../../../src-shared/common/collections.ts';
import type {
  BurnIn,
  BurnInEvent,
  BurnInEventKind,
  BurnInPort,
} from '../../../../src-shared/model/acceptance/burn-in.ts';

export const MOST_EVENTS = 2000;
export const MOST_OF_A_KIND = 10;
/** Of each of a port's lists. */
const MOST_LISTED = 16;

export function addTo<Item>(list: Item[], item: Item): void {
  if (list.length < MOST_LISTED && !list.includes(item)) list.push(item);
}

type Named = Pick<BurnInPort, 'host' | 'device' | 'alias'>;

const keyOf = ({ kind, host, device }: BurnInEvent): string => `${kind} ${host} ${device}`;

export class Journal {
  readonly record: BurnIn;
  /** Whether there has been an event since the last copy. */
  hasNews = false;
  private readonly kept = new Map<string, number>();
  private readonly places: Map<string, number>;

  constructor(askedNs: number, soFar: BurnIn | null | undefined) {
    const startedAt = new Date().toISOString();
    this.record = soFar
      ? structuredClone(soFar)
      : { startedAt, askedNs, elapsedNs: 0, isOver: false, ports: [], events: [], eventsLeftOut: 0 };
    for (const event of this.record.events) this.kept.set(keyOf(event), (this.kept.get(keyOf(event)) ?? 0) + 1);
    this.places = new Map(this.record.ports.map(({ alias }, place) => [alias, place]));
  }

  /** Its place among the record's ports, to which it is added if it is new. */
  placeOf({ host, device, alias }: Named): number {
    const counts = { loadedNs: 0, windows: 0, flaps: 0, losses: 0, restarts: 0 };
    const unknown = { startGbps: null, meanGbps: null, counters: null };
    const lists = { flapsAtMs: [], partners: [], failedWith: [] };
    const add = (): number => this.record.ports.push({ host, device, alias, ...counts, ...unknown, ...lists }) - 1;
    return entryOf(this.places, alias, add);
  }

  /** `atMs` is by `performance.now`. */
  note(kind: BurnInEventKind, port: Named | undefined, message: string, atMs = performance.now()): void {
    const { events } = this.record;
    const at = new Date(epochMsOf(atMs)).toISOString();
    const event = { kind, at, ...(port && { host: port.host, device: port.device }), message };
    const before = this.kept.get(keyOf(event)) ?? 0;
    this.hasNews = true;
    if (before >= (events.length < MOST_EVENTS ? MOST_OF_A_KIND : 1)) {
      this.record.eventsLeftOut++;
      return;
    }
    this.kept.set(keyOf(event), before + 1);
    events.splice(events.findLastIndex((other) => other.at <= at) + 1, 0, event);
  }

  copy(): BurnIn {
    this.hasNews = false;
    return structuredClone(this.record);
  }
}

export const epochMsOf = (atMs: number): number => Math.round(Date.now() + atMs - performance.now());
