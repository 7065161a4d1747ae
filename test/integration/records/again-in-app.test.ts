// What the app is told about records that the command line has made.
import { expect, test } from 'vitest';
import { connectTo } from '../../support/api.ts';
import { startServer } from '../../support/browser.ts';
import { cli } from '../../support/cli.ts';

test("a size's run has its own verdict and its followers, and is made again with both", async () => {
  const { address, home } = await startServer();
  const api = await connectTo(address);
  const flags = 'bw --local --followers 4 -s 4K,8K -n 20 --json --threshold'.split(' ');
  const made = await cli([...flags, 'throughput>=9000Gb/s where size=8K'], { env: { VERBSLAB_HOME: home } });
  const { id } = JSON.parse(made.stdout);
  const [small, large] = [`${id}~4096`, `${id}~8192`];
  expect((await api.call('runs.open', { id: small })).standing.status).toBe('pass');
  expect((await api.call('runs.open', { id: large })).standing.text).toBe('Missed a threshold');
  expect(await api.call('analysis.verdict', { id: large })).toMatchObject({ met: false });
  expect(await api.call('runs.criteria', { id: large })).toMatchObject({ thresholds: ['throughput>=9000Gb/s'] });

  expect(await api.download('records.export', { id: large, format: 'html' })).toContain('Missed a threshold');

  const target = await api.call('records.target', { id });
  await api.call('runs.start', { name: 'again', text: await api.call('runs.config', { id: small }), target, tags: [] });
  await expect
    .poll(async () => (await api.call('runs.history')).runs[0], { timeout: 60_000 })
    .toMatchObject({ outcome: 'passed', followerCount: 4 });
  expect(target).toMatchObject({ kind: 'local', followers: 4 });
});
