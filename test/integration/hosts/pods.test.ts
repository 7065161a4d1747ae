import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, scratchFolder, startCli } from '../../support/cli.ts';
import { oneFlow, pattern, runArguments, savedRun } from '../../support/experiments.mjs';
import { standInKubectl } from '../../support/kubectl.ts';
import { processesWith } from '../../support/sshd.ts';

const PODS = ['--pods', 'app=verbslab'];

test('runs in pods under the names of their nodes, and again in their successors in the same cluster', async () => {
  const kubectl = standInKubectl([
    { name: 'old', node: 'gpu2', phase: 'Failed' },
    { name: 'vl-x', node: 'gpu10' },
    { name: 'vl-y', node: 'gpu2' },
  ]);
  const { env } = kubectl;
  const [first, second] = [scratchFolder(), scratchFolder()];
  const experiment = { patterns: [pattern({ ...oneFlow, seconds: 0.2, opsPerSecond: 1000 })] };
  const ran = await cli([...runArguments(first, experiment), ...PODS, '--container', 'rdma', '--device', 'tcp'], {
    env,
  });
  expect(ran.status, ran.stderr).toBe(0);
  const { record, folder } = savedRun(first);
  expect(record.target).toBe('pods app=verbslab');
  expect(record.followers).toMatchObject([{ host: 'gpu2' }, { host: 'gpu10' }]);
  expect(JSON.stringify(record.followers[0].choice)).toContain('127.0.0.4');
  expect(record.cluster.operations).toBeGreaterThan(0);

  kubectl.setContext('production');
  kubectl.setPods([
    { name: 'vl-p', node: 'gpu2' },
    { name: 'vl-q', node: 'gpu10' },
  ]);
  const again = await cli(['rerun', folder, '--out', join(second, 'run')], { env });
  expect(again.status, again.stderr).toBe(0);
  expect(kubectl.entered()).toEqual(
    ['vl-p', 'vl-q'].map((pod) => `exec -i --context first --namespace lab ${pod} -c rdma`),
  );
  expect(processesWith(kubectl.homeOf('vl-'))).toEqual([]);

  expect((await cli(['hosts', 'clean', ...PODS], { env })).stdout).toMatch(/gpu10: removed/);
  expect(readdirSync(join(kubectl.homeOf('vl-q'), '.cache'))).toEqual([]);
});

test('a fabric check goes on in the successor of a pod that is deleted under it', async () => {
  const kept = { name: 'vl-a', node: 'gpu1' };
  const kubectl = standInKubectl([kept, { name: 'vl-old', node: 'gpu2' }]);
  const { child, finished } = startCli(['fabric', ...PODS, '--device', 'tcp', '--time', '200ms', '--json'], {
    env: kubectl.env,
  });
  const onText = (text) => {
    if (!String(text).includes('Round 1 of')) return;
    child.stderr.off('data', onText);
    kubectl.setPods([kept, { name: 'vl-new', node: 'gpu2' }]);
    kubectl.kill('vl-old');
  };
  child.stderr.on('data', onText);
  const { stdout, stderr } = await finished;
  expect(stderr).toMatch(/gpu2: the connection to the pod vl-old was lost.* Logged in again/);
  expect(kubectl.entered()).toContain('exec -i --context first --namespace lab vl-new');
  expect(JSON.parse(stdout).paths.filter(({ gbps }) => gbps > 0)).toHaveLength(2);
  expect(processesWith(kubectl.homeOf('vl-'))).toEqual([]);
});

test('names each node whose pod cannot be used, and tells apart the pods of one node', async () => {
  const { env } = standInKubectl([
    { name: 'a', node: 'gpu1', phase: 'Pending', waiting: 'ImagePullBackOff' },
    { name: 'b', node: 'gpu2', isForbidden: true },
    { name: 'c', node: 'gpu2' },
  ]);
  const { status, stdout, stderr } = await cli(['hosts', 'clean', ...PODS], { env });
  expect(stderr).toMatch(/gpu1: its pod is Pending \(ImagePullBackOff\).*describe pod a/);
  expect(stderr).toMatch(/gpu2\+b: kubectl could not run sh in the pod b.*Forbidden/);
  expect([status, stdout]).toEqual([1, 'gpu2+c: nothing to remove\n']);
});

test('leaves out the nodes that are excluded or skipped, and names them', async () => {
  const kubectl = standInKubectl([
    ...['a', 'b', 'c'].map((name, at) => ({ name, node: `gpu${at + 1}` })),
    { name: 'd', node: 'gpu4', phase: 'Pending' },
  ]);
  const flags = 'bw --device tcp -n 5 --exclude gpu2 --skip-failed-hosts --json'.split(' ');
  const { stdout, stderr } = await cli([...flags, ...PODS], { env: kubectl.env });
  expect(JSON.parse(stdout), stderr).toMatchObject({
    standing: { text: 'Passed, leaving out gpu2 and gpu4' },
    hosts: [{ name: 'gpu1' }, { name: 'gpu3' }],
  });
});

test.each([
  [[...PODS, '--namespace', 'hpc'], {}, /No pod in the namespace hpc matches "app=verbslab"/],
  [PODS, { PATH: '/nonexistent' }, /no kubectl on the PATH/],
  [['--hosts', 'a', '--container', 'c'], {}, /go with --pods/],
  [[...PODS, '--hosts', 'a'], {}, /cannot be used with/],
  [['--pods', ''], {}, /cannot be empty/],
])('refuses %j', async (flags, env, message) => {
  const { status, stderr } = await cli(['doctor', ...flags], { env: { ...standInKubectl([]).env, ...env } });
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
