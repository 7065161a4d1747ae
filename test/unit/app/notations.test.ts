import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  bytes,
  decimal,
  followerList,
  gbps,
  seconds,
  time,
  wholeNumber,
} from '../../../src-renderer/parts/experiment/notations.ts';
import { nsToDuration } from '../../../src-shared/common/duration.ts';

const notations = { bytes, decimal, followerList, gbps, seconds, time, wholeNumber };

test.each([
  ['bytes', '64k', 65_536],
  ['bytes', '1.5 MiB', 1_572_864],
  ['time', '2', { seconds: 2 }],
  ['time', '0.07 s', { nanos: 70_000_000 }],
  ['time', '2 min', { seconds: 120 }],
  ['time', '1m30s', { seconds: 90 }],
  ['bytes', '64 KB', 65_536],
  ['time', '250us', { nanos: 250_000 }],
  ['gbps', '500 Mb/s', 0.5],
  ['seconds', '5 min', 300],
  ['wholeNumber', '10,000', 10_000],
  ['decimal', '5.12e-4', 0.000512],
  ['followerList', '4 - 6, 0 9', [4, 5, 6, 0, 9]],
])('%s reads "%s"', (name, text, value) => {
  expect(notations[name].read(text)).toEqual(value);
});

test.each([
  ['bytes', '4 kbit'],
  ['bytes', '0.5'],
  ['time', '1,5 s'],
  ['time', '0.5 ns'],
  ['decimal', '1,000'],
  ['wholeNumber', '1.5'],
  ['wholeNumber', '1,5'],
  ['gbps', '1 GB/s'],
  ['seconds', '1.5 s'],
  ['followerList', '7-3'],
  ['followerList', '0-999999999'],
])('%s refuses "%s", and does not guess', (name, text) => {
  expect(notations[name].read(text)).toBeUndefined();
});

test('what the form writes, it reads back exactly', () => {
  const amounts = fc.tuple(fc.nat(2 ** 20), fc.constantFrom(1, 1000, 1024, 1e6, 2 ** 20, 1e9));
  const property = fc.property(amounts, fc.array(fc.nat(12)), ([count, step], ids) => {
    const duration = nsToDuration(count * step);
    const { seconds = 0, nanos = 0 } = time.read(time.write(duration));
    expect({ seconds, nanos }).toEqual(duration);
    expect(bytes.read(bytes.write(count * step))).toBe(count * step);
    expect(followerList.read(followerList.write(ids))).toEqual(ids);
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});
