import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  bucketMiddleNs,
  bucketOf,
  Histogram,
  percentileNs,
  summarise,
} from '../../../src-shared/rdma/traffic/histogram.ts';

const latency = fc.integer({ min: 0, max: 43 }).chain((bits) => fc.integer({ min: 0, max: 2 ** bits }));

function histogramOf(samples: number[]) {
  const histogram = new Histogram();
  for (const sample of samples) histogram.record(sample);
  return histogram.toData();
}

describe('histograms', () => {
  it('keep any latency within 0.8%', () => {
    fc.assert(
      fc.property(latency, (ns) => Math.abs(bucketMiddleNs(bucketOf(ns)) - ns) <= ns / 128),
      { seed: 1, numRuns: 5000 },
    );
  });

  it('give merged percentiles within 1% of those of the raw samples', () => {
    fc.assert(
      fc.property(
        fc.array(fc.array(latency, { minLength: 1, maxLength: 300 }), { minLength: 1, maxLength: 8 }),
        (parts) => {
          const merged = Histogram.of(...parts.map(histogramOf)).toData();
          const raw = parts.flat().sort((a, b) => a - b);
          for (const perMille of [10, 500, 900, 990, 999]) {
            const exact = raw[Math.ceil((perMille * raw.length) / 1000) - 1];
            expect(Math.abs(percentileNs(merged, perMille / 1000) - exact)).toBeLessThanOrEqual(exact / 100);
          }
          expect(summarise(merged)).toMatchObject({ samples: raw.length, minNs: raw[0], maxNs: raw.at(-1) });
        },
      ),
      { seed: 2 },
    );
  });

  it('weigh a busy follower above a quiet one, which a median of medians would not', () => {
    const merged = Histogram.of(histogramOf(Array(98).fill(100)), histogramOf([9000]), histogramOf([9000]));
    expect(merged.summary()?.p50Ns).toBe(100);
  });

  it('have no summary where nothing was timed', () => {
    expect(new Histogram().summary()).toBeNull();
  });
});
