// A leader and a follower that know only the VerbsMarks service and the ConnectionCoordinator, as upstream's do.
// They share no protocol code with the product, and their schema has none of our added fields.
import { join } from 'node:path';
import { Client, credentials, Server, ServerCredentials } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import { onTestFinished } from 'vitest';
import { projectRoot } from './cli.ts';

const schema = new protobuf.Root();
schema.resolvePath = (_from, path) => (path.startsWith('google/protobuf') ? path : join(projectRoot, 'proto', path));
schema.loadSync(['verbsmarks.proto', 'connection_coordinator.proto']);
const attributes = schema.lookupType('QueuePairAttributes');
for (const field of attributes.fieldsArray.filter(({ id }) => id >= 1000)) attributes.remove(field);
schema.resolveAll();

export const decodePlain = (name: string, bytes: Uint8Array) =>
  schema.lookupType(name).toObject(schema.lookupType(name).decode(bytes), { defaults: true, longs: Number });

function methodsOf(service: string) {
  const encoder = (name: string) => (message: object) => Buffer.from(schema.lookupType(name).encode(message).finish());
  return Object.fromEntries(
    schema.lookupService(service).methodsArray.map(({ name, requestType, responseType }) => [
      name,
      {
        path: `/verbsmarks.proto.${service}/${name}`,
        requestStream: false,
        responseStream: false,
        requestSerialize: encoder(requestType),
        requestDeserialize: (bytes: Buffer) => decodePlain(requestType, bytes),
        responseSerialize: encoder(responseType),
        responseDeserialize: (bytes: Buffer) => decodePlain(responseType, bytes),
      },
    ]),
  );
}

/** Serves on a free loopback port until the test ends. */
async function serve(service: string, handlers): Promise<number> {
  const server = new Server();
  const answering = Object.keys(handlers).map((name) => [
    name,
    async (call, respond) => respond(null, await handlers[name](call.request)),
  ]);
  server.addService(methodsOf(service), Object.fromEntries(answering));
  onTestFinished(() => server.forceShutdown());
  return new Promise((resolve) =>
    server.bindAsync('127.0.0.1:0', ServerCredentials.createInsecure(), (_error, port) => resolve(port)),
  );
}

export function plainCaller(service: string, address: string) {
  const client = new Client(address, credentials.createInsecure(), { 'grpc.enable_http_proxy': 0 });
  onTestFinished(() => client.close());
  return (name: string, request: object) => {
    const { path, requestSerialize, responseDeserialize } = methodsOf(service)[name];
    return new Promise<ReturnType<typeof decodePlain>>((resolve, reject) =>
      client.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, (error, reply) =>
        reply ? resolve(reply) : reject(error),
      ),
    );
  };
}

/** Leads followers whose aliases are their ids. `heard` fills with their requests. */
export async function plainLeader(plans: object[], { enableHeartbeats = true } = {}) {
  const heard = { SeekQuorum: [], GetReady: [], StartExperiment: [], FinishExperiment: [], Heartbeat: [] };
  const gathering = (name: string, reply) => {
    let release = () => {};
    const everyone = new Promise<void>((resolve) => (release = resolve));
    return async (request) => {
      if (heard[name].push(request) === plans.length) release();
      await everyone;
      return reply(request);
    };
  };
  const firstFailure = (name: string) => heard[name].find(({ status }) => status?.code)?.status;
  const port = await serve('VerbsMarks', {
    SeekQuorum: gathering('SeekQuorum', () => ({
      followers: heard.SeekQuorum.map((seeker) => ({ ...seeker, followerId: Number(seeker.followerAlias) })),
    })),
    GetReady: gathering('GetReady', ({ followerId }) => plans[followerId]),
    StartExperiment: gathering('StartExperiment', () => ({
      enableHeartbeats,
      status: firstFailure('StartExperiment'),
    })),
    FinishExperiment: gathering('FinishExperiment', () => ({})),
    Heartbeat: (request) => heard.Heartbeat.push(request) && {},
  });
  return { port, heard };
}

const PLAIN_ATTRIBUTES = {
  qpNum: 4711,
  gid: Buffer.from('fe800000000000000000000000000009', 'hex'),
  rkeys: [81, 82],
  addr: 1 << 20,
};

/** Goes as far as the start, and moves no traffic. */
export async function plainFollower(leaderPort: number, followerAlias: string) {
  const port = await serve('ConnectionCoordinator', {
    GetQueuePairAttributes: ({ queuePairIds }) => ({
      remoteAttributePerQp: queuePairIds.map((queuePairId) => ({ ...PLAIN_ATTRIBUTES, queuePairId })),
    }),
  });
  const call = plainCaller('VerbsMarks', `127.0.0.1:${leaderPort}`);
  const httpServerAddress = `127.0.0.1:${port}`;
  const { followers } = await call('SeekQuorum', { httpServerAddress, followerAlias });
  const { followerId } = followers.find((follower) => follower.httpServerAddress === httpServerAddress);
  const plan = await call('GetReady', { followerId });
  const remotes = [];
  for (const { globalTrafficPatternId: trafficPatternId, queuePairs } of plan.perFollowerTrafficPatterns) {
    const peer = plainCaller('ConnectionCoordinator', followers[queuePairs[0].peer].httpServerAddress);
    const queuePairIds = queuePairs.map(({ queuePairId }) => queuePairId);
    remotes.push(
      await peer('GetQueuePairAttributes', {
        requesterId: followerId,
        trafficPatternId,
        queuePairId: 99,
        queuePairIds,
      }).catch(() => null),
    );
  }
  const start = await call('StartExperiment', { followerId });
  return { followerId, plan, remotes, start, call };
}
