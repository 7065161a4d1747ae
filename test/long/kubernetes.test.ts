import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { projectRoot, scratchFolder, startCli } from '../support/cli.ts';
import { oneFlow, pattern, runArguments, savedRun } from '../support/experiments.mjs';
import { KubernetesLab, NODE, whyNoKubernetes } from '../support/kubernetes-lab.mjs';
import { skipBecause } from '../support/tools.ts';

const WITHIN = { timeout: 60_000, interval: 500 };

describe.skipIf(skipBecause(whyNoKubernetes()))("in the example DaemonSet's pods, on a real kubelet", () => {
  let lab: KubernetesLab;
  beforeAll(async () => {
    lab = new KubernetesLab();
    await lab.start();
    lab.kubectl(['patch', 'node', NODE, '--subresource', 'status', '-p', '{"status":{"capacity":{"rdma/hca":"2"}}}']);
    lab.kubectl(['create', 'namespace', 'hpc']);
    // There is one node, so a second copy gives the second pod.
    const example = readFileSync(join(projectRoot, 'examples', 'daemonset.yaml'), 'utf8');
    for (const name of ['first', 'second'])
      lab.kubectl(['apply', '-n', 'hpc', '-f', '-'], example.replace('name: verbslab', `name: ${name}`));
    await lab.until(['get', 'pods', '-n', 'hpc'], /Running.*Running/s);
  }, 600_000);
  afterAll(() => lab.close());

  const pods = () => lab.kubectl(['get', 'pods', '-n', 'hpc', '-o', 'jsonpath={.items[*].metadata.name}']).split(' ');
  const inPod = (pod: string, script: string) => lab.kubectl(['exec', '-n', 'hpc', pod, '--', 'sh', '-c', script]);
  const leftOver = () => pods().flatMap((pod) => inPod(pod, 'ps -o args').match(/.*(agent\.cjs|read -r).*/g) ?? []);

  function start(seconds: number) {
    const scratch = scratchFolder();
    const patterns = [pattern({ ...oneFlow, seconds, opsPerSecond: 1000 })];
    const where = [
      '--pods',
      'app=verbslab',
      '--namespace',
      'hpc',
      '--container',
      'verbslab',
      '--device',
      'tcp',
      '--grace',
      '2m',
    ];
    const options = { env: lab.env, under: lab.command([]).flat() };
    return { ...startCli([...runArguments(scratch, { patterns }), ...where], options), saved: () => savedRun(scratch) };
  }

  async function midRun(seconds: number) {
    const running = start(seconds);
    const series = join(running.saved().folder, 'series.ndjson');
    await expect
      .poll(() => existsSync(series) && readFileSync(series, 'utf8').split('\n').length, WITHIN)
      .toBeGreaterThan(4);
    return running;
  }

  test('a run deploys, passes, is named by node, and leaves no process', async () => {
    const { finished, saved } = start(1);
    const { status, stderr } = await finished;
    expect(status, stderr).toBe(0);
    expect(saved().record.followers).toMatchObject(pods().map((pod) => ({ host: `${NODE}+${pod}` })));
    expect(saved().record.cluster.operations).toBeGreaterThan(0);
    await expect.poll(leftOver, WITHIN).toEqual([]);
  });

  test('a run outlasts an API server that is silent for 75 s', async () => {
    const { finished } = await midRun(90);
    lab.signal('kube-apiserver', 'SIGSTOP');
    await sleep(75_000);
    lab.signal('kube-apiserver', 'SIGCONT');
    const { status, stderr } = await finished;
    expect(status, stderr).toBe(0);
  });

  test.each([
    ['KILL', /killed by SIGKILL/],
    ['STOP', /frozen/],
  ])('an agent that gets SIG%s is named', async (signal, message) => {
    const { finished, saved } = await midRun(60);
    const [, pod] = pods();
    // kubectl may also log the closing of its own WebSocket.
    expect(inPod(pod, `kill -${signal} $(pidof node) && echo signalled`)).toMatch(/^signalled$/m);
    expect((await finished).status).toBe(1);
    expect(saved().record.problems[0]).toMatchObject({
      host: `${NODE}+${pod}`,
      message: expect.stringMatching(message),
    });
    await expect.poll(leftOver, WITHIN).toEqual([]);
  });

  test('a killed leader leaves no process', async () => {
    const { child } = await midRun(60);
    expect(leftOver()).not.toEqual([]);
    child.kill('SIGKILL');
    await expect.poll(leftOver, WITHIN).toEqual([]);
  });

  test('a pod that is deleted is named, and what was measured is kept', async () => {
    const { finished, saved } = await midRun(60);
    const [pod] = pods();
    lab.kubectl(['delete', 'pod', '-n', 'hpc', pod]);
    expect((await finished).status).toBe(1);
    expect(saved().record.problems[0]).toMatchObject({ kind: 'lost', host: `${NODE}+${pod}` });
    expect(saved().record.cluster.operations).toBeGreaterThan(0);
  });
});
