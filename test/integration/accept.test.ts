// `verbslab accept` as its user runs it, on the model's agents.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Fault } from '../model/faults.ts';
import { modelCli } from '../support/model-cli.ts';
import { expectReproduced, FEW_COUNTERS } from '../support/reproduction.ts';

const QUICK = ['--time', '100ms'];
const statusesIn = ({ hosts }) => hosts.map(({ status }) => status).join(' ');

// test/long has the other kinds of failure.
test.each<[Fault, string[], number]>([
  [{ kind: 'slow-port', host: 'gpu03', device: 1, share: 0.8, direction: 'receive' }, ['bandwidth'], 3],
  [{ kind: 'latency', host: 'gpu03', device: 1, extraNs: 9000 }, ['latency'], 3],
])('the command for %o shows it, and passes once it is mended', expectReproduced);

test('from a draft of the spec to a retest, with the commands that take any record', async () => {
  const { model, root, cli, json } = modelCli({ hosts: 6, counters: FEW_COUNTERS });
  const [spec, out, junit] = ['spec.textpb', 'out', 'junit.xml'].map((name) => join(root, name));
  const hosts = ['--hosts', 'gpu[01-06]'];
  expect(await cli('accept', ...hosts, '--write-spec', spec)).toMatchObject({ status: 0 });
  expect(await cli('accept', ...hosts, '--write-spec', spec)).toMatchObject({ status: 2 });

  const mend = model.inject({ kind: 'slow-port', host: 'gpu02', device: 0, share: 0.95 });
  const flags = [
    '--threshold',
    'throughput>=380Gb/s',
    '--exclude',
    'gpu06',
    '--out',
    out,
    '--junit',
    junit,
    '--tag',
    'a',
  ];
  expect(await cli('accept', spec, ...hosts, ...QUICK, ...flags)).toMatchObject({
    status: 3,
    stdout: expect.stringContaining('Not accepted'),
  });
  expect(readdirSync(out).sort()).toEqual(['acceptance.csv', 'acceptance.html', 'acceptance.json']);
  expect(readFileSync(junit, 'utf8')).toContain('<failure');
  const first = await json('show', 'last');
  expect(statusesIn(first)).toBe('pass fail pass pass pass untested');
  expect(first.findings.filter(({ status }) => status === 'fail')).toHaveLength(1);
  expect((await cli('judge', 'last')).status).toBe(3);

  mend();
  expect(await cli('accept', '--retest', 'last', '--hosts', 'gpu02')).toMatchObject({ status: 1 });
  expect(statusesIn(await json('show', 'last'))).toBe('pass pass pass pass pass untested');
  expect(await cli('accept', '--retest', 'last', '--device', 'mlx5_0')).toMatchObject({ status: 2 });
  const startedBefore = model.agents.length;
  const last = await json('accept', '--retest', 'last');
  expect(new Set(model.agents.slice(startedBefore).map(({ host }) => host.name)).size).toBe(4);
  expect(last).toMatchObject({
    standing: { status: 'pass', text: 'Accepted' },
    tags: ['a'],
    retestOf: [first.id, expect.any(String)],
  });
  expect((await cli('judge', 'last', '--threshold', 'p50<=1us')).status).toBe(3);
  expect(statusesIn(await json('rerun', first.id))).toBe('pass pass pass pass pass untested');

  const whole = join(root, 'whole.json');
  await cli('label', first.id, '--name', 'Row 7');
  await cli('export', first.id, '--format', 'record', '--output', whole);
  expect(await json('show', whole)).toMatchObject({ name: 'Row 7', hosts: first.hosts });
  for (const refused of [
    ['compare', first.id, last.id],
    ['resume', first.id],
  ])
    expect((await cli(...refused)).status).toBe(2);
  expect((await json('prune', '--before', '2100-01-01', '--dry-run')).kept).toContainEqual({
    id: first.id,
    reason: expect.stringContaining('signed'),
  });
  await cli('delete', first.id, '--yes');
  expect(existsSync(first.folder)).toBe(false);
});

test('one that is stopped passes nobody, and goes on without measuring again what it had', async () => {
  const { model, watched, json } = modelCli({ counters: FEW_COUNTERS });
  const mend = model.inject({ kind: 'slow-port', host: 'gpu02', device: 0, share: 0.5 });
  const stopped = await watched(
    ['accept', '--hosts', 'gpu[01-04]', ...QUICK],
    (text, ctrlC) => text.startsWith('collective') && ctrlC(),
  );
  expect(stopped.status).toBe(130);
  expect(statusesIn(await json('show', 'last'))).toBe('untested fail untested untested');
  mend();
  expect(statusesIn(await json('resume', 'last'))).toBe('pass fail pass pass');
});

test('a choice of devices says what it leaves out, and what makes no sense is refused before any login', async () => {
  const { model, cli, json } = modelCli({ hosts: 2, rails: 2, counters: FEW_COUNTERS });
  const accept = ['accept', '--hosts', 'gpu[01-02]'];
  const refused = [
    ['--skip', 'speed'],
    ['--skip', 'inventory,reachability,bandwidth,latency,gpu,integrity,fabric,collective'],
    ['--skip', 'burn-in', '--burn-in', '1h'],
    ['--skip', 'latency', '--threshold', 'p50<=4us'],
    ['--threshold', 'ops>=1Mop/s'],
    ['--time', '1ms'],
  ];
  for (const flags of refused) expect((await cli(...accept, ...flags).catch(() => ({ status: 2 }))).status).toBe(2);
  expect(model.agents).toEqual([]);
  const { standing } = await json(...accept, '--device', 'mlx5_1', '--skip', 'integrity', ...QUICK);
  expect(standing.text).toBe('Accepted, leaving out integrity and 1 of 2 compute rails');
});
