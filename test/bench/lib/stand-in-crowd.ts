// One process that plays many agents, each with its own connection: FOLDER COUNT AGENT_FOLDER.
import { join } from 'node:path';
import { ChannelCredentials } from '@grpc/grpc-js';
import { loadAddon } from '../../../agent/addon.ts';
import { takeInventory } from '../../../agent/inventory/take-inventory.ts';
import { RpcClient } from '../../../agent/protocol/client.ts';
import { decoders } from '../../../proto/generated/wire.js';
import { problemsOf } from '../../../proto/problem.ts';
import { VERSION } from '../../../proto/version.ts';
import { AGENT_NAME_LENGTH } from '../../../proto/wire/commands.ts';
import { toWire } from '../../../proto/wire/status.ts';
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
    const seat = JSON.parse(argumentsJson);
    const outcome = await standIn(leader, seat, { ...inventory, hostname: seat.alias, machineId: seat.alias }).then(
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
