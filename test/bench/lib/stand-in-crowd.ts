// One process that plays many agents, each with its own connection: FOLDER COUNT AGENT_FOLDER [RAILS].
// With RAILS, they are the adapters of a model cluster's hosts.
import { join } from 'node:path';
import { ChannelCredentials } from '@grpc/grpc-js';
import { loadAddon } from '../../../agent/addon.ts';
import { takeInventory } from '../../../agent/inventory/take-inventory.ts';
import { RpcClient } from '../../../agent/protocol/client.ts';
import { problemsOf } from '../../../src-shared/model/problem.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import { AGENT_NAME_LENGTH } from '../../../src-shared/wire/commands.ts';
import { toWire } from '../../../src-shared/wire/status.ts';
import { agentHostOf } from '../../model/agent.ts';
import { Fabric } from '../../model/fabric.ts';
import { Hardware } from '../../model/hardware.ts';
import { standIn } from './stand-in.ts';

const [folder, count, agentFolder, rails] = process.argv.slice(2);

function attach(index, inventoryJson) {
  const leader = new RpcClient(
    `unix:${join(folder, String(index))}`,
    ChannelCredentials.createInsecure(),
    'the leader',
  );
  const stream = leader.open('Attach');
  stream.on('error', () => leader.close());
  const takePart = async ({ id, argumentsJson }) => {
    const outcome = await standIn(leader, JSON.parse(argumentsJson), inventoryJson).then(
      () => ({ resultJson: 'null' }),
      (error) => ({ problem: toWire(problemsOf(error)[0]) }),
    );
    stream.write({ reply: { id, ...outcome } });
  };
  stream.on('data', (command) => {
    if (command.name === 'join') void takePart(command);
    const resultJson = { inventory: inventoryJson, counters: '{}' }[command.name];
    if (resultJson) stream.write({ reply: { id: command.id, resultJson } });
  });
  stream.write({ hello: { name: String(index).padStart(AGENT_NAME_LENGTH), version: VERSION } });
}

async function inventories() {
  if (!rails) {
    const own = await takeInventory(loadAddon(agentFolder));
    return Array.from({ length: Number(count) }, (_, index) =>
      JSON.stringify({ ...own, hostname: `n${index}`, machineId: `n${index}` }),
    );
  }
  const network = { fabric: new Fabric(1, 0), queuePairs: new Map(), lastNumber: 0 };
  const all: string[] = [];
  for (const host of new Hardware({ hosts: Number(count) / Number(rails), rails: Number(rails) }).hosts)
    all.push(...Array(Number(rails)).fill(JSON.stringify(await agentHostOf(host, network).takeInventory())));
  return all;
}

void inventories().then((all) => all.forEach((inventoryJson, index) => attach(index, inventoryJson)));
