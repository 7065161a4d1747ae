// Exports and live figures, read by the real promtool and the real Prometheus.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { type RecordKind, recordKinds } from '../../src-shared/model/records.ts';
import { cli, scratchFolder, startCli } from '../support/cli.ts';
import { prometheusPrograms } from '../support/prometheus.mjs';
import { skipBecause } from '../support/tools.ts';

const programs = prometheusPrograms();
const POLL = { timeout: 120_000, interval: 250 };

function promtool(args: string[], input?: string) {
  const { status, stdout, stderr } = spawnSync(join(programs, 'promtool'), args, { input, encoding: 'utf8' });
  return { status, said: stdout + stderr };
}

/** Starts Prometheus on loopback. Gives a function that asks it for the samples of an expression. */
async function startPrometheus(data: string, targets: string[] = []) {
  const spare = createServer().listen(0, '127.0.0.1');
  await once(spare, 'listening');
  const address = `127.0.0.1:${(spare.address() as AddressInfo).port}`;
  await once(spare.close(), 'close');
  const config = join(scratchFolder(), 'prometheus.yml');
  const job = { job_name: 'verbslab', scrape_interval: '1s', static_configs: [{ targets }] };
  writeFileSync(config, JSON.stringify({ scrape_configs: [job] }));
  const flags = [`--config.file=${config}`, `--storage.tsdb.path=${data}`, `--web.listen-address=${address}`];
  const child = spawn(join(programs, 'prometheus'), flags, { stdio: 'ignore' });
  const closed = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await closed;
  });
  await expect.poll(async () => (await fetch(`http://${address}/-/ready`)).status, POLL).toBe(200);
  return async (query: string) => {
    const { data: found } = await (
      await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)
    ).json();
    return found.result.map(({ metric, value }) => ({ ...metric, value: Number(value[1]) }));
  };
}

const commands: Record<RecordKind, string> = {
  run: 'run examples/latency-under-load.textpb --time 1s --threshold p99<=10s',
  campaign: 'sweep examples/campaigns/incast-victim.textpb --time 300ms',
  fabric: 'fabric --followers 3 --time 200ms --quick',
  sizes: 'bw -s 1K,4K --time 300ms',
  acceptance: 'accept --time 200ms --skip burn-in',
  search: 'search examples/read-latency.textpb --time 300ms --threshold p99<=1s',
};

describe.skipIf(skipBecause(!programs && "Debian's prometheus package could not be fetched"))('Prometheus', () => {
  test('takes the export of every kind of record, and gives its figures back', async () => {
    const [env, data] = [{ VERBSLAB_HOME: scratchFolder() }, scratchFolder()];
    const name = 'a "quoted" \\ name} 1 #';
    const records = Object.create(null);
    for (const kind of recordKinds) {
      const made = await cli([...commands[kind].split(' '), '--local', '--json'], { env });
      expect([0, 3], made.stderr).toContain(made.status);
      const { id } = (records[kind] = JSON.parse(made.stdout));
      await cli(['label', id, '--name', name], { env });
      const file = join(scratchFolder(), 'record.openmetrics');
      const { stdout } = await cli(['export', id, '--format', 'openmetrics'], { env });
      writeFileSync(file, stdout);
      expect(promtool(['check', 'metrics'], stdout), kind).toEqual({ status: 0, said: '' });
      expect(promtool(['tsdb', 'create-blocks-from', 'openmetrics', file, data]), kind).toMatchObject({ status: 0 });
    }
    const query = await startPrometheus(data);
    const last = (selector: string) => query(`last_over_time(verbslab_${selector}[1h])`);
    expect(new Map((await last('passed')).map((one) => [one.kind, one.name]))).toEqual(
      new Map(recordKinds.map((kind) => [kind, name])),
    );
    const { run, search } = records;
    expect(await last('latency_seconds{kind="run",pattern="1",statistic="p99"}')).toMatchObject([
      { record: run.id, value: run.patterns[0].totals.latencies[0].p99Ns / 1e9 },
    ]);
    expect(await last('fairness{kind="campaign",pattern="2",parameter_degree="1"}')).toMatchObject([{ value: 1 }]);
    expect(await last('throughput_bytes_per_second{kind="sizes",pattern="all"}')).toHaveLength(2);
    expect(await last('port_bandwidth_bytes_per_second{kind="fabric"}')).toHaveLength(6);
    expect(await last('host_status')).not.toHaveLength(0);
    expect(await last('search_achieved_load_bytes_per_second')).toHaveLength(search.steps.length);
  });

  test('scrapes a study that is going on', async () => {
    const args = 'bw --local --rate 80Mb/s --time 5m --metrics 0'.split(' ');
    const { output, child, finished } = startCli(args);
    await expect.poll(() => output.stderr, POLL).toMatch(/Metrics are at \S+\n/);
    const address = new URL(/Metrics are at (\S+)/.exec(output.stderr)[1]);
    const query = await startPrometheus(scratchFolder(), [address.host]);
    const rate = async () => (await query('verbslab_live_throughput_bytes_per_second{pattern="all"}'))[0]?.value / 1e7;
    await expect.poll(rate, POLL).toBeCloseTo(1, 1);
    expect(await query('up')).toMatchObject([{ value: 1 }]);
    expect(promtool(['check', 'metrics'], await (await fetch(address)).text())).toEqual({ status: 0, said: '' });
    child.kill('SIGINT');
    await finished;
  });
});
