// The samples in test/fixtures are what users have on their disks. Add new ones, and never change these.
import { cpSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { App } from '../../src-main/app/app.ts';
import { prune } from '../../src-main/automation/prune.ts';
import { readOrigin } from '../../src-main/results/campaigns/plan-file.ts';
import { isClaimed } from '../../src-main/storage/claims.ts';
import { formats } from '../../src-shared/model/formats.ts';
import { messageOf } from '../../src-shared/model/problem.ts';
import { cli, projectRoot, scratchFolder } from '../support/cli.ts';
import { contentsOf, filesIn } from '../support/folders.ts';
import { unpack } from '../support/releases/stored-folder.mjs';

const [RUN, CAMPAIGN, CHECK] = ['20261225-160005-13e3a8', '20261225-105249-15e5d0', '20261225-105728-1375bf'];
const [EARLIER_RUN, EXPERIMENT] = ['20261201-000000-000000', 'one-flow-435ab9f6b1e3.json'];
const NEWER = /was written by a newer VerbsLab \(format 2; this one reads up to 1\), and is left as it is/;

/** A data folder with every sample in it, and the app on that folder. */
function samples() {
  const home = scratchFolder();
  const copy = (from: string, to = '') =>
    cpSync(join(projectRoot, 'test', 'fixtures', from), join(home, to), { recursive: true });
  const edit = (name: string, from: string | RegExp, to: string) =>
    writeFileSync(join(home, name), readFileSync(join(home, name), 'utf8').replace(from, to));
  for (const from of ['data-folder/version-1', 'campaigns/version-1']) copy(from);
  copy('host-lists/version-1.json', 'host-lists/lab.json');
  copy('fabric-checks/version-1.json', `fabric/${CHECK}/fabric.json`);
  copy(`data-folder/version-1/runs/${RUN}`, `runs/${EARLIER_RUN}`);
  edit(`runs/${EARLIER_RUN}/run.json`, /20261225-160005-13e3a8/, EARLIER_RUN);
  edit(`runs/${EARLIER_RUN}/run.json`, /"startedAt": "2026-12-25/, '"startedAt": "2026-12-01');
  edit('queue.json', '"paused": false', '"paused": true');
  vi.stubEnv('VERBSLAB_HOME', home);
  const app = new App();
  onTestFinished(() => app.quit().finally(vi.unstubAllEnvs));
  return {
    home,
    call: (name: string, args?: unknown) => app.call(name, args),
    download: async (name: string, args: unknown) => text((await app.download(name, args)).open()),
    cli: (...args: string[]) => cli(args, { env: { VERBSLAB_HOME: home } }),
    makeNewer: (name: string) => edit(name, /"version": ?1/, '"version": 2'),
  };
}

test('a run of version 1 opens whole', async () => {
  const { home, call, download } = samples();
  const id = { id: RUN };
  const latency = { measure: 'due-to-completion', samples: 50, minNs: 82_868, p50Ns: 1_089_535.5, maxNs: 15_639_008 };
  expect(await call('runs.open', id)).toMatchObject({
    record: {
      outcome: 'passed',
      tags: ['sample'],
      seed: 7,
      cluster: { operations: 50, bytes: 204_800, gbps: 0.0008192, latencies: [latency] },
      followers: [{ alias: 'local-0' }, { alias: 'local-1', receivedGbps: 0.0008192 }],
      errorCounters: [{ moved: [{ counter: 'tcp.RetransSegs', rise: 5 }] }],
    },
  });
  expect(await call('runs.history')).toMatchObject({
    runs: [{ ...id, thresholds: 'met' }, { id: EARLIER_RUN }],
    unreadable: [],
    prunedAt: '2026-12-24T09:00:00.000Z',
  });
  expect(await call('runs.config', id)).toContain('op_size: 4096');
  expect(await call('runs.series', id)).toMatchObject({ points: [{ opsPerSecond: 25 }, { opsPerSecond: 25 }] });
  expect(await call('runs.queuePairs', id)).toMatchObject({ rows: [{ peerId: 1, operations: 50, p99Ns: 15_639_008 }] });
  expect(await call('runs.log', { ...id, name: 'local-1' })).toMatchObject({
    text: expect.stringContaining('follower 1 of 2'),
  });
  expect(JSON.stringify(await call('analysis.timeline', id))).toContain('posted late');
  expect(await call('analysis.verdict', id)).toMatchObject({
    checks: [{ value: 0.0008192, limit: 0.0005, met: true }],
  });
  expect(await readOrigin(join(home, 'runs', RUN))).toMatchObject({ point: 2, env: { MODE: 'fast' } });
  expect(await download('runs.export', { ...id, format: 'csv', table: 'probes' })).toContain('150715.07');
  expect(await download('runs.export', { ...id, format: 'html' })).toContain('819 kb/s');
  expect(await download('runs.export', { ...id, format: 'csv' })).toContain(',WRITE,4096,50,0.0008192,25,');
  for (const name of ['report.textpb', 'report.json']) {
    const { stdout } = await cli(['show', join(home, 'runs', RUN, name), '--json']);
    expect(JSON.parse(stdout).cluster).toMatchObject({ opsPerSecond: 25, gbps: expect.closeTo(0.0008192, 9) });
  }
});

test('an acceptance of version 1 opens whole', async () => {
  const path = join(projectRoot, 'test', 'fixtures', 'acceptances', 'version-1.json');
  const { format: _format, ...stored } = JSON.parse(readFileSync(path, 'utf8'));
  const shown = JSON.parse((await cli(['show', path, '--json'])).stdout);
  expect(shown).toMatchObject({ ...stored, standing: { text: 'Not accepted' } });
});

test('so do the other files of version 1', async () => {
  const { call } = samples();
  expect(await call('experiments.library')).toMatchObject({
    saved: [{ name: 'One flow', description: 'A stored sample', size: { followers: 2, plannedNs: 2e9 } }],
    problems: [],
  });
  expect(await call('experiments.draft')).toEqual({
    name: 'Unsaved',
    text: 'group_size: 3\n',
    keptText: 'group_size: 2\n',
    savedAs: 'One flow',
  });
  expect(await call('campaigns.draft')).toEqual({
    name: 'Trials',
    text: 'trials: 5\n',
    folder: '/home/ops',
    keptText: '',
  });
  expect(await call('hosts.deployment')).toMatchObject({ remoteDir: '/scratch/verbslab' });
  expect(await call('app.theme')).toBe('dark');
  expect(await call('hosts.list', { name: 'lab' })).toMatchObject([{ port: 2222, gidIndex: 3 }, { name: 'gpu02' }]);
  expect(await call('fabric.open', { id: CHECK })).toMatchObject({
    check: { verdict: { headline: '3 suspects found.' } },
  });
  expect(await call('campaigns.list')).toMatchObject({
    campaigns: [{ name: 'sample', state: 'interrupted', pointCount: 2, passedCount: 1 }],
    queue: { entries: [{ id: CAMPAIGN, lane: 'priority' }] },
  });
});

const run = { id: RUN };

test.each([
  [`runs/${RUN}/run.json`, 'runs.open', run],
  [`runs/${RUN}/run.json`, 'runs.open', { id: 'last' }],
  [`runs/${RUN}/run.json`, 'runs.open', { id: RUN.slice(0, 13) }],
  [`runs/${RUN}/series.ndjson`, 'runs.series', run],
  [`runs/${RUN}/journal.ndjson`, 'analysis.timeline', run],
  [`runs/${RUN}/queue-pairs.ndjson`, 'runs.queuePairs', run],
  [`runs/${RUN}/probes/001-sent.ndjson`, 'probes.view', run],
  [`runs/${RUN}/verdicts.json`, 'analysis.verdict', run],
  [`campaigns/${CAMPAIGN}/campaign.json`, 'campaigns.open', { id: CAMPAIGN }],
  [`campaigns/${CAMPAIGN}/campaign.json`, 'campaigns.cancel', { id: CAMPAIGN }],
  [`campaigns/${CAMPAIGN}/plan.json`, 'campaigns.cancel', { id: CAMPAIGN }],
  ['queue.json', 'campaigns.resume', {}],
  [`fabric/${CHECK}/fabric.json`, 'fabric.open', { id: CHECK }],
  ['host-lists/lab.json', 'hosts.add', { name: 'lab', source: { text: 'n1' } }],
  [`experiments/${EXPERIMENT}`, 'experiments.save', { name: 'One flow', text: '', replace: true }],
  ['draft.json', 'experiments.keepDraft', { name: '', text: '', keptText: '', savedAs: null }],
  ['campaign-draft.json', 'campaigns.keepDraft', { name: '', text: '', keptText: '', folder: '' }],
  ['deployment.json', 'hosts.deployment', undefined],
  ['settings.json', 'app.setTheme', 'light'],
])('a newer %s is named by %s, and nothing changes', async (file, name, args) => {
  const { home, call, makeNewer } = samples();
  makeNewer(file);
  await call('runs.history');
  const before = contentsOf(home);
  const message = await call(name, args).then(() => 'It was taken.', messageOf);
  expect(message).toMatch(NEWER);
  expect(message).toContain(join(home, file));
  expect(contentsOf(home)).toEqual(before);
});

test('the command line says the same, and still lists the other runs', async () => {
  const { cli: verbslab, makeNewer } = samples();
  for (const file of [`runs/${RUN}/run.json`, 'host-lists/lab.json']) makeNewer(file);
  const [listed, ...refused] = await Promise.all([
    verbslab('runs'),
    verbslab('show', 'last'),
    verbslab('hosts', 'show', 'lab'),
  ]);
  expect(listed).toMatchObject({ status: 0, stdout: expect.stringContaining(EARLIER_RUN) });
  expect(listed.stdout + listed.stderr).toMatch(NEWER);
  for (const result of refused) expect(result).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(NEWER) });
});

test.each(['run.json', 'verdicts.json'])('pruning spares a run with a newer %s', async (name) => {
  const { home, makeNewer } = samples();
  makeNewer(`runs/${RUN}/${name}`);
  const before = contentsOf(join(home, 'runs', RUN));
  const { removed } = await prune({ untilMs: Date.parse('2100-01-01'), campaigns: true, dryRun: false });
  expect(removed.map(({ id }) => id)).toEqual([EARLIER_RUN]);
  expect(contentsOf(join(home, 'runs', RUN))).toEqual(before);
});

test("a newer version's claim on hosts is not passed over", async () => {
  const { home } = samples();
  mkdirSync(join(home, 'claims'));
  writeFileSync(join(home, 'claims', 'theirs.json'), JSON.stringify({ ...formats.claim, version: 2 }));
  await expect(isClaimed('queue')).rejects.toThrow(NEWER);
});

test('a claim of version 1 holds for as long as its process gives signs of life', async () => {
  const root = scratchFolder();
  unpack('0.1.0', root);
  vi.stubEnv('VERBSLAB_HOME', join(root, 'data'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const path = join(root, 'data', 'claims', filesIn(join(root, 'data', 'claims'))[0]);
  const claim = JSON.parse(readFileSync(path, 'utf8'));
  writeFileSync(path, JSON.stringify({ ...claim, hostname: 'another-leader' }));
  expect(await isClaimed(claim.keys[0])).toBe(true);
  utimesSync(path, 0, 0);
  expect(await isClaimed(claim.keys[0])).toBe(false);
});

const page = readFileSync(join(projectRoot, 'docs', 'formats.md'), 'utf8');

test('every version of every format that is read back has a stored sample', () => {
  const fixtures = join(projectRoot, 'test', 'fixtures');
  const sampled = filesIn(fixtures)
    .filter((name) => /\.(nd)?json$/.test(name))
    .map((name) => {
      const content = readFileSync(join(fixtures, name), 'utf8');
      const { format, version } = JSON.parse(name.endsWith('.json') ? content : content.split('\n')[0]);
      return `${format} ${version}`;
    });
  const onlyExported = /^## Exports that are not read back$.*?^## /ms.exec(page)?.[0] ?? '';
  const needed = Object.values(formats)
    .filter(({ format }) => !onlyExported.includes(`\`${format}\``))
    .flatMap(({ format, version }) => Array.from({ length: version }, (_, index) => `${format} ${index + 1}`));
  expect(needed).toContain('verbslab-run 1');
  expect(needed.filter((one) => !sampled.includes(one))).toEqual([]);
});

test('the manual lists every format with its version', () => {
  const listed = [...page.matchAll(/`(verbslab-[a-z-]+)` *\| (\d+) /g)].map(
    ([, format, version]) => `${format} ${version}`,
  );
  expect(listed.sort()).toEqual(
    Object.values(formats)
      .map(({ format, version }) => `${format} ${version}`)
      .sort(),
  );
});
