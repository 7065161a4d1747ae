// `bw` and `lat` as a user types them: the built program on tcp, and in this process on the model cluster.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, projectRoot, scratchFolder } from '../support/cli.ts';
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
    expect(stdout).toMatch(
      /^ +1 MiB +[\d,]+ +59\d Gb\/s +[\d.]+ kop\/s +19\d Gb\/s +gpu03 with gpu04 +apart: gpu03, gpu04$/m,
    );
    expect(stdout.match(/gpu03/g)?.length).toBeGreaterThan(2);
  });

  test('every export of a sweep names the adapters that are slowest and apart', async () => {
    const faults = [{ kind: 'slow-port', host: 'gpu03', device: 1, share: 0.5 }] as const;
    const { cli: verbslab, json } = modelCli({ ...cluster, rails: 2, faults });
    const { sizes } = await json(...words('bw -s 64K,1M --shape ring --device rails'), ...hosts);
    expect(sizes).toMatchObject(Array(2).fill({ slowestAdapter: 'gpu03/mlx5_1', apart: ['gpu03/mlx5_1'] }));
    expect((await verbslab(...words('export last --format csv'))).stdout).toContain(',gpu03/mlx5_1,,gpu03/mlx5_1');
    expect((await verbslab(...words('export last --format html'))).stdout).toContain('apart: gpu03/mlx5_1');
  });

  test('no size of lat is doubted on sound, noisy ports', async () => {
    const { json } = modelCli({ ...cluster, hosts: 2, noise: 0.02 });
    const { standing, findings } = await json(...words('lat -s 2,1K,64K,8M --hosts gpu[01-02]'));
    expect([standing.text, findings]).toEqual(['Passed', []]);
  });

  test.each(['bw', 'bw -s 64K,1M'])('%s with one slow port is no plain pass, here or in the history', async (line) => {
    const faults = [{ kind: 'slow-port', host: 'gpu02', device: 0, share: 0.4 }] as const;
    const { json, cli } = modelCli({ ...cluster, hosts: 6, faults: [...faults] });
    const { standing } = await json(...words(`${line} --time 200ms --shape ring --hosts gpu[01-06]`));
    expect(standing).toMatchObject({
      status: 'pass',
      text: 'Passed, but a path is slow',
      detail: expect.stringMatching(/^gpu02.* stands apart/),
    });
    expect((await cli('history')).stdout).toMatch(/passed, but a path is slow/i);
  });

  test.each(['bw -s 4K,1M', 'collective all-reduce'])(
    '%s is no plain pass without a host or the network',
    async (line) => {
      const { json } = modelCli({ ...cluster, rails: 2 });
      const standingOf = async (more: string) => (await json(...words(`${line} --time 200ms ${more}`))).standing.text;
      expect(await standingOf('--hosts gpu[01-03] --exclude gpu02')).toBe('Passed, leaving out gpu02');
      expect(await standingOf('--hosts gpu01 --device rails')).toMatch(/^Passed, leaving out the network/);
    },
  );

  test('a campaign of collectives is no plain pass with a straggler', async () => {
    const faults = [{ kind: 'slow-port', host: 'gpu03', device: 0, share: 0.5 }] as const;
    const { cli: verbslab, file } = modelCli({ ...cluster, faults });
    const base = join(projectRoot, 'examples/all-reduce.textpb');
    const campaign = file('c.textpb', `name: "c" base_file: "${base}" variants { field: "size_bytes" values: ["8M"] }`);
    const { stdout, stderr } = await verbslab('sweep', campaign, '--time', '200ms', ...hosts);
    expect(stdout, stderr).toMatch(/Point 1: gpu03 is a straggler/);
    for (const command of ['history', 'show last-campaign'])
      expect((await verbslab(...words(command))).stdout).toMatch(/straggler found/i);
  });

  test('--set changes every size, and the description says so', async () => {
    const { json } = modelCli(cluster);
    const { description, sizes } = await json(...words('bw -s 4K,8K -n 9 --set shaped_traffic.iterations=7'), ...hosts);
    expect(description).toMatch(/; then --set shaped_traffic.iterations=7$/);
    expect(sizes).toMatchObject([{ operations: 14 }, { operations: 14 }]);
  });

  test('only flows that cross rails are warned of their separate subnets', async () => {
    const { cli: verbslab } = modelCli({ layout: 'routed-roce', hosts: 2, rails: 2 });
    const said = async (line: string) => (await verbslab(...words(`${line} --device rails --hosts gpu[01-02]`))).stdout;
    expect(await said('bw --rails cross')).toContain('separate subnets');
    expect(await said('bw')).not.toContain('separate subnets');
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
    ['lat --shape ring', /^--shape ring goes with bw only.*Use --shape pairs or --shape bisection/s],
    ['lat --op read --shape incast', /^--shape incast goes with bw only/],
    ['bw --set batch_size=200', /^--set batch_size=200: A batch of 200/],
    ['bw -a --set mean=4K', /^--set mean=4K: The size and the operation name the results.*Use -s/s],
    ['collective all-reduce --set size_bytes=4K', /^--set size_bytes=4K: The size/],
  ])('%s is refused against its flag, before any host is reached', async (command, message) => {
    const { cli: verbslab, targets } = modelCli(cluster);
    const { status, stderr } = await verbslab(...words(command), ...hosts);
    expect(stderr).toMatch(message);
    expect([status, targets]).toEqual([2, []]);
  });
});
