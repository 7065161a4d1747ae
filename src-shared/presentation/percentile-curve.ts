// A latency distribution as a curve whose tail is logarithmic: 1 on its axis is p90, 2 is p99, 3 is p99.9.

import type { Distribution } from '../model/runs/record.ts';
import { percentileNs, sampleCount } from '../rdma/traffic/histogram.ts';

export type CurvePoint = [nines: number, ns: number];

const STEPS_PER_NINE = 20;
const MEDIAN_NINES = Math.log10(2);

export function percentileLabel(nines: number): string {
  const decimals = Math.max(0, Math.ceil(nines) - 2) + (Number.isInteger(nines) ? 0 : 1);
  return nines === 0 ? 'min' : `p${Number((100 - 10 ** (2 - nines)).toFixed(decimals))}`;
}

/** It goes no further than the samples can tell. Without a histogram, it has only the percentiles that were reported. */
export function percentileCurve({
  histogram,
  samples,
  minNs,
  p50Ns,
  p99Ns,
  p999Ns,
  p9999Ns,
}: Distribution): CurvePoint[] {
  const count = sampleCount(histogram);
  if (!histogram || count === 0) {
    const reported = [
      [0, minNs],
      [MEDIAN_NINES, p50Ns],
      [2, p99Ns],
      [3, p999Ns],
      [4, p9999Ns],
    ] as const;
    const isTold = (nines: number): boolean => samples === null || 10 ** nines <= samples;
    return reported.flatMap(([nines, ns]): CurvePoint[] => (ns !== null && isTold(nines) ? [[nines, ns]] : []));
  }
  return Array.from({ length: Math.floor(Math.log10(count) * STEPS_PER_NINE) + 1 }, (_, step): CurvePoint => {
    const nines = step / STEPS_PER_NINE;
    return [nines, step === 0 ? histogram.minNs : percentileNs(histogram, 1 - 10 ** -nines)];
  });
}
