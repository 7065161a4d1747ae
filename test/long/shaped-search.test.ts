import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, scratchFolder } from '../support/cli.ts';
import { fakeMlx5Environment } from '../support/fake-mlx5.mjs';
import { lacksNamespaces, namespaceCluster } from '../support/namespaces.ts';

const MBPS = 200;
/** Each frame of 9,014 bytes has 66 of headers. */
const PAYLOAD_GBPS = (MBPS / 1000) * (8948 / 9014);

function config(pace: string, bytes: number) {
  const path = join(scratchFolder(), 'load.textpb');
  const traffic = `op_ratio { op_code: RDMA_OP_WRITE } size_distribution_params_in_bytes { mean: ${bytes} } experiment_time { seconds: 3 }`;
  writeFileSync(path, `traffic_patterns { shaped_traffic {} ${pace} traffic_characteristics { ${traffic} } }`);
  return path;
}

describe.skipIf(lacksNamespaces())('a search on a shaped link', { timeout: 180_000 }, () => {
  test.for([
    ['a closed loop', 'closed_loop_max_outstanding: 8'],
    [
      'Poisson arrivals',
      'open_loop_parameters { offered_load_gbps: 0.01 arrival_time_distribution_type: ARRIVAL_TIME_DISTRIBUTION_POISSON }',
    ],
  ])("from %s, lands within a tenth below the link's payload rate", async ([_name, pace]) => {
    const cluster = await namespaceCluster(2, MBPS);
    const { status, stdout, stderr } = await cluster.cli([
      'search',
      config(pace, 16384),
      '--threshold',
      'p99<=100ms',
      '--json',
    ]);
    expect(status, stderr).toBe(0);
    const { best, steps } = JSON.parse(stdout);
    console.log(`${(best.offeredLoadGbps / PAYLOAD_GBPS).toFixed(3)} of the payload rate, in ${steps.length} steps`);
    expect(best.offeredLoadGbps, stderr).toBeGreaterThan(0.9 * PAYLOAD_GBPS);
    expect(best.offeredLoadGbps, stderr).toBeLessThanOrEqual(PAYLOAD_GBPS);
    expect(best.limit, stderr).not.toBe('generator');
  });
});

test('an incast whose sinks take turns holds its load, though they send less than the others', {
  timeout: 180_000,
}, async () => {
  const flags = ['--local', '--followers', '3', '--time', '2s', '--threshold', 'burst-p99<=100ms', '--json'];
  const { status, stdout, stderr } = await cli(['search', 'examples/incast-write.textpb', ...flags]);
  expect(status, stderr).toBe(0);
  const { best, steps } = JSON.parse(stdout);
  const { slowestGbps, achievedGbps } = steps[best.step - 1];
  expect(best.offeredLoadGbps, stderr).toBeGreaterThan(steps[0].offeredLoadGbps);
  expect(slowestGbps / achievedGbps).toBeCloseTo(0.75, 1);
});

test('on an adapter that completes at once, a search blames the generator', { timeout: 180_000 }, async () => {
  const env = { ...(await fakeMlx5Environment()), FAKE_MLX5_IN_POLL: '1' };
  const flags = ['--local', '--device', 'mlx5_0', '--time', '1s', '--threshold', 'p99<=1s', '--json'];
  const { stdout, stderr } = await cli(['search', config('outstanding_per_qp: 16', 64), ...flags], { env });
  expect(JSON.parse(stdout).best, stderr).toMatchObject({ limit: 'generator' });
});
