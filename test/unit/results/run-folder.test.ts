import { execFileSync, spawnSync } from 'node:child_process';
import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { describe, expect, it, vi } from 'vitest';
import { exportRun } from '../../../src-main/reports/run/export-run.ts';
import { recordRun } from '../../../src-main/results/record/recorded-run.ts';
import { listRuns } from '../../../src-main/results/store/history.ts';
import { ProblemError } from '../../../src-shared/model/problem.ts';
import { decode } from '../../../src-shared/wire/codec.ts';
import { RdmaOp } from '../../../src-shared/wire/generated/messages.ts';
import { fromProtoJson, fromText } from '../../../src-shared/wire/reflection.ts';
import { projectRoot, scratchFolder } from '../../support/cli.ts';
import { pattern } from '../../support/experiments.mjs';
import { openRun } from '../../support/made-up-results.ts';
import {
  all,
  detail,
  flows,
  interval,
  intervals,
  lost,
  opening,
  passed,
  planOf,
  queuePair,
  recordEvents,
  result,
  SIZE,
  tally,
  throughput,
  useScratchHome,
  window,
} from '../../support/made-up-run.ts';
import { lacks } from '../../support/tools.ts';

useScratchHome();

const plan = planOf(2, pattern({ sizeBytes: SIZE, seconds: 3, ...flows([0, 1, 250]) }));
const request = { experiment: plan.config, tags: [], target: 'lab', warnings: [] };
const read = (folder, name) => readFileSync(join(folder, name), 'utf8');
const csv = (folder, name) => parse(read(folder, name), { columns: true });
const textReport = (folder) => fromText('ResultReport', read(folder, 'report.textpb'));
const queuePairIds = Array.from({ length: 250 }, (_, id) => id);

/** Each queue pair's rate in each second tells which they are. */
function seconds(second) {
  const queuePairCurrentStats = queuePairIds.map((queuePairId) => {
    const statsPerSecond = { statistics: [{ throughput: throughput(queuePairId * 10 + second, second) }] };
    return { queuePairId, perOpTypeSizeCurrentStats: [{ opType: RdmaOp.RDMA_OP_WRITE, opSize: SIZE, statsPerSecond }] };
  });
  return {
    type: 'seconds',
    followerId: 0,
    stats: { trafficCurrentStats: [{ globalTrafficId: 0, queuePairCurrentStats }] },
  };
}

function ratesOverTime({ perQueuePairResults }) {
  return perQueuePairResults.map(({ perOpTypeSizeResults: [row] }) =>
    row.statisticsPerSecond.statistics.map((one) => one.throughput.opsPerSecond),
  );
}

describe('the report', () => {
  const withOwnSeconds = (id) =>
    queuePair(id, 12, 3, {
      statisticsPerSecond: { statistics: [1, 2].map((at) => ({ throughput: throughput(id * 10 + at, at) })) },
    });
  const events = [
    seconds(0),
    seconds(1),
    detail(0, window(0, 3, [tally(3000)])),
    result(0, { perQueuePairResults: queuePairIds.map(withOwnSeconds) }),
    result(1),
  ];

  it('gives each queue pair its seconds once and in order, and says the same in both forms', async () => {
    const { folder } = await recordEvents(plan, events, { tags: ['a "b"\n', 'é'] });
    const report = textReport(folder);
    expect(ratesOverTime(report.followerResults[0].perTrafficResults[0])).toEqual(
      queuePairIds.map((id) => [id * 10, id * 10 + 1, id * 10 + 2]),
    );
    expect(report).toMatchObject({ config: plan.config, tags: ['a "b"\n', 'é'] });
    expect(fromProtoJson('ResultReport', JSON.parse(read(folder, 'report.json')))).toEqual(report);
    expect(readdirSync(folder).filter((name) => /^\.|tmp$/.test(name))).toEqual([]);
  });

  it.skipIf(lacks('protobuf-compiler', 'libprotobuf-dev'))('is read by protoc', async () => {
    const { folder } = await recordEvents(plan, events, { description: 'µ\u0007\\' });
    const args = ['-I', join(projectRoot, 'proto'), '--encode=verbsmarks.proto.ResultReport', 'verbsmarks.proto'];
    const binary = execFileSync('protoc', args, { input: read(folder, 'report.textpb') });
    expect(decode('ResultReport', binary)).toEqual(textReport(folder));
  });

  it("keeps a lost follower's totals and seconds, marked partial, as summary.csv does", async () => {
    const { folder } = await recordEvents(plan, [seconds(0), intervals(0, interval(0, 2000))], { ending: lost(0) });
    const [rebuilt, silent] = textReport(folder).followerResults;
    expect(rebuilt).toMatchObject({
      status: { code: 10, message: expect.stringMatching(/^Partial.*SIGKILL/) },
      throughput: { gbps: 2 },
    });
    expect(ratesOverTime(rebuilt.perTrafficResults[0])[7]).toEqual([70]);
    expect(silent).toMatchObject({ status: { code: 10 }, throughput: null });
    expect(csv(folder, 'summary.csv')).toMatchObject([{ throughput_gbps: '2', partial: 'true', latency_p50_ns: '' }]);
  });
});

describe('the folder', () => {
  it('is never one that holds anything, and the run does not start', async () => {
    const { folder } = await recordEvents(plan, [], { folder: scratchFolder() });
    const other = scratchFolder();
    writeFileSync(join(other, 'notes.txt'), 'mine');
    const perform = vi.fn();
    await expect(recordRun({ ...request, folder }, perform)).rejects.toThrow('already holds a run');
    await expect(recordRun({ ...request, folder: other }, perform)).rejects.toThrow('is not empty');
    await expect(recordRun({ ...request, folder: join(other, 'notes.txt') }, perform)).rejects.toThrow('is a file');
    expect(perform).not.toHaveBeenCalled();
    expect(readdirSync(other)).toEqual(['notes.txt']);
  });

  it('goes to one of two runs that ask for it at once', async () => {
    const folder = scratchFolder();
    const both = await Promise.allSettled([0, 1].map(() => recordEvents(plan, [], { folder })));
    expect(both.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  });

  it('keeps a run whose hosts could not be reached, with its journal', async () => {
    const problem = { kind: 'ssh', code: 'login-refused', host: 'gpu07', message: 'refused the key.' };
    const { folder, record } = await recordRun(request, async ({ onEvent }) => {
      onEvent({ type: 'phase', phase: 'deploy', state: 'started' });
      for (const sentBytes of [1, 2])
        onEvent({ type: 'host', progress: { host: 'gpu06', step: 'uploading', sentBytes } });
      onEvent({ type: 'phase', phase: 'deploy', state: 'failed', problem });
      throw new ProblemError(problem);
    });
    const run = await openRun(folder);
    expect(run.record).toEqual(record);
    expect(record).toMatchObject({ outcome: 'failed', cause: 'gpu07: refused the key.', cluster: null });
    expect(await run.journal()).toMatchObject([
      { kind: 'run-started', version: 1 },
      { kind: 'phase', state: 'started' },
      { kind: 'host', step: 'uploading' },
      { kind: 'phase', state: 'failed', errorClass: 'ssh' },
      { kind: 'run-ended', outcome: 'failed' },
    ]);
  });

  it('keeps logs inside logs/, apart, and to their start and end', async () => {
    const log = (name, text) => ({ type: 'log', name, text });
    const flood = Array.from({ length: 40 }, () => log('gpu01', 'x'.repeat(100_000)));
    const { folder } = await recordEvents(plan, [
      log('../a/b', 'one'),
      log('../a:b', 'two'),
      log('gpu01', 'first'),
      ...flood,
      log('gpu01', 'last'),
    ]);
    const run = await openRun(folder);
    expect([await run.log('../a/b'), await run.log('../a:b'), await run.log('quiet')]).toEqual(['one', 'two', '']);
    const logs = await Promise.all((await run.logNames()).map((name) => run.log(name)));
    expect(logs.map(({ length }) => length < 1_200_000 && length > 0)).toEqual([true, true, true]);
    expect(await run.log('gpu01')).toMatch(/^firstx+\n\[\d+ characters left out\]\nx+last$/);
  });

  it('has bursts and traces as tables', async () => {
    const bursts = (cycle) => ({ type: 'bursts', patternId: 0, bursts: [{ cycle, dueNs: 5, tookNs: 9 }] });
    const trace = Array.from({ length: 1200 }, (_, sequence) => ({
      sequence,
      op: RdmaOp.RDMA_OP_READ,
      completedNs: 7,
    }));
    const { folder } = await recordEvents(plan, [bursts(0), bursts(1), detail(0, window(0, 1, [], { trace }))]);
    expect(csv(folder, 'bursts.csv')).toMatchObject([{ cycle: '0', took_ns: '9' }, { cycle: '1' }]);
    expect(csv(folder, 'trace.csv')).toMatchObject(
      trace.map(({ sequence }) => ({ sequence: `${sequence}`, operation: 'READ' })),
    );
  });

  it.skipIf(!existsSync('/dev/full'))('stops the run when the disk is full, and says so', async () => {
    const folder = scratchFolder();
    const { record } = await recordRun({ ...request, folder }, async ({ onEvent, signal }) => {
      symlinkSync('/dev/full', join(folder, 'bursts.csv'));
      for (const event of [...opening(plan), intervals(0, interval(0, 1000))]) onEvent(event);
      onEvent({ type: 'bursts', patternId: 0, bursts: [] });
      await new Promise((resolve) => signal.addEventListener('abort', resolve));
      return { outcome: 'interrupted', problems: [{ kind: 'interrupted', message: 'Stopped.' }], burstTimes: {} };
    });
    expect(record).toMatchObject({ outcome: 'failed', problems: [{ kind: 'resources' }], cluster: { gbps: 1 } });
    expect((await openRun(folder)).record.cause).toContain('the disk is full');
  });
});

describe('an unfinished run', () => {
  /** A copy of a run's folder as it was in mid-run, by this process. */
  async function unfinished() {
    const [folder, copy] = [scratchFolder(), scratchFolder()];
    await recordRun({ ...request, folder }, async ({ onEvent }) => {
      for (const event of opening(plan)) onEvent(event);
      onEvent({ type: 'warning', warning: { kind: 'measurement', message: 'was late.', followerId: 0 } });
      onEvent(intervals(0, interval(0, 1000), interval(1, 3000)));
      await vi.waitFor(() => {
        expect(read(folder, 'run.json')).toContain('mlx5_0');
        expect(read(folder, 'series.ndjson')).toContain('3000');
      });
      cpSync(folder, copy, { recursive: true });
      return passed;
    });
    return copy;
  }

  it('is running while its leader lives and touches it, and no longer', async () => {
    const folder = await unfinished();
    expect((await openRun(folder)).record.outcome).toBe('running');
    utimesSync(join(folder, 'run.json'), 1000, 1000);
    expect((await openRun(folder)).record.outcome).toBe('interrupted');
  });

  it('opens as interrupted once its leader is gone, with the totals of a series that ends in a torn line', async () => {
    const folder = await unfinished();
    const record = JSON.parse(read(folder, 'run.json'));
    record.leader.pid = spawnSync(process.execPath, ['--version']).pid;
    writeFileSync(join(folder, 'run.json'), JSON.stringify(record));
    appendFileSync(join(folder, 'series.ndjson'), '{"followerId":0,"sta');
    const run = await openRun(folder);
    expect(run.record).toMatchObject({
      outcome: 'interrupted',
      cluster: { gbps: 2, partial: true },
      warnings: [{ message: 'was late.' }],
    });
    expect((await all(run.series())).map(({ gbps }) => gbps)).toEqual([1, 3]);
    const report = fromText('ResultReport', (await all(exportRun(run, 'textpb'))).join(''));
    expect(report.followerResults[0].throughput.gbps).toBe(2);
  });
});

describe('the history', () => {
  it('reports damaged and newer folders, hides no other, and changes none', async () => {
    const runs = [];
    for (let count = 0; count < 4; count++) runs.push(await recordEvents(plan, []));
    expect((await listRuns()).runs).toHaveLength(4);
    const [torn, hollow, newer, sound] = runs;
    const fromTheFuture = JSON.stringify({ format: 'verbslab-run', version: 2 });
    writeFileSync(join(torn.folder, 'run.json'), '{"format": "verbs');
    writeFileSync(join(hollow.folder, 'run.json'), JSON.stringify({ ...hollow.record, tags: 7 }));
    writeFileSync(join(newer.folder, 'run.json'), fromTheFuture);
    const { runs: listed, unreadable } = await listRuns();
    expect(listed.map(({ id }) => id)).toEqual([sound.record.id]);
    expect(Object.fromEntries(unreadable.map(({ folder, message }) => [folder, message]))).toEqual({
      [torn.folder]: expect.stringContaining('is damaged'),
      [hollow.folder]: expect.stringContaining('tags is missing or wrong'),
      [newer.folder]: expect.stringContaining('newer VerbsLab'),
    });
    expect(read(newer.folder, 'run.json')).toBe(fromTheFuture);
  });

  it('has a run that is kept elsewhere, until its folder is used again', async () => {
    const folder = join(scratchFolder(), 'deep', 'out');
    const first = await recordEvents(plan, [], { folder });
    expect((await openRun(first.record.id)).path).toBe(folder);
    rmSync(folder, { recursive: true });
    const second = await recordEvents(plan, [], { folder });
    expect(await listRuns()).toMatchObject({ runs: [{ id: second.record.id }], unreadable: [] });
    await expect(openRun(first.record.id)).rejects.toThrow('now holds another run');
  });
});
