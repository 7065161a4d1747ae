// Connects queue pairs through RDMA CM, where the experiment asks for it and on iWARP, which has no other way.
import { randomBytes } from 'node:crypto';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import { isLinkLocal, parseAddress } from '../../src-shared/rdma/choice/addresses.ts';
import { ipoibAddresses } from '../../src-shared/rdma/choice/candidates.ts';
import { operationNames } from '../../src-shared/rdma/traffic/operations.ts';
import { traitsOf } from '../../src-shared/rdma/traffic/traits.ts';
import { type FollowerPlan, Transport } from '../../src-shared/wire/generated/messages.ts';
import type { CallError, CmConnection } from '../addon.ts';
import { errnoName, explained } from '../call-errors.ts';
import { type End, RETRIES, type RemoteOf, routeOf, settle } from './connect.ts';
import { nameOfPeer, type Port, pathTo } from './port.ts';
import { CHECK_THE_PATH } from './problems.ts';
import type { PatternResources } from './provision.ts';

const SECRET_BYTES = 16;
/** With nothing happening. The peers begin together, once the leader has all their endpoints. */
const PATIENCE_MS = 30_000;

function refuse(code: Problem['code'], message: string, remedy: string): never {
  throw new ProblemError({ kind: 'device', code, message, remedy });
}

/** Throws if the port cannot do what the plan asks of it that way. */
export function usesCm({ choice }: Port, { rdmaCm, patterns }: FollowerPlan): boolean {
  if (!choice.iwarp && !(rdmaCm && patterns.length > 0)) return false;
  if (choice.linkLayer === 'tcp')
    refuse('no-rdma-cm', 'is on the tcp device, which has no RDMA CM.', 'Use an RDMA adapter, or do without RDMA CM.');
  for (const { transport, operations } of choice.iwarp ? patterns : []) {
    const immediate = operations.find(({ op }) => traitsOf(op).hasImmediate);
    const lacking =
      transport !== Transport.CONNECTION_TYPE_RC ? 'transport but RC' : immediate && operationNames[immediate.op];
    if (lacking)
      refuse(
        'beyond-iwarp',
        `${choice.device} runs iWARP, which has no ${lacking}.`,
        'Use RC with WRITE, READ or SEND, or switch the adapter to RoCE.',
      );
  }
  return true;
}

function addressOf({ choice, inventory }: Port): string {
  const port = inventory.adapters
    .find(({ name }) => name === choice.device)
    ?.ports.find(({ number }) => number === choice.ibPort);
  const isInfiniband = choice.linkLayer === 'infiniband';
  const addresses = isInfiniband ? (port ? ipoibAddresses(inventory, port) : []) : [choice.address];
  const usable = addresses.filter((address) => !isLinkLocal(parseAddress(address) ?? ''));
  const message = `RDMA CM needs an IP address, and ${choice.device} has none${isInfiniband ? ' on an IPoIB interface' : ' but a link-local one'}.`;
  const remedy = isInfiniband ? 'Load ib_ipoib, and give its interface an address.' : 'Give its interface an address.';
  return usable.find((address) => !address.includes(':')) ?? usable[0] ?? refuse('no-rdma-cm', message, remedy);
}

function listeningProblem(error: CallError, address: string): Problem {
  const remedy = !error.errno
    ? error.message.includes('librdmacm')
      ? 'Install librdmacm1 (on Red Hat, librdmacm).'
      : 'Give each adapter an address of its own.'
    : error.message.startsWith('rdma_create_event_channel') || errnoName(error.errno) === 'EACCES'
      ? 'Load the module (modprobe rdma_ucm), and let this user open /dev/infiniband/rdma_cm.'
      : "Check that the address is on the adapter's own interface.";
  return { kind: 'device', code: 'no-rdma-cm', message: `cannot use RDMA CM at ${address}: ${error.message}.`, remedy };
}

/** Before the endpoints go to the peers, since they say where this follower listens. */
export async function listenByCm(port: Port): Promise<void> {
  const [cmAddress, cmSecret] = [addressOf(port), randomBytes(SECRET_BYTES)];
  const cmPort = await port.device
    .listenByCm({ address: cmAddress, secret: cmSecret })
    .catch(explained((error) => listeningProblem(error, cmAddress)));
  port.attributes = { ...port.attributes, cmAddress, cmPort, cmSecret };
}

function connectionOf(port: Port, end: End, remoteOf: RemoteOf, asks: boolean | undefined): CmConnection {
  const link = settle(port, end, remoteOf(end));
  const { remote, mtuBytes, timeout, minRnrTimer } = link;
  if (remote.cmSecret.length !== SECRET_BYTES) {
    const message = `connects through RDMA CM, and ${nameOfPeer(port, end.peerId)} does not.`;
    refuse('no-rdma-cm', message, 'Use this version of VerbsLab at both ends, on adapters of one kind.');
  }
  return {
    queuePair: end.queuePair.id,
    active: asks ?? port.followerId < end.peerId,
    peerAddress: remote.cmAddress,
    peerPort: remote.cmPort,
    peerSecret: remote.cmSecret,
    remoteNumber: remote.qpNum,
    mtuBytes,
    typeOfService: link.trafficClass,
    initiatorReadDepth: link.readDepth,
    responderReadDepth: Math.max(1, port.attributes.responderReadDepth),
    timeout,
    minRnrTimer,
    retries: end.retries ?? RETRIES,
    rnrRetries: RETRIES,
    serviceLevel: port.choice.serviceLevel,
    flowLabel: (end.firstFlowLabel && routeOf(port, end, link).global?.flowLabel) || 0,
  };
}

/**
 * All in one step, since each needs its peer to be at it too. `connect` then finds how each went in `port.byCm`. The
 * follower's own small links go this way only on iWARP.
 */
export async function connectByCm(
  port: Port,
  patterns: readonly PatternResources[],
  sideLinks: readonly End[],
  remoteOf: RemoteOf,
  signal: AbortSignal,
): Promise<Problem[]> {
  // On iWARP the end that asked may have to be the first to send.
  const traffic = patterns.flatMap(({ pattern: { pingPong }, ends }) =>
    ends.map((end) => {
      const { isInitiator, isTarget } = end.config;
      return { end, asks: pingPong?.begins ?? (isInitiator === isTarget ? undefined : isInitiator) };
    }),
  );
  const all = [...traffic, ...(port.choice.iwarp ? sideLinks : []).map((end) => ({ end, asks: undefined }))];
  const connections = all.map(({ end, asks }) => connectionOf(port, end, remoteOf, asks));
  const giveUp = (): void => port.device.giveUpCm();
  signal.throwIfAborted();
  signal.addEventListener('abort', giveUp);
  const outcomes = await port.device
    .connectByCm(connections, PATIENCE_MS)
    .finally(() => signal.removeEventListener('abort', giveUp));
  signal.throwIfAborted();
  port.byCm = new Map(
    all.map(({ end }, index) => {
      const { failure, path } = outcomes[index] ?? {};
      const message =
        failure && `could not connect through RDMA CM ${pathTo(port, end.peerId, remoteOf(end))}: ${failure}.`;
      const problem: Problem | undefined = message
        ? { kind: 'fabric', code: 'cm-failed', message, remedy: CHECK_THE_PATH }
        : undefined;
      return [end.queuePair.id, { problem, path }];
    }),
  );
  const { gidIndex, pkeyIndex } = port.choice;
  const others = outcomes.flatMap(({ path }) => [
    ...(path?.gidIndex !== undefined && path.gidIndex !== gidIndex
      ? [`GID index ${path.gidIndex} in place of ${gidIndex}`]
      : []),
    ...(path && path.pkeyIndex !== pkeyIndex ? [`P_Key index ${path.pkeyIndex} in place of ${pkeyIndex}`] : []),
  ]);
  return [...new Set(others)].map((other) => ({
    kind: 'device',
    code: 'cm-chose-otherwise',
    message: `sends with ${other}, because RDMA CM chooses that by the address.`,
    remedy: "The RoCE version is the port's default_roce_mode in configfs, and the partition is the IPoIB interface's.",
  }));
}
