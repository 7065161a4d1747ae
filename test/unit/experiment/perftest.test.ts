import { expect, test } from 'vitest';
import { completed, experimentText } from '../../../src-main/experiment/experiment.ts';
import { operationsByName, type PerftestRequest, planPerftest } from '../../../src-main/experiment/perftest.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { readSizeList } from '../../../src-main/experiment/size-list.ts';

const patternOf = (request: PerftestRequest) => planPerftest(request).sizes[0].config.trafficPatterns[0];

test.each([
  [{ test: 'bw' }, 65536, 128, 0],
  [{ test: 'bw', sizes: [2] }, 2, 128, 0],
  [{ test: 'bw', connection: 'UD', mtuBytes: 4096 }, 4096, 128, 0],
  [{ test: 'lat' }, 2, undefined, 220],
  [{ test: 'lat', op: 'send' }, 2, undefined, 236],
  [{ test: 'lat', connection: 'UD' }, 2, undefined, 188],
  [{ test: 'lat', op: 'read' }, 2, 1, 0],
  [{ test: 'lat', inlineBytes: 0 }, 2, undefined, 0],
] as const)("%j has perftest's size, depth and inline data", (request, mean, depth, inlineThreshold) => {
  const { trafficCharacteristics, outstandingPerQp } = patternOf(request);
  expect(trafficCharacteristics).toMatchObject({ sizeDistributionParamsInBytes: { mean }, inlineThreshold });
  expect(outstandingPerQp).toBe(depth);
});

test('--flow_label gives the first QP its label', () => {
  expect(patternOf({ test: 'bw', flowLabel: 777 }).trafficCharacteristics?.firstFlowLabel).toBe(777);
});

test('-n counts on each QP, and -D includes its margins', () => {
  expect(patternOf({ test: 'bw', iterations: 100, qps: 4 })).toMatchObject({
    shapedTraffic: { iterations: 400 },
    trafficCharacteristics: { bufferTime: null },
  });
  expect(patternOf({ test: 'bw', durationNs: 8e9 }).trafficCharacteristics).toMatchObject({
    experimentTime: { seconds: 4 },
    bufferTime: { seconds: 2 },
  });
});

test('whatever is chosen fits whatever is given, at every size, with no warning', () => {
  const requests: PerftestRequest[] = [];
  for (const op of Object.keys(operationsByName) as PerftestRequest['op'][])
    requests.push({ test: 'lat', op, allSizes: true }, { test: 'bw', op, allSizes: true });
  requests.push({ test: 'bw', allSizes: true, inlineBytes: 64 }, { test: 'lat', allSizes: true, connection: 'UD' });
  for (const txDepth of [1, 2, 3, 7, 50, 128, 1000])
    for (const given of [{}, { postList: 1 }, { postList: txDepth }, { cqMod: txDepth }, { cqMod: 1 }, { threads: 2 }])
      for (const rateGbps of [undefined, 10])
        requests.push({ test: 'bw', sizes: [64, 65536], txDepth, rateGbps, ...given });
  for (const request of requests) {
    for (const { issues, posting } of planPerftest(request).sizes) {
      expect(issues, JSON.stringify(request)).toEqual([]);
      const { postList = posting?.postList, cqMod = posting?.cqMod } = request;
      expect([posting?.postList, posting?.cqMod]).toEqual([postList, cqMod]);
    }
  }
});

test.each<PerftestRequest>([
  { test: 'lat', op: 'read', shape: 'ring' },
  { test: 'bw', sizes: [64], rateGbps: 2.5, qps: 3, bidirectional: true, rails: 'cross' },
])('the config of %j reads back as the same experiment', (request) => {
  const [{ config }] = planPerftest(request).sizes;
  const { config: read, diagnostics } = readConfig(experimentText(config));
  expect(diagnostics).toEqual([]);
  expect(read && completed(read)).toEqual(completed(config));
});

test('sizes are one, a range that doubles, or a list', () => {
  expect(readSizeList('64K')).toEqual([65536]);
  expect(readSizeList('1k..4 KiB, 100,2K')).toEqual([1024, 2048, 4096, 100]);
  expect(readSizeList('3..20')).toEqual([3, 6, 12, 20]);
  for (const text of ['', '0', '1.5', '-4', '4,', '8..2', '1..2..4', '1...4', '..4', '2G', '1..2G'])
    expect(() => readSizeList(text), text).toThrow(/size/);
});
