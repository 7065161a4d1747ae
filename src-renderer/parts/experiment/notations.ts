// How the form writes and reads values. Nothing is rounded, and nothing unclear is guessed.

import { durationToNs, NS_PER_SECOND, nsToDuration } from '../../../src-shared/common/duration.ts';
import { readBytes, readGbps, readRunTimeNs, wholeOf } from '../../../src-shared/common/quantities.ts';
import type { EditValue } from '../../../src-shared/model/experiment/diagnostic.ts';
import type { Duration } from '../../../src-shared/wire/generated/messages.ts';

export interface Notation<Value> {
  /** `names` are the config's follower_names. */
  write(value: Value, names?: readonly string[]): string;
  /** Undefined if the text is not of this kind. */
  read(text: string): EditValue | undefined;
  /** What to say then. */
  advice: string;
}

type Units = readonly (readonly [name: string, size: number])[];

const MOST_IDS = 65_536;

const byteUnits: Units = [
  ['GiB', 2 ** 30],
  ['MiB', 2 ** 20],
  ['KiB', 2 ** 10],
  ['B', 1],
];
const timeUnits: Units = [
  ['s', NS_PER_SECOND],
  ['ms', 1e6],
  ['µs', 1e3],
  ['ns', 1],
];

function inLargestUnit(amount: number, units: Units, smallest: string): string {
  const [name, size] = units.find(([, step]) => amount !== 0 && amount % step === 0) ?? [smallest, 1];
  return `${amount / size} ${name}`;
}

/** Consecutive numbers, each run as its first and last. */
export function runsOf(numbers: readonly number[]): [first: number, last: number][] {
  const runs: [number, number][] = [];
  for (const number of numbers) {
    const run = runs.at(-1);
    if (run?.[1] === number - 1) run[1] = number;
    else runs.push([number, number]);
  }
  return runs;
}

export const words: Notation<string> = { write: (value) => value, read: (text) => text, advice: '' };

export const wholeNumber: Notation<number> = {
  write: String,
  read: (text) => (/^(\d{1,15}|\d{1,3}([, ]\d{3}){1,4})$/.test(text) ? Number(text.replaceAll(/\D/g, '')) : undefined),
  advice: 'Give a whole number, such as 16.',
};

export const decimal: Notation<number> = {
  write: String,
  read: (text) => (/^(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?$/i.test(text) ? Number(text) : undefined),
  advice: 'Give a number, such as 2.5.',
};

export const gbps: Notation<number> = {
  write: String,
  read: (text) => decimal.read(text) ?? readGbps(text),
  advice: 'Give a rate, such as 2.5, 100 Gb/s or 500 Mb/s.',
};

export const seconds: Notation<number> = {
  write: String,
  read: (text) => wholeOf((readRunTimeNs(text) ?? Number.NaN) / NS_PER_SECOND),
  advice: 'Give whole seconds, such as 30 or 5 min.',
};

export const bytes: Notation<number> = {
  write: (value) => inLargestUnit(value, byteUnits, 'B'),
  read: readBytes,
  advice: 'Give whole bytes, such as 512, 64 KiB or 1 MiB.',
};

export function readWholeNs(text: string): number | undefined {
  return wholeOf(readRunTimeNs(text));
}

export const time: Notation<Duration> = {
  write: (value) => inLargestUnit(durationToNs(value), timeUnits, 's'),
  read(text) {
    const ns = readWholeNs(text);
    if (ns === undefined) return undefined;
    const whole = nsToDuration(ns);
    return { seconds: whole.seconds || undefined, nanos: whole.nanos || undefined };
  },
  advice: 'Give a time, such as 10 s, 500 ms or 1m30s.',
};

export const followerList: Notation<number[]> = {
  write: (ids) =>
    runsOf(ids)
      .map(([first, last]) => (first === last ? first : `${first}${last === first + 1 ? ', ' : '-'}${last}`))
      .join(', '),
  read(text) {
    const ids: number[] = [];
    for (const part of text
      .replaceAll(/\s*[-–]\s*/g, '-')
      .split(/[\s,;]+/)
      .filter(Boolean)) {
      const [, first, last = first] = /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(part) ?? [];
      const count = Number(last) - Number(first) + 1;
      if (!(count > 0 && ids.length + count <= MOST_IDS)) return undefined;
      for (let offset = 0; offset < count; offset++) ids.push(Number(first) + offset);
    }
    return ids;
  },
  advice: 'Give follower ids, such as 0, 2, 4-7.',
};

const HOST_NAME = /^(?!\d+(-\d+)?$)\w[\w./:@-]*$/;

export const follower: Notation<number> = {
  write: (id, names) => names?.[id] ?? String(id),
  read: (text) => (HOST_NAME.test(text) ? text : wholeNumber.read(text)),
  advice: "Give a follower's id, or its host's name.",
};

export const followers: Notation<number[]> = {
  write: (ids, names) =>
    names?.length ? ids.map((id) => follower.write(id, names)).join(', ') : followerList.write(ids),
  read(text) {
    const parts = text.split(/[\s,;]+/).filter(Boolean);
    return followerList.read(text) ?? (parts.every((part) => HOST_NAME.test(part)) ? parts : undefined);
  },
  advice: "Give follower ids, such as 0, 2, 4-7, or their hosts' names.",
};

export const nameList: Notation<string[]> = {
  write: (names) => names.join(', '),
  read: (text) => text.split(/[\s,;]+/).filter(Boolean),
  advice: '',
};

/** Items that may hold spaces. */
export const commaList: Notation<string[]> = {
  write: (items) => items.join(', '),
  read: (text) => text.split(',').flatMap((item) => item.trim() || []),
  advice: '',
};
