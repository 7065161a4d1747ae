import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFolder, startCli } from '../support/cli.ts';
import { oneFlow, pattern, runArguments, savedRun } from '../support/experiments.mjs';
import { expectNoAgents, labHosts, lacksLab } from './lab.ts';

/** Starts a run on both hosts. By the time that `finished` resolves, no agent is left on either. */
async function startRun(settings) {
  const { sshConfig } = await labHosts();
  const folder = scratchFolder();
  const args = runArguments(folder, { patterns: [pattern({ ...oneFlow, ...settings })] });
  const run = startCli([...args, '--hosts', 'lab[1-2]', '--ssh-config', sshConfig]);
  const finished = run.finished.then(async ({ status, stdout, stderr }) => {
    const endedAt = Date.now();
    await expectNoAgents();
    return { status, printed: stdout + stderr, endedAt, ...savedRun(folder) };
  });
  return { folder, finished };
}

const runToEnd = async (settings) => (await startRun(settings)).finished;

describe.skipIf(lacksLab())('between two Soft-RoCE hosts, over SSH as an unprivileged user', () => {
  test('a run passes on the IPv4 GIDs, and the far kernel receives what we count', async () => {
    const [, target] = (await labHosts()).hosts;
    const before = await target.guest.counter('rdma_recvs');
    const { status, printed, record } = await runToEnd({
      sizeBytes: 8192,
      seconds: 60,
      tuning: { maxOpsToInitiate: 100 },
      ops: ['SEND_RECEIVE'],
      validateOpBuffers: true,
    });
    expect(status, printed).toBe(0);
    expect(record.followers).toMatchObject([
      { host: 'lab1', choice: { device: 'rxe0', gidIndex: 1, address: '192.0.2.1' } },
      { host: 'lab2', choice: { device: 'rxe0', gidIndex: 1, address: '192.0.2.2' } },
    ]);
    expect(record.cluster.operations).toBe(100);
    expect((await target.guest.counter('rdma_recvs')) - before).toBe(100);
  });

  test('bw and lat run at several sizes, and the far kernel receives what their rows count', async () => {
    const { hosts, sshConfig } = await labHosts();
    const target = ['--hosts', 'lab[1-2]', '--ssh-config', sshConfig, '--json'];
    for (const [flags, count] of [
      ['bw --op send -s 64,16K -q 2 -n 70', 140],
      ['lat -s 2,4K -n 20', 20],
    ] as const) {
      const before = await hosts[1].guest.counter('rdma_recvs');
      const { status, stdout, stderr } = await startCli([...flags.split(' '), ...target]).finished;
      expect(status, stderr).toBe(0);
      const row = { outcome: 'passed', operations: count };
      expect(JSON.parse(stdout)).toMatchObject({ devices: ['rxe0'], sizes: [row, row] });
      if (flags.startsWith('bw')) expect((await hosts[1].guest.counter('rdma_recvs')) - before).toBe(2 * count);
    }
    await expectNoAgents();
  });

  test("the kernel's byte counters cover the payload of both directions, with its warm-up and drain", async () => {
    const { status, printed, record } = await runToEnd({
      sizeBytes: 8192,
      seconds: 1,
      tuning: { bufferTime: { nanos: 5e8 }, timeout: 19 },
      ops: ['WRITE', 'READ'],
    });
    expect(status, printed).toBe(0);
    const [first, second] = record.portChecks;
    expect(first.sent.payloadBytes + first.received.payloadBytes).toBeGreaterThan(record.cluster.bytes);
    for (const { payloadBytes, countedBytes, status: found } of [first, second].flatMap((one) => [
      one.sent,
      one.received,
    ])) {
      expect(found).toBe('covered');
      expect(countedBytes / payloadBytes).toBeGreaterThan(1);
      expect(countedBytes / payloadBytes).toBeLessThan(1.1);
    }
    expect(printed).toMatch(/lab2 +received .* net\.rx_bytes/);
  });

  test('too low a locked-memory limit is shown beside what was needed', async () => {
    await (await labHosts()).hosts[1].setLockedMemory(2 ** 20);
    const { status, record } = await runToEnd({ sizeBytes: 4 * 2 ** 20, outstanding: 1 });
    expect(status).toBe(1);
    expect(record.problems[0]).toMatchObject({ kind: 'resources', host: 'lab2' });
    expect(record.cause).toMatch(/[48](\.\d+)? MiB.*locked-memory limit is 1(\.0+)? MiB.*limits\.conf/);
  });

  test.each([
    ['goes down', 'takeLinkDown', /lab2.*link went down/],
    ['falls silent', 'dropPackets', /lab1.*192.0.2.1\) to lab2.*under load/],
  ])('a link that %s in mid-run ends the run within 15 s, keeping what was measured', async (_, fault, cause) => {
    const [, target] = (await labHosts()).hosts;
    const { folder, finished } = await startRun({ seconds: 120 });
    const samples = () => readFileSync(join(folder, 'run', 'series.ndjson'), 'utf8').split('\n').length;
    await expect.poll(samples, { timeout: 120_000, interval: 200 }).toBeGreaterThan(2);
    await target[fault]();
    const brokenAt = Date.now();
    const { status, record, endedAt } = await finished;
    expect(status).toBe(1);
    expect(endedAt - brokenAt).toBeLessThan(15_000);
    expect(record.cause).toMatch(cause);
    expect(record.cluster.partial).toBe(true);
    expect(record.cluster.operations).toBeGreaterThan(0);
  });
});
