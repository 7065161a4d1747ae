// Reports with the peculiarities of VerbsMarks' own program.
import { describe, expect, test } from 'vitest';
import { openReport } from '../../../src-main/results/history/open-report.ts';
import { grantedFacts } from '../../../src-shared/presentation/run-facts.ts';
import { fromText } from '../../../src-shared/wire/reflection.ts';
import { fixedSize, patternText } from '../experiment/configs.ts';

const opened = (patterns: string[], ...results: string[]) => {
  const followers = results.map((text, id) => `follower_results { follower_id: ${id}\n${text} }`);
  return openReport('r.textpb', Buffer.from(`config { group_size: 2 ${patterns.join('')} }\n${followers.join('\n')}`));
};
const stream = (id: number, bytes = 1000, ends = 'target: 1') =>
  patternText({ flows: `bandwidth_traffic { ${ends} }`, pattern: `global_traffic_id: ${id}`, size: fixedSize(bytes) });
const rate = (operations: number, bytes = 1000) =>
  `throughput { ops_per_second: ${operations} bytes_per_second: ${operations * bytes} }`;
const unnamed = (operations: number, bytes?: number) => `per_traffic_results { ${rate(operations, bytes)} }`;
const named = (id: number, operations: number) => `per_traffic_results { global_traffic_id: ${id} ${rate(operations)}
  per_queue_pair_results { per_op_type_size_results { op_code: 3 op_size: 1000 num_successful_ops: ${operations} ${rate(operations)} } } }`;
const ratesOf = ({ record }) => Object.fromEntries(record.patterns.map(({ id, totals }) => [id, totals?.opsPerSecond]));

describe('fields that are printed by number', () => {
  const withNumbered = (fields: string) => opened([stream(0)], `per_traffic_results {\n${rate(5)}\n${fields}\n}`);

  test('are read where the schema has them, in every wire type', async () => {
    const run = await withNumbered(String.raw`latency { min_latency { nanos: 7 } 7 { 1: 2 2: 300 } }
      metrics { description: "not 9 { a field" 2: 0x4004000000000000 }
      6 { 1: "caf\303\251" 3: "" }
      per_queue_pair_results { 1: 18446744073709551615 }
      14: 5000000000`);
    expect(run.record.cluster.latencies).toMatchObject([{ minNs: 7, maxNs: 2_000_000_300 }]);
    const [result] = fromText('ResultReport', [...run.report('text')].join('')).followerResults[0].perTrafficResults;
    expect(result).toMatchObject({
      metrics: [
        { description: 'not 9 { a field', doubleValue: 2.5 },
        { description: 'café', durationValue: { seconds: 0 } },
      ],
      perQueuePairResults: [{ queuePairId: -1 }],
      numCompletions: 5e9,
    });
  });

  test('are passed over where it has not', async () => {
    const run = await withNumbered('900: 1 901: 0x0000002a 902 { 1 { 2: "}" } } num_latency_obtained: 3 903: "x"');
    expect(ratesOf(run)).toEqual({ 0: 5 });
  });

  test.each([
    ['900 { 1: 2', "expected '}'"],
    ['900 { name: 2 }', 'has only a number'],
    ['900: many', "field 900 cannot be 'many'"],
    ['900: 1 no_such_name: 1', 'no_such_name'],
  ])('do not excuse %j', async (fields, reason) => {
    await expect(withNumbered(fields)).rejects.toThrow(reason);
  });
});

describe('a result with no pattern id', () => {
  test("is its follower's pattern's, and has no count", async () => {
    const run = await opened([stream(4)], unnamed(50), 'per_traffic_results {}');
    expect(ratesOf(run)).toEqual({ 4: 50 });
    expect(run.record.cluster).toMatchObject({ gbps: 0.0004, operations: null, partial: false });
  });

  test.each([
    ['a real pattern 0', [stream(2), patternText()], unnamed(20) + named(0, 70), { 2: 20, 0: 70 }],
    ['another size', [stream(1, 64), stream(2)], unnamed(20) + unnamed(10, 64), { 1: 10, 2: 20 }],
    ['the other direction', [stream(1, 1000, 'initiator: 1'), stream(2)], unnamed(20), { 1: undefined, 2: 20 }],
    ['its like', [stream(7), stream(0)], unnamed(70) + unnamed(10), { 7: 70, 0: 10 }],
  ])('is told from %s', async (_name, patterns, results, rates) => {
    expect(ratesOf(await opened(patterns, results, ''))).toEqual(rates);
  });

  test('is not left out of a split by operation, or of the initiators', async () => {
    const { record } = await opened([stream(3, 1000, 'target: 1 bidirectional: true')], unnamed(20), named(3, 30));
    const [pattern] = record.patterns;
    expect(pattern).toMatchObject({ totals: { opsPerSecond: 50 }, byOperation: [] });
    expect(grantedFacts(record, pattern)).toEqual([['Initiators', '2']]);
  });
});
