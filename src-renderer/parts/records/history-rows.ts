// Which records the history shows, and under which. Pure.

import { innerRunOf } from '../../../src-shared/api/inner-runs.ts';
import type { ListedRecord } from '../../../src-shared/api/records.ts';
import { groupBy } from '../../../src-shared/common/collections.ts';
import { readBytes } from '../../../src-shared/common/quantities.ts';
import { recordNouns } from '../../../src-shared/model/records.ts';
import { joinedTraffic } from '../../../src-shared/presentation/traffic-heading.ts';

export interface HistoryRow extends ListedRecord {
  /** A campaign's runs, in the order of running. */
  points: HistoryRow[];
  /** It stands under its campaign. */
  isPoint: boolean;
  /** It is listed only for some of its points, which are then all that it has. */
  isForPoints?: boolean;
}

/** A size is one word, with or without a space before its unit. */
const WORD = /\d+(?:\.\d+)?\s+(?:[kmg]i?b?|b)(?!\S)|\S+/g;

/** A study of several runs on this computer names no host, where each of its runs does. */
export function hostsOfRecord({ run, hosts = [], target }: ListedRecord): string[] {
  return run?.hosts ?? (hosts.length === 0 && target === 'local' ? ['localhost'] : hosts);
}

/** A run inside a size sweep or a search is not listed, and can be compared while what holds it is. */
export function isComparable(id: string, records: readonly ListedRecord[] = []): boolean {
  const listedAs = innerRunOf(id)?.holderId ?? id;
  return records.some((record) => record.id === listedAs && record.kind !== 'acceptance');
}

function textOf(record: ListedRecord): string {
  const { id, kind, name, note, target, tags, devices, standing, partOf, traffic, run } = record;
  const ofRun = run ? [run.description, run.cause] : [];
  const facts = [id, recordNouns[kind], name, note, target, partOf, standing.text, standing.detail];
  return [...facts, ...tags, ...devices, ...(traffic?.operations ?? []), ...ofRun, ...hostsOfRecord(record)]
    .join('\n')
    .toLowerCase();
}

/** Every word must be found. A size finds the records that sent it, however it is spelled, and 4K does not find 64K. */
export function searchFor(text: string): (record: ListedRecord) => boolean {
  const words = (text.toLowerCase().match(WORD) ?? []).map((word) => ({
    word,
    bytes: readBytes(word),
    isSize: readBytes(word) !== undefined && /[a-z]$/.test(word),
  }));
  return (record) => {
    const own = words.length > 0 ? textOf(record) : '';
    return words.every(
      ({ word, bytes, isSize }) =>
        (bytes !== undefined && record.traffic?.sizesBytes.includes(bytes)) ||
        (isSize
          ? own
              .split(word)
              .slice(0, -1)
              .some((before) => !/\d$/.test(before))
          : own.includes(word)),
    );
  };
}

/** A run whose campaign is not in the history stands by itself. */
export function historyRows(
  records: readonly ListedRecord[],
  matches: (record: ListedRecord) => boolean = () => true,
): HistoryRow[] {
  const ids = new Set(records.map(({ id }) => id));
  const under = groupBy(records, ({ partOf }) => (partOf !== null && ids.has(partOf) ? partOf : null));
  return (under.get(null) ?? []).flatMap((record): HistoryRow[] => {
    const all = (under.get(record.id) ?? []).toReversed().map((point) => ({ ...point, points: [], isPoint: true }));
    const traffic = record.traffic ?? joinedTraffic(all.map((point) => point.traffic));
    const row = { ...record, traffic, isPoint: false };
    if (matches(record)) return [{ ...row, points: all }];
    const points = all.filter(matches);
    return points.length > 0 ? [{ ...row, points, isForPoints: true }] : [];
  });
}
