// The whole path, on hosts of the model cluster behind real SSH servers.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { modelCluster } from '../model/cluster.ts';
import type { Description } from '../model/hardware.ts';
import { type LayoutName, layouts } from '../model/layouts.ts';
import { modelOverSsh } from '../model/over-ssh.ts';
import { cli, scratchFolder } from '../support/cli.ts';
import { bandwidth, pattern, pingPong, runArguments, savedRun } from '../support/experiments.mjs';
import { lacksSshd } from '../support/sshd.ts';

/** Leaves out what belongs to the agent's process, which is a real one on this computer, and what the made-up library lacks. */
function ofTheHost(inventory) {
  const processFacts = [
    'cores',
    'lockedMemoryLimitBytes',
    'lockedMemoryLimitLifted',
    'networkNamespace',
    'cpuLimit',
    'memoryLimitBytes',
  ];
  const leftOut = [...processFacts, 'atomicCap', 'sharedReceiveQueues', 'sharedReceiveQueueDepth'];
  return JSON.parse(JSON.stringify(inventory, (key, value) => (leftOut.includes(key) ? undefined : value)));
}

describe.skipIf(lacksSshd())('the model cluster over SSH', () => {
  test('gives doctor the inventories that it has in memory, for every layout', async () => {
    const description: Description = {
      hosts: Object.keys(layouts) as LayoutName[],
      rails: 2,
      faults: [
        { kind: 'port-down', host: 'gpu01', device: 0 },
        { kind: 'cannot-open', host: 'gpu01', device: 1 },
        { kind: 'adapter-off-bus', host: 'gpu02', device: 0 },
        { kind: 'pcie-uplink', host: 'gpu02', device: 1, link: [16, 8] },
      ],
    };
    const { stdout } = await (await modelOverSsh(description)).cli('doctor', '--json');
    const { hosts } = JSON.parse(stdout);
    expect(hosts).toHaveLength(Object.keys(layouts).length);
    const inMemory = modelCluster(description);
    for (const { host, inventory } of hosts)
      expect(ofTheHost(inventory), host).toEqual(ofTheHost(await inMemory.inventoryOf(host)));
  });

  test("completes a run's operations, and moves the counters of both ends", async () => {
    const miscount = { kind: 'miscount', host: 'gpu02', device: 0, share: 0.5 } as const;
    const model = await modelOverSsh({ hosts: 2, layout: 'routed-roce', rails: 1, gbps: 1, faults: [miscount] });
    const folder = scratchFolder();
    const patterns = [
      pattern({ ...bandwidth(), sizeBytes: 65_536, seconds: 0.3 }),
      pattern({ ...pingPong(), ops: ['SEND_RECEIVE'], sizeBytes: 8, seconds: 0.3, outstanding: 0 }),
    ];
    const { status, stdout, stderr } = await model.cli(...runArguments(folder, { patterns }), '--device', 'mlx5_0');
    expect(status, stdout + stderr).toBe(0);
    const { result, record } = savedRun(folder);
    const [writes, pings] = [0, 1].map((id) => Number(result(id).numCompletions));
    expect(Math.min(writes, pings)).toBeGreaterThan(0);
    // Each packet has 62 bytes of headers, and the test of the path sent 1 byte and then 4096.
    const sentBytes = writes * (65_536 + 16 * 62) + pings * (8 + 62) + (1 + 62) + (4096 + 62);
    expect(model.counter('gpu01', 0, 'counters/port_xmit_data')).toBe(Math.floor(sentBytes / 4));
    expect(model.counter('gpu02', 0, 'counters/port_rcv_data')).toBe(Math.floor(sentBytes / 8));
    // The run notices that gpu02's counters do not cover what the engine counted.
    expect(record.portChecks).toMatchObject([
      { sent: { status: 'covered', payloadBytes: writes * 65_536 + pings * 8 } },
      { received: { status: 'not-covered' } },
    ]);
    expect(stdout).toMatch(/^Figures in doubt\. Results/m);
    const judged = await cli(['judge', join(folder, 'run'), '--threshold', 'throughput>=1Mb/s']);
    expect([judged.status, judged.stdout]).toEqual([1, expect.stringContaining('The figures are in doubt: gpu02')]);
  });

  test('loses packets to a port that leads to no other host', async () => {
    const model = await modelOverSsh({ hosts: 2, layout: 'hgx-b200-roce', rails: 1 });
    const folder = scratchFolder();
    await model.cli(...runArguments(folder, { patterns: [pattern(bandwidth())] }), '--device', 'mlx5_1');
    expect(savedRun(folder).record.problems[0]).toMatchObject({ code: 'path-dead' });
  });
});
