// `bw` and `lat` as a user types them: the built program on tcp, and in this process on the model cluster.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, scratchFolder } from '../support/cli.ts';
import { modelCli } from '../support/model-cli.ts';

const words = (text: string) => text.split(' ');

describe('on tcp', () => {
  test('bw with one size is an ordinary run, and so is the config that it prints', async () => {
    const flags = words('bw --op send --size=4K --iters 101 -q3 --tx-depth 32 -b -F --report_gbits');
    const [direct, printed] = [await cli([...flags, '--local', '--json']), await cli([...flags, '--print-config'])];
    expect(direct.stderr).toContain('Chosen for you: -l 8 -Q 16\n');
    const record = JSON.parse(direct.stdout);
    expect(record).toMatchObject({ format: 'verbslab-run', outcome: 'passed', name: 'bw send 4K' });
    expect(record.cluster).toMatchObject({ operations: 606, bytes: 606 * 4096 });
    const file = join(scratchFolder(), 'grown.textpb');
    writeFileSync(file, printed.stdout);
    const again = JSON.parse((await cli(['run', file, '--local', '--json'])).stdout);
    expect(again).toMatchObject({ configDigest: record.configDigest, cluster: { operations: 606 } });
  });

  test('lat with several sizes prints one table, with a row for each', async () => {
    const { status, stdout } = await cli(words('lat -s 2,512..1K -n 50 -d tcp --local'));
    expect(status).toBe(0);
    expect(stdout.match(/^ +Size +iterations +min +mean +p50 +p99 +p99\.9 +max$/gm)).toHaveLength(1);
    const rows = [...stdout.matchAll(/^ +(\d+ \w*B) +50( +[\d.]+ [nµm]?s){6}$/gm)];
    expect(rows.map(([, size]) => size)).toEqual(['2 B', '512 B', '1 KiB']);
    expect(stdout).toContain('Latency "½ round trip"');
  });

  test('the device is asked to inline only what a size needs, and its refusal names the flag', async () => {
    const { status, stdout, stderr } = await cli(words('lat -s 512,2K -I 2K -n 5 --local --json'));
    expect(status).toBe(1);
    expect(JSON.parse(stdout).sizes).toMatchObject([{ outcome: 'passed' }, { outcome: 'failed' }]);
    expect(stderr).toMatch(/grants at most 512 bytes inline.*-I sets inline_threshold/s);
  });
});

describe('on the model cluster', () => {
  const hosts = ['--hosts', 'gpu[01-04]'];
  const cluster = { layout: 'plain-infiniband', hosts: 4 } as const;

  test('bw and lat pair off all the hosts, with no warning', async () => {
    const { json } = modelCli(cluster);
    const bw = await json('bw', ...hosts);
    expect(bw).toMatchObject({ standing: { text: 'Passed' }, warnings: [], patterns: [{ initiatorIds: [0, 2] }] });
    expect(bw.cluster.gbps / 800).toBeCloseTo(1, 1);
    for (const [op, measure] of [
      ['write', 'half-round-trip'],
      ['read', 'post-to-completion'],
    ]) {
      const lat = await json('lat', '--op', op, ...hosts);
      expect(lat).toMatchObject({ warnings: [], cluster: { latencies: [{ measure }] }, parts: { length: 2 } });
      expect(lat.cluster.bytes / lat.cluster.operations).toBe(2);
    }
  });

  test('a shape, a rate and fabric settings in their perftest names take effect', async () => {
    const { json } = modelCli(cluster);
    const record = await json(...words('bw --shape ring --rate_limit 20 -m 1024 --sl 3'), ...hosts);
    expect(record.cluster.gbps).toBeCloseTo(80, 0);
    expect(record.followers[0].choice).toMatchObject({ mtuBytes: 1024, serviceLevel: 3 });
  });

  test('a sweep shows its slowest sender, and a threshold names it at each size', async () => {
    const slow = { kind: 'slow-port', host: 'gpu03', device: 0, direction: 'send', share: 0.5 } as const;
    const { cli: verbslab } = modelCli({ ...cluster, faults: [slow] });
    const { status, stdout } = await verbslab(...words('bw -s 64K,1M --threshold slowest-follower>=300Gb/s'), ...hosts);
    expect(status).toBe(3);
    expect(stdout).toMatch(/^ +1 MiB +[\d,]+ +59\d Gb\/s +[\d.]+ kop\/s +19\d Gb\/s$/m);
    expect(stdout.match(/gpu03/g)?.length).toBeGreaterThan(2);
  });

  test.each([
    ['bw -l 200', '-l: A batch of 200 could never be posted, because -t is 128.'],
    ['bw -Q 200', /^-Q: .* room for 200 operations outstanding, and has it for 128. Raise -t.$/],
    ['bw -l 3 -Q 4', '-Q is 4 and -l is 3, but one must be a multiple of the other.'],
    ['bw -c UD --op write', '--op: UD carries only sends, not WRITE. Use --op send, or -c RC.'],
    [
      'bw -c UD -s 1K..64K',
      /^-s: A UD datagram holds one MTU, 4096 bytes at most, not 8192. Send less, or use -c RC.$/,
    ],
    ['bw --rate 0', '--rate must be above 0.'],
    ['bw -n 1000000000 -q 5', /^-n counts on each QP/],
    ['bw -D 2 -f 1', /^-f must be under half of -D/],
    ['lat -q 4', /^-q goes with bw only/],
    ['lat --shape ring', /^--shape: In a ping-pong/],
  ])('%s is refused against its flag, before any host is reached', async (command, message) => {
    const { cli: verbslab, targets } = modelCli(cluster);
    const { status, stderr } = await verbslab(...words(command), ...hosts);
    expect(stderr).toMatch(message);
    expect([status, targets]).toEqual([2, []]);
  });
});
