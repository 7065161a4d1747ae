// A follower that someone started by hand: it dials the leader, and listens for its peers.
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { TCP_DEVICE } from '../src-shared/model/hosts/inventory.ts';
import { inputError, messageOf, type Problem, ProblemError } from '../src-shared/model/problem.ts';
import { clientCredentials, type FollowerOptions, hostOf, joinHostPort } from '../src-shared/wire/by-hand.ts';
import { StatusCode } from '../src-shared/wire/status.ts';
import type { Addon } from './addon.ts';
import { FollowerRun } from './follower.ts';
import { thisHost } from './host.ts';
import { log } from './log.ts';
import { CallFailed, RpcClient } from './protocol/client.ts';
import { Coordinator } from './protocol/coordinator.ts';
import type { Leader, QuorumMember } from './protocol/leader.ts';
import { introduce, VerbsLabLeader } from './protocol/verbslab-leader.ts';
import { VerbsMarksLeader } from './protocol/verbsmarks-leader.ts';

/** Followers are often started before their leader. */
const LEADER_WAIT_MS = 300_000;

/** Connecting a UDP socket picks the route and sends nothing. */
async function addressFacing(host: string): Promise<string> {
  const { address, family } = await lookup(host, { verbatim: false }).catch((error: unknown) => {
    throw inputError(`Could not find the address of ${host}: ${messageOf(error)}`);
  });
  const socket = createSocket(family === 6 ? 'udp6' : 'udp4');
  try {
    socket.connect(9, address);
    await once(socket, 'connect');
    return socket.address().address;
  } finally {
    socket.close();
  }
}

/** Any answer to Introduce, even a refusal, shows our service. With none, what every leader understands is used. */
async function findLeader(member: QuorumMember, coordinator: Coordinator): Promise<Leader> {
  const assignment = introduce(member, member.client);
  const isOurs = await assignment.then(
    () => true,
    (error: unknown) => error instanceof CallFailed && error.status !== StatusCode.UNIMPLEMENTED,
  );
  if (isOurs)
    return new VerbsLabLeader(member, {
      introduce: () => assignment,
      exchange: (own) => coordinator.exchange(member, own),
    });
  log('following through the VerbsMarks service alone');
  return new VerbsMarksLeader(member, coordinator);
}

/** Resolves to what went wrong, if anything did. */
export async function followByHand(
  addon: Addon,
  options: FollowerOptions,
  stopped: Promise<string>,
): Promise<Problem | undefined> {
  const { leaderAddress, security, alias, foreignSlots, ignoreOutstanding } = options;
  const host = options.host ?? (await addressFacing(hostOf(leaderAddress)));
  const coordinator = new Coordinator(security);
  const address = joinHostPort(
    host,
    await coordinator.listen(security.mode === 'local' ? host : undefined, options.port),
  );
  const settings = { ...options.settings };
  if (settings.device === TCP_DEVICE) settings.address ??= await addressFacing(host);

  const leader = new RpcClient(leaderAddress, clientCredentials(security), `the leader (${leaderAddress})`);
  const run = new FollowerRun({
    host: thisHost(addon),
    client: leader,
    leaderFor: (member) => findLeader(member, coordinator),
    alias,
    address,
    settings,
    foreignSlots,
    ignoreOutstanding,
  });
  const interruption = stopped.then((why) =>
    run.abort({ kind: 'interrupted', code: 'interrupted', message: `was stopped by ${why}.` }),
  );
  try {
    log(`listening at ${address}, and waiting for the leader at ${leaderAddress}`);
    if ((await Promise.race([leader.reach(LEADER_WAIT_MS), interruption])) === false) {
      const message = `No leader answered at ${leaderAddress} within ${LEADER_WAIT_MS / 1000} s.`;
      throw new ProblemError({
        kind: 'timeout',
        code: 'leader-unreachable',
        message,
        remedy: 'Check --leader_address, --leader_port and --grpc_creds.',
      });
    }
    return await run.run();
  } finally {
    leader.close();
    await coordinator.close();
  }
}
