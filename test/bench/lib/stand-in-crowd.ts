// One process that plays many agents, each with its own connection: FOLDER COUNT AGENT_FOLDER.
import { join } from 'node:path';
import { ChannelCredentials } from '@grpc/grpc-js';
import { loadAddon } from '../../../agent/addon.ts';
import { takeInventory } from '../../../agent/inventory/take-inventory.ts';
import { RpcClient } from '../../../agent/protocol/client.ts';
import { problemsOf } from '../../../src-shared/model/problem.ts';
import { VERSION } from '../../../src-shared/model/version.ts';
import { AGENT_NAME_LENGTH } from '../../../src-shared/wire/commands.ts';
import { decoders } from '../../../src-shared/wire/generated/wire.js';
import { toWire } from '../../../src-shared/wire/status.ts';
import { standIn } from './stand-in.ts';

const [folder, count, agentFolder] = process.argv.slice(2);

// Everyone gets the same list of everyone. Real agents each read it on their own host, and here once must do.
const decodeQuorum = decoders.QuorumResponse;
let quorum;
decoders.QuorumResponse = (reader) => (quorum ??= decodeQuorum(reader));

function attach(index, inventory) {
  const leader = new RpcClient(
    `unix:${join(folder, String(index))}`,
    ChannelCredentials.createInsecure(),
    'the leader',
  );
  const stream = leader.open('Attach');
  stream.on('error', () => leader.close());
  const takePart = async ({ id, argumentsJson }) => {
    const member = JSON.parse(argumentsJson);
    const outcome = await standIn(leader, member, {
      ...inventory,
      hostname: member.alias,
      machineId: member.alias,
    }).then(
      () => ({ resultJson: 'null' }),
      (error) => ({ problem: toWire(problemsOf(error)[0]) }),
    );
    stream.write({ reply: { id, ...outcome } });
  };
  stream.on('data', (command) => {
    if (command.name === 'join') void takePart(command);
  });
  stream.write({ hello: { name: String(index).padStart(AGENT_NAME_LENGTH), version: VERSION } });
}

void takeInventory(loadAddon(agentFolder)).then((inventory) => {
  for (let index = 0; index < Number(count); index++) attach(index, inventory);
});
