import { describe, expect, it, vi } from 'vitest';
import { bandwidth, oneFlow, pattern, pingPong } from '../../support/experiments.mjs';
import { isAlive, runLocal, startLocal } from '../../support/local-run.ts';

const long = { patterns: [pattern({ ...oneFlow, opsPerSecond: 500, seconds: 300 })] };

async function disturb(act: (pids: number[], leader: { kill(signal: NodeJS.Signals): void }) => void) {
  const started = await startLocal(long);
  await started.measuring();
  const pids = [started.pidOf(0), started.pidOf(1)];
  const beforeMs = performance.now();
  act(pids, started.child);
  const run = await started.finished;
  return { run, pids, tookMs: performance.now() - beforeMs };
}

describe('a run that is disturbed keeps what it measured, and leaves no process', () => {
  it.each([
    ['its initiator is killed', 0, 'SIGKILL', 'killed by SIGKILL'],
    ['its target is killed', 1, 'SIGKILL', 'killed by SIGKILL'],
    ['its target is terminated', 1, 'SIGTERM', 'SIGTERM'],
    ['its initiator freezes', 0, 'SIGSTOP', 'frozen'],
    ['its target freezes', 1, 'SIGSTOP', 'frozen'],
  ] as const)('when %s', async (_name, victim, signal, cause) => {
    const { run, pids, tookMs } = await disturb((all) => process.kill(all[victim], signal));
    expect(run.status).toBe(1);
    expect(tookMs).toBeLessThan(10_000);
    expect(run.record.cause).toContain(`local-${victim} (follower ${victim})`);
    expect(run.record.cause).toContain(cause);
    expect(run.record.cluster.operations).toBeGreaterThan(400);
    expect(run.record.cluster.partial).toBe(true);
    expect(pids.filter(isAlive)).toEqual([]);
  });

  it('on Ctrl-C', async () => {
    const { run, pids } = await disturb((_all, leader) => leader.kill('SIGINT'));
    expect(run.status).toBe(130);
    expect(run.record.outcome).toBe('interrupted');
    expect(Number(run.result(0).numCompletions)).toBeGreaterThan(400);
    expect(pids.filter(isAlive)).toEqual([]);
  });

  it('when the leader is killed', async () => {
    const { pids } = await disturb((_all, leader) => leader.kill('SIGKILL'));
    await vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), { timeout: 10_000 });
  });
});

describe('an operation that fails', () => {
  it.each([
    ['explicit traffic', oneFlow],
    ['bandwidth traffic', bandwidth()],
  ])('is never counted in %s, and is named with its vendor code', async (_name, traffic) => {
    const faults = { 0: { failCompletionAt: 500, failureStatus: 12, vendorCode: 0x81 } };
    const run = await runLocal({ patterns: [pattern({ ...traffic, seconds: 30 })] }, { faults });
    expect(run.status).toBe(1);
    expect(run.stderr).toMatch(
      /local-0 \(follower 0\): a WRITE failed under load on queue pair 0 .* to local-1 .*status 12.*vendor code 0x81/,
    );
    expect(run.result(0)).toMatchObject({ numCompletions: '499', numFailedPollOperations: '1' });
    expect(run.record.cluster.operations).toBe(499);
  });

  it('says that packets are not arriving, if it is the first', async () => {
    const run = await runLocal(
      { patterns: [pattern(oneFlow)] },
      { faults: { 0: { failCompletionAt: 1, failureStatus: 12 } } },
    );
    expect(run.record.cause).toMatch(/packets from .* to local-1 .* are not arriving/);
  });

  it('to be posted is counted as such', async () => {
    const run = await runLocal({ patterns: [pattern(oneFlow)] }, { faults: { 0: { failPostAtOperation: 3 } } });
    expect(run.record.cause).toMatch(/could not post a WRITE .*EINVAL/);
    expect(run.result(0).numFailedPostOperations).toBe('1');
  });

  it("is also reported by a WRITE's target, from its device event", async () => {
    const run = await runLocal(
      { patterns: [pattern({ ...oneFlow, seconds: 30 })] },
      { faults: { 0: { wrongKeyAtOperation: 9 } } },
    );
    expect(run.status).toBe(1);
    expect(run.stderr).toMatch(/local-0 .*remote access error/);
    expect(run.stderr).toMatch(/local-1 .*refused the peer access to memory.*queue pair 0/);
  });

  it('ever to complete raises the alarm', async () => {
    const run = await runLocal(
      { patterns: [pattern({ ...oneFlow, seconds: 300 })] },
      { faults: { 0: { loseCompletionsFrom: 100 } } },
    );
    expect(run.status).toBe(1);
    expect(run.record.cause).toMatch(/to local-1 .* stalled under load: 8 outstanding operations/);
    expect(run.result(0)).toMatchObject({ numCompletions: '99', numRemainingOutstandingOps: '8' });
  });
});

describe('one corrupted byte fails validation, naming the queue pair and offset', () => {
  const secondFlow = { explicitTraffic: { flows: [{ target: 1, repeat: 2 }] } };
  it.each([
    ['SEND', 1, 1, { ...secondFlow, ops: ['SEND_RECEIVE'] }],
    ['SEND_IMM', 1, 1, { ...secondFlow, ops: ['SEND_WITH_IMMEDIATE_RECEIVE'] }],
    ['SEND', 1, 1, { ...secondFlow, ops: ['SEND_RECEIVE'], connectionType: 'CONNECTION_TYPE_UD' }],
    ['READ', 0, 1, { ...secondFlow, ops: ['READ'], corrupt: 2 }],
    // A validated WRITE is followed by a READ, so the second is the third request.
    ['WRITE', 0, 1, { ...secondFlow, ops: ['WRITE'], corrupt: 3 }],
    ['WRITE_IMM', 0, 1, { ...secondFlow, ops: ['WRITE_IMMEDIATE'], corrupt: 3 }],
    ['WRITE', 1, 0, { ...pingPong(), ops: ['WRITE'] }],
  ])('in a %s that follower %i checks (%#)', async (name, checker, queuePair, { corrupt = 2, ...traffic }) => {
    const config = {
      patterns: [pattern({ ...traffic, sizeBytes: 1000, outstanding: 1, seconds: 30, validateOpBuffers: true })],
    };
    const run = await runLocal(config, { faults: { 0: { corruptOperation: corrupt, corruptOffset: 777 } } });
    expect(run.status).toBe(1);
    expect(run.record.problems[0]).toMatchObject({ kind: 'validation', followerId: checker });
    expect(run.record.cause).toMatch(
      new RegExp(`queue pair ${queuePair} of pattern 0, .*: ${name} number .* at offset 777,`),
    );
  });

  it('even in the very last SEND', async () => {
    const last = pattern({ ...bandwidth({ iterations: 50 }), ops: ['SEND_RECEIVE'], validateOpBuffers: true });
    const run = await runLocal({ patterns: [last] }, { faults: { 0: { corruptOperation: 50, corruptOffset: 63 } } });
    expect(run.record.cause).toMatch(/SEND number 50 .* at offset 63,/);
  });
});

describe('a run that cannot work is refused before any traffic', () => {
  it.each([
    [
      'a datagram above the MTU',
      { ...oneFlow, ops: ['SEND_RECEIVE'], sizeBytes: 2000, connectionType: 'CONNECTION_TYPE_UD' },
      /datagrams of 2000 bytes.* is 1024/,
    ],
    [
      'more inline data than the device grants',
      { ...oneFlow, sizeBytes: 3000, tuning: { inlineThreshold: 3000 } },
      /grants at most 512 bytes inline/,
    ],
    [
      'a deeper queue than the device grants',
      { ...oneFlow, ops: ['SEND_RECEIVE'], outstanding: 1_000_000, tuning: { numPrepostReceiveOps: 1_000_000 } },
      /queue of 2,000,000 entries, and tcp grants at most/,
    ],
    [
      'more memory than the host has',
      { ...oneFlow, sizeBytes: 2 ** 30, outstanding: 4000, validateOpBuffers: true },
      /needs .* TiB for the buffers of 2 followers/,
    ],
  ])('for %s', async (_name, traffic, reason) => {
    const run = await runLocal({ patterns: [pattern(traffic)] }, { args: ['--mtu', '1024'] });
    expect(run.status).not.toBe(0);
    expect(run.record.cause).toMatch(reason);
    expect(run.record.trafficStartedAt).toBeNull();
  });
});
