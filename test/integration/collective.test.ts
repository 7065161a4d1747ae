import { describe, expect, test } from 'vitest';
import { cli, scratchFolder } from '../support/cli.ts';
import { type LocalOptions, passingRun, runLocal } from '../support/local-run.ts';

const KiB = 1024;

function pattern(name: string, traffic: object, more: object = {}) {
  return {
    collectiveTraffic: { operation: `COLLECTIVE_${name}`, iterations: 3, ...traffic },
    trafficCharacteristics: { experimentTime: '50s' },
    validateOpBuffers: true,
    ...more,
  };
}

describe('collectives on tcp', () => {
  test('each delivers every chunk to every rank, through a window that is smaller than a step', async () => {
    // 5 chunks on each of 2 channels in a step.
    const traffic = { sizeBytes: 4 * 40 * KiB - 9, chunkBytes: 4 * KiB, qpsPerFlow: 2 };
    const names = ['ALL_REDUCE', 'ALL_GATHER', 'REDUCE_SCATTER', 'ALL_TO_ALL'];
    const patterns = [
      ...names.map((name) => pattern(name, traffic, { outstandingPerQp: 3 })),
      pattern('ALL_REDUCE', { sizeBytes: 1 }, { participants: { anySubset: 2 }, outstandingPerQp: 1 }),
    ];
    const { record, stdout, csv } = await passingRun({ groupSize: 4, patterns });
    const chunks = (steps: number) => 3 * 4 * steps * 10;
    expect(record.patterns.map(({ collective }) => collective.validatedChunks)).toEqual([
      ...[6, 3, 3, 3].map(chunks),
      3 * 2 * 2,
    ]);
    for (const [index, factor] of [1.5, 0.75, 0.75, 0.75].entries()) {
      const { figures } = record.patterns[index].collective;
      expect(figures).toMatchObject({ ranks: 4, iterations: 3 });
      expect(figures.algorithmGbps).toBeCloseTo((traffic.sizeBytes * 8) / figures.timeNs, 9);
      expect(figures.busGbps).toBeCloseTo(figures.algorithmGbps * factor, 9);
    }
    expect(stdout.replace(/\s+/g, ' ')).toContain('no arithmetic is done');
    expect(csv('summary.csv')[0]).toMatchObject({
      collective: 'all-reduce',
      bus_gbps: expect.closeTo(record.patterns[0].collective.figures.busGbps, 3),
    });
  });

  test('ranks that run by time stop after the same iteration', async () => {
    const timed = { trafficCharacteristics: { bufferTime: '0.02s', experimentTime: '0.1s' } };
    const patterns = ['ALL_GATHER', 'ALL_TO_ALL'].map((name) => pattern(name, { sizeBytes: 3, iterations: 0 }, timed));
    const { record } = await passingRun({ groupSize: 3, patterns });
    for (const { id, collective } of record.patterns) {
      const sent = record.parts.filter(({ patternId }) => patternId === id).map(({ operations }) => operations);
      expect(sent).toEqual(Array(3).fill(2 * collective.figures.iterations));
    }
  });

  test.each(['ALL_REDUCE', 'ALL_TO_ALL'])('in %s every rank waits for one that stalls', async (name) => {
    const stallNs = 300e6;
    const { record } = await passingRun(
      { groupSize: 3, patterns: [pattern(name, { sizeBytes: 3, iterations: 1 })] },
      { faults: { 1: { stallAtOperation: 1, stallNs } } },
    );
    // A rank that starts late waits for less of the stall.
    expect(record.patterns[0].collective.figures.minNs).toBeGreaterThan(stallNs - record.skewBoundNs);
  });

  const failure = async (faults: LocalOptions['faults']) => {
    const patterns = [pattern('ALL_GATHER', { sizeBytes: 3 * 16 * KiB, chunkBytes: 4 * KiB })];
    const { status, record } = await runLocal({ groupSize: 3, patterns }, { faults });
    expect([status, record.patterns[0].collective.figures]).toEqual([1, null]);
    return record.problems[0];
  };

  test('validation finds one wrong byte, and names the chunk and both ranks', async () => {
    expect(await failure({ 1: { corruptOperation: 3, corruptOffset: 4000 } })).toMatchObject({
      code: 'data-corrupted',
      host: 'local-2',
      message: expect.stringMatching(/^chunk 3 from local-1.* at offset 4000 /),
    });
  });

  test('validation finds a chunk that was announced and never landed', async () => {
    expect(await failure({ 2: { misplaceOperation: 2 } })).toMatchObject({
      code: 'data-corrupted',
      host: 'local-0',
      message: expect.stringMatching(/^chunk 2 from local-2/),
    });
  });
});

describe('the collective command', () => {
  test('keeps its sizes as one record, which can be judged, exported, run again and compared', async () => {
    const env = { VERBSLAB_HOME: scratchFolder() };
    const run = (line: string) => cli(line.split(' '), { env });
    const flags = '--local --followers 3 -s 3,96K -n 2 --validate --threshold bus-bandwidth>=900Gb/s --json';
    const made = await run(`collective all-gather ${flags}`);
    expect(made.status, made.stderr).toBe(3);
    const { id, sizes } = JSON.parse(made.stdout);
    expect(sizes).toMatchObject([3, 96 * KiB].map((sizeBytes) => ({ sizeBytes, operations: 2 })));
    for (const { sizeBytes, timeNs, algorithmGbps, busGbps } of sizes) {
      expect(algorithmGbps / ((sizeBytes * 8) / timeNs)).toBeCloseTo(1);
      expect(busGbps / algorithmGbps).toBeCloseTo(2 / 3);
    }
    const shown = (await run('show last')).stdout.replace(/\s+/g, ' ');
    for (const words of ['bus bandwidth', 'no arithmetic', 'Every chunk reached']) expect(shown).toContain(words);
    expect((await run('export last --format csv')).stdout).toContain('time_ns,algorithm_gbps,bus_gbps');
    await run('rerun last');
    expect((await run(`compare ${id} last`)).stdout).toContain('Bus bandwidth');
  });

  test.each([
    ['broadcast', 'Allowed choices are all-reduce,'],
    ['all-reduce -s 2048G', 'A size must be from 1 B to 1 TiB'],
    ['all-reduce -s 8G --chunk 1', 'Raise --chunk.'],
    ['all-reduce -t 2000000', '-t is 2000000'],
  ])('refuses %s', async (line, words) => {
    const { status, stderr } = await cli(['collective', ...line.split(' '), '--local']);
    expect([status, stderr]).toEqual([2, expect.stringContaining(words)]);
  });
});
