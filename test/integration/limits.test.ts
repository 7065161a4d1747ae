import { execFileSync } from 'node:child_process';
import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { App } from '../../src-main/app/app.ts';
import { loadConfigFile } from '../../src-main/experiment/config-file.ts';
import { campaignLimits, limits } from '../../src-main/experiment/limits.ts';
import { MOST_PROBES } from '../../src-main/experiment/probes/definitions.ts';
import { loadProbeFile } from '../../src-main/experiment/probes/probe-file.ts';
import { criteriaFor } from '../../src-main/findings/criteria.ts';
import { resolveHosts } from '../../src-main/hosts/lists/resolve-hosts.ts';
import { loadSshConfig } from '../../src-main/hosts/ssh/config-files.ts';
import { openRecord } from '../../src-main/results/store/open-record.ts';
import { fileLimits } from '../../src-main/storage/user-file.ts';
import { MOST_PATHS, MOST_PORTS } from '../../src-main/studies/fabric/size.ts';
import { loadCampaignFile } from '../../src-main/studies/sweep/campaign-file.ts';
import { TRANSFER_TIMEOUT_MS } from '../../src-main/studies/sweep/host-steps.ts';
import { formatBytes, formatCount } from '../../src-shared/common/units.ts';
import { MAX_FOLLOWERS_PER_HOST, MAX_HOST_LIST_LINES, MAX_HOSTS } from '../../src-shared/model/hosts/host-list.ts';
import { cli, projectRoot, scratchFolder } from '../support/cli.ts';
import { openRun } from '../support/made-up-results.ts';
import { configText } from '../unit/experiment/configs.ts';

function fileWith(text: string): string {
  const path = join(scratchFolder(), 'file');
  writeFileSync(path, text);
  return path;
}

const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));

test('the manual states the limits that hold, and no others', () => {
  const [, page] = readFileSync(join(projectRoot, 'docs', 'formats.md'), 'utf8').split('\n## Limits');
  const rows = [...page.matchAll(/^\| (?!Of |-)(.+?) +\| (.+?) +\|$/gm)];
  const stated = (words: string) => rows.find(([, what]) => what.includes(words))?.[2];
  const words: Record<string, string> = {
    fileBytes: 'A config, a campaign',
    values: 'Values in',
    nesting: 'nesting',
    diagnostics: 'Errors listed',
    textBytes: 'A host list',
    workbookBytes: 'workbook, unpacked',
    workbookCells: 'Cells',
    yamlKeys: 'YAML',
    reportBytes: 'ResultReport',
    storedBytes: 'stored',
    pipeWriterSeconds: 'named pipe',
    pipeSilenceSeconds: 'Silence',
    hosts: 'Hosts in',
    lines: 'Lines in',
    perHost: 'on one host',
    followers: 'Followers in',
    patterns: 'Patterns in',
    checkPorts: 'Ports in',
    checkPaths: 'Paths in',
    patternId: "pattern's id",
    operationsInMix: 'in a mix',
    queuePairsInFollower: 'in one follower',
    queuePairsInGroup: 'in the group',
    collectiveBytes: "A collective's array",
    collectiveChunks: 'Chunks in',
    messageBytes: 'A message',
    datagramBytes: 'A datagram',
    queueDepth: 'Queue depth',
    batch: 'A batch',
    threads: "pattern's threads",
    memoryRegions: 'Regions',
    durationDays: 'Each duration',
    shortestRestNs: 'shortest',
    probes: 'Probes',
    points: 'Points',
    configBytes: 'all its configs',
    sweptFlows: 'Flows',
    queued: 'in the queue',
    transferMs: 'Sending',
    thresholds: 'Thresholds for',
    thresholdLength: 'Characters',
  };
  const others = { hosts: MAX_HOSTS, lines: MAX_HOST_LIST_LINES, perHost: MAX_FOLLOWERS_PER_HOST, probes: MOST_PROBES };
  const all = Object.entries({
    ...limits,
    ...campaignLimits,
    ...fileLimits,
    ...others,
    checkPorts: MOST_PORTS,
    checkPaths: MOST_PATHS,
    transferMs: TRANSFER_TIMEOUT_MS,
  });
  for (const [name, value] of all) {
    const inUnits = {
      Bytes: formatBytes(value),
      Seconds: `${value} s`,
      Days: `${value} days`,
      Ns: `${value / 1000} µs`,
      Ms: `${value / 60_000} min`,
    };
    expect(stated(words[name]), name).toBe(
      inUnits[/(Bytes|Seconds|Days|Ns|Ms)$/.exec(name)?.[0]] ?? formatCount(value),
    );
  }
  expect(rows.map(([, what]) => what).filter((what) => !all.some(([name]) => what.includes(words[name])))).toEqual([
    '64-bit counts',
  ]);
});

test.each([
  ['a config', loadConfigFile, '8 MiB'],
  ['a campaign', loadCampaignFile, '8 MiB'],
  ['probes', loadProbeFile, '8 MiB'],
  ['a host list', resolveHosts, '32 MiB'],
  ['an SSH config', async (path: string) => loadSshConfig(path), '32 MiB'],
])('%s cannot be an endless device or a folder', async (_what, read, limit) => {
  await expect(read('/dev/zero')).rejects.toThrow(`/dev/zero: This file is over the limit of ${limit}.`);
  await expect(read(scratchFolder())).rejects.toThrow('This is a folder, not a file.');
});

test('a huge report or stored file is refused unread, and so is a device in the place of a plain file', async () => {
  const huge = fileWith('');
  truncateSync(huge, 2 ** 40);
  await expect(openRun(huge)).rejects.toThrow('over the limit of 256 MiB');
  await expect(openRecord(huge, ['fabric'])).rejects.toThrow('over the limit of 500 MiB');
  await expect(openRecord('/dev/zero', ['fabric'])).rejects.toThrow('not a plain file');
  await expect(loadCampaignFile(fileWith('base_file: "/dev/zero" trials: 2'))).rejects.toThrow('not a plain file');
});

test('a pipe is read to its end, and one that nothing writes to is refused', async () => {
  const pipe = join(scratchFolder(), 'pipe');
  execFileSync('mkfifo', [pipe]);
  const slowly = ['bash', '-c', '"$@" <(echo n1; sleep 1; echo n2)', 'bash'];
  expect(await Promise.all([cli(['check', pipe]), cli(['hosts', 'expand'], { under: slowly })])).toMatchObject([
    { status: 2, stdout: expect.stringContaining('Nothing came from this pipe in 2 s.') },
    { status: 0, stdout: 'n1\nn2\n' },
  ]);
});

const spread = { uniformRandomTraffic: {}, participants: { all: true } };

test.each([
  ['16,384 followers', { followers: times(16_385, (followerId) => ({ followerId })) }],
  [
    '4,096 patterns',
    { followerResults: [{ perTrafficResults: times(4097, (globalTrafficId) => ({ globalTrafficId })) }] },
  ],
  [
    '8,388,608 queue pairs',
    { followers: [{}], config: { groupSize: 16_384, trafficPatterns: times(600, () => spread) } },
  ],
])('a report has at most %s', async (limit, report) => {
  await expect(openRun(fileWith(JSON.stringify(report)))).rejects.toThrow(`more than ${limit}`);
});

test('lines of a host list, and thresholds, are counted before they are read', async () => {
  await expect(resolveHosts(fileWith('n1\n'.repeat(1_000_001)))).rejects.toThrow('more than 1,000,000 lines');
  const thresholds = times(1001, (index) => `p99<${index}us`);
  await expect(criteriaFor({ thresholds }, [])).rejects.toThrow('the limit is 1,000');
  const campaign = `base { ${configText()} } trials: 2 thresholds: ${JSON.stringify(thresholds)}`;
  await expect(loadCampaignFile(fileWith(campaign))).rejects.toThrow('the limit is 1,000');
  await expect(criteriaFor({ thresholds: [`p99${' '.repeat(1000)}<1us`] }, [])).rejects.toThrow('longer than 1,000');
});

test('the app refuses the same', async () => {
  vi.stubEnv('VERBSLAB_HOME', scratchFolder());
  const app = new App();
  onTestFinished(() => app.quit().finally(vi.unstubAllEnvs));
  const request = { name: 'large', target: { kind: 'local' }, tags: [] };
  const start = (text: string) => app.call('runs.start', { ...request, text });
  await expect(start(' '.repeat(2 ** 23 + 1))).rejects.toThrow('8 MiB');
  await expect(start('traffic_patterns {'.repeat(33))).rejects.toThrow('more than 32 deep');
  await expect(start(configText({ group: 'group_size: 16385' }))).rejects.toThrow('16,384');
  const allToAll = { group: 'group_size: 16384', flows: 'uniform_random_traffic {} participants { all: true }' };
  await expect(start(configText(allToAll))).rejects.toThrow('8,388,608');
  const proposal = { ...request, folder: '', onOwnHosts: false, lane: 'normal' };
  await expect(
    app.call('campaigns.add', { ...proposal, text: `base { ${configText()} } trials: 10001` }),
  ).rejects.toThrow('10,000');
  await expect(app.call('hosts.create', { name: 'large', source: { text: 'n[1-100001]' } })).rejects.toThrow(
    '100,000 hosts',
  );
});
