// The leader's whole planning of all-to-all within rails, on a model cluster's inventories. It prints JSON.
import { completed } from '../../../src-main/experiment/experiment.ts';
import { sizedFor } from '../../../src-main/experiment/group.ts';
import { readConfig } from '../../../src-main/experiment/read-config.ts';
import { planRun } from '../../../src-main/leader/assignments.ts';
import { coverageWarnings } from '../../../src-main/leader/coverage.ts';
import { sumOf } from '../../../src-shared/common/collections.ts';
import { encode } from '../../../src-shared/wire/codec.ts';
import { PLAN_VERSION } from '../../../src-shared/wire/rpc.ts';
import { agentHostOf } from '../../model/agent.ts';
import { Fabric } from '../../model/fabric.ts';
import { Hardware } from '../../model/hardware.ts';

const CONFIG = `traffic_patterns {
  shaped_traffic { shape: SHAPE_ALL_TO_ALL }
  outstanding_per_qp: 4
  traffic_characteristics {
    op_ratio { op_code: RDMA_OP_WRITE } size_distribution_params_in_bytes { mean: 64K } experiment_time { seconds: 1 }
  }
}`;

async function followersOn(hosts: number) {
  const network = { fabric: new Fabric(1, 0), queuePairs: new Map(), lastNumber: 0 };
  const followers = [];
  for (const host of new Hardware({ hosts, counters: ['port_xmit_data', 'port_rcv_data'] }).hosts) {
    const inventory = JSON.stringify(await agentHostOf(host, network).takeInventory());
    for (const { name: device } of host.adapters) {
      const alias = `${host.name}/${device}`;
      const memory = { availableBytes: 2 ** 40, foreignSlots: 0 };
      const introduction = { version: '', planVersion: PLAN_VERSION, settings: { device }, memory };
      // Each follower sends the leader an inventory of its own.
      const identity = { id: followers.length, alias, address: alias, host: host.name };
      followers.push({ ...identity, ...introduction, inventory: JSON.parse(inventory) });
    }
  }
  return followers;
}

void followersOn(Number(process.argv[2])).then((followers) => {
  const [startedMs, cpu] = [performance.now(), process.cpuUsage()];
  const experiment = sizedFor(completed(readConfig(CONFIG).config), followers.length);
  const inputs = { experiment, followers, introduced: followers, seed: 1, launched: true, pathPeersOf: undefined };
  const { parts, assignments, problems } = planRun(inputs);
  problems.push(...coverageWarnings(parts, followers, { launched: followers, heartbeats: true }));
  const bytes = sumOf([...assignments.values()], (assignment) => encode('Assignment', assignment).length);
  const { user, system } = process.cpuUsage(cpu);
  const figures = {
    seconds: (performance.now() - startedMs) / 1000,
    cpuSeconds: (user + system) / 1e6,
    megabytes: (process.resourceUsage().maxRSS * 1024) / 1e6,
    queuePairs: sumOf(parts, ({ patterns }) => patterns[0].queuePairs.length),
  };
  process.stdout.write(JSON.stringify({ ...figures, bytes, problems }));
});
