import { expect, test } from 'vitest';
import * as readers from '../../../src-shared/common/quantities.ts';
import { formatSpan } from '../../../src-shared/common/units.ts';

const { readBytes, readGbps, readNumber, readOpsPerSecond, readPercentage, readRunTimeNs, readTimeNs } = readers;

test.each([
  [readTimeNs, { '500ms': 5e8, '1.5s': 1.5e9, '1m': 60e9, ' 1h 30 min ': 5400e9, '1m30s': 90e9, '1m.5s': 60.5e9 }],
  [readTimeNs, { '0.07 s': 7e7, '2.s': 2e9, '7d': 604_800e9, '0.5ns': 0.5, '1us': 1e3, '1µs': 1e3, '1μs': 1e3 }],
  [readRunTimeNs, { 2: 2e9, ' .5 ': 5e8, 0: 0, '2 MIN': 120e9, '1m30s': 90e9 }],
  [readBytes, { 512: 512, '8 B': 8, '64k': 65_536, '64 KB': 65_536, '1.5 MiB': 1_572_864, '1G': 2 ** 30 }],
  [readGbps, { '90Gb/s': 90, '1.1 Mbps': 0.0011, '3kb/s': 3e-6, '1.6Tb/s': 1600, '400 Gbit/s': 400 }],
  [readOpsPerSecond, { '7op/s': 7, '1.1 kop/s': 1100, '2Mop/s': 2e6 }],
  [readPercentage, { '7%': 0.07, '110 %': 1.1 }],
  [readNumber, { 0: 0, 2.5: 2.5 }],
])('%o reads its spellings exactly', (read, amounts) => {
  expect(Object.fromEntries(Object.keys(amounts).map((text) => [text, read(text)]))).toEqual(amounts);
});

test.each([
  [readTimeNs, ['', '2', '-1s', '2x', '1,5s', '1m30', 's', '6M', '1 2s', '1constructor', `${'9'.repeat(400)}s`]],
  [readRunTimeNs, ['', '.', '1.2.3', '1m30']],
  [readBytes, ['', '0.5', '4 kbit', '1k512', '9999999 TiB']],
  [readGbps, ['90', '90GB/s', '90gb/s', '1mb/s']],
  [readNumber, ['', '1%', '1e3']],
])('%o refuses what is unclear, or only partly right', (read, texts) => {
  expect(texts.filter((text) => read(text) !== undefined)).toEqual([]);
});

test('a span is written in at most two units, and can be typed back', () => {
  const written = [0.25, 45, 59.6, 90, 120, 3599.6, 25_510].map((seconds) => formatSpan(seconds * 1e9));
  expect(written).toEqual(['250 ms', '45 s', '1 min', '1 min 30 s', '2 min', '1 h', '7 h 5 min']);
  expect(written.map((text) => readTimeNs(text) / 1e9)).toEqual([0.25, 45, 60, 90, 120, 3600, 25_500]);
});
