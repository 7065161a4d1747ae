import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, it } from 'vitest';
import { cli, scratchFolder } from '../support/cli.ts';
import { oneFlow, pattern, runArguments, savedRun } from '../support/experiments.mjs';

const experiment = (seconds: number) => ({ patterns: [pattern({ seconds, sizeBytes: 65_536, ...oneFlow })] });

function written(folder: string, name: string, text: string): string {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const probeNames = (run: string) =>
  readdirSync(join(run, 'probes')).map((file) => file.replace(/^\d+-|\.ndjson$/g, ''));

it("keeps and exports a file's probes beside the defaults, on the run's time axis", async () => {
  const folder = scratchFolder();
  const file = written(
    folder,
    'probes.textpb',
    `probes { name: "bytes" metric: "net.tx_bytes" trigger { phase: TRAFFIC } trigger { phase: COLLECT } aggregation: SUM }
     probes { name: "nul" metric: "hw.out_of_sequence" hosts: "1" }`,
  );
  const { status, stdout, stderr } = await cli([...runArguments(folder, experiment(0.5)), '--local', '--probes', file]);
  expect(status, stderr).toBe(0);
  expect(stdout).toContain('Error counters');
  const { record, folder: run } = savedRun(folder);
  expect(record.errorCounters).toMatchObject([{ followerId: 0, label: 'localhost', watched: 5, complete: true }]);

  const exported = async (format: string) =>
    (await cli(['export', run, '--format', format, '--table', 'probes'])).stdout;
  const [json, csv] = await Promise.all([exported('json'), exported('csv')]);
  const { probes } = JSON.parse(json);
  const valuesOf = (name: string) => probes.find((probe) => probe.name === name).values;
  const [atStart, atEnd] = valuesOf('bytes');
  expect(atEnd.value).toBeGreaterThan(record.cluster.bytes);
  expect(atEnd.count).toBe(1);
  expect(atStart.timeNs).toBeGreaterThanOrEqual(0);
  expect(atEnd.timeNs).toBeGreaterThan(0.5e9);
  expect(valuesOf('cpu')[0]).toMatchObject({ host: 'localhost', followerId: 0, value: expect.any(Number) });
  const rows = parse(csv, { columns: true });
  expect(rows).toHaveLength(probes.flatMap(({ values }) => values).length);
  expect(rows.filter((row) => row.probe === 'nul')).toMatchObject([{ follower_id: '1', value: '', note: 'absent' }]);

  const stored = join(run, 'probes', '001-bytes.ndjson');
  writeFileSync(stored, readFileSync(stored, 'utf8').replace('"version":1', '"version":2'));
  expect(await cli(['export', run, '--format', 'csv', '--table', 'probes'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('newer VerbsLab'),
  });
});

it('refuses a bad probe file before anything runs', async () => {
  const folder = scratchFolder();
  const file = written(folder, 'probes.textpb', 'probes {\n  name: "a"\n  metric: "cpu.busy"\n  hosts: "0-7"\n}');
  const { status, stderr } = await cli([...runArguments(folder, experiment(1)), '--local', '--probes', file]);
  expect(status).toBe(2);
  expect(stderr).toMatch(/probes\.textpb:4:\d+: '0-7' goes beyond/);
  expect(existsSync(join(folder, 'run'))).toBe(false);
});

it("gives a campaign's runs its own probes and the flag's, and a repeat the same", async () => {
  const folder = scratchFolder();
  const env = { VERBSLAB_HOME: scratchFolder() };
  const campaign = {
    base: { groupSize: 2, trafficPatterns: experiment(0.1).patterns },
    probes: [{ name: 'own', metric: 'cpu.kernel' }],
  };
  const flag = written(
    folder,
    'probes.textpb',
    'probes { name: "flag" metric: "memory.used" trigger { on_produced: "own" } }',
  );
  const swept = await cli(
    ['sweep', written(folder, 'campaign.json', JSON.stringify(campaign)), '--local', '--probes', flag],
    { env },
  );
  expect(swept.status, swept.stderr).toBe(0);
  const [id] = readdirSync(join(env.VERBSLAB_HOME, 'runs')).filter((name) => !name.startsWith('.'));
  const names = probeNames(join(env.VERBSLAB_HOME, 'runs', id));
  expect(names.slice(0, 3)).toEqual(['flag', 'own', 'sent']);
  expect((await cli(['rerun', id, '--out', join(folder, 'again')], { env })).status).toBe(0);
  expect(probeNames(join(folder, 'again'))).toEqual(names);
});

it('has the error counters of a short run that failed', async () => {
  const folder = scratchFolder();
  const failing = pattern({ seconds: 0.05, ...oneFlow, tuning: { requiredCompletionsForSuccess: 1e9 } });
  const { status, stdout } = await cli([...runArguments(folder, { patterns: [failing] }), '--local']);
  expect(status).toBe(1);
  expect(stdout).toContain('Error counters');
  expect(savedRun(folder).record.errorCounters).toMatchObject([{ label: 'localhost', complete: true }]);
});
