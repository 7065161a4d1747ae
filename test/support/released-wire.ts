// The gRPC services as version 0.1.0 has them.
import { join } from 'node:path';
import { Client, credentials, Server, ServerCredentials } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import { onTestFinished } from 'vitest';
import { projectRoot } from './cli.ts';

export function schemaOf(file: string) {
  const schema = new protobuf.Root();
  schema.resolvePath = (_from, path) =>
    path === file || path.startsWith('google/protobuf') ? path : join(projectRoot, 'proto', path);
  return schema.loadSync(file).resolveAll();
}

export const releasedSchema = schemaOf(join(projectRoot, 'test/fixtures/releases/0.1.0/verbslab.proto'));

const writer = (type) => (message) => Buffer.from(type.encode(message).finish());
const reader = (type) => (bytes) => type.toObject(type.decode(bytes));

/**
 * Stands before a leader, and passes on only the fields that 0.1.0 has. So the leader and its followers each take
 * the other for that version. `called` fills with the calls' names.
 */
export async function releasedRelay(leaderPort: number) {
  const leader = new Client(`127.0.0.1:${leaderPort}`, credentials.createInsecure(), { 'grpc.enable_http_proxy': 0 });
  const server = new Server();
  const called: string[] = [];
  for (const service of ['verbsmarks.proto.VerbsMarks', 'verbslab.VerbsLab']) {
    for (const method of releasedSchema.lookupService(service).methodsArray) {
      const { name, resolvedRequestType: request, resolvedResponseType: reply } = method;
      const path = `/${service}/${name}`;
      const unary = (call, respond) => {
        called.push(name);
        leader.makeUnaryRequest(path, writer(request), reader(reply), call.request, respond);
      };
      const stream = (call) => {
        const onward = leader.makeBidiStreamRequest(path, writer(request), reader(reply)).on('error', () => call.end());
        call.on('data', (sample) => sample.call && called.push(sample.call.method));
        call.on('cancelled', () => onward.cancel());
        call.pipe(onward).pipe(call);
      };
      const [handler, kind] = method.requestStream ? [stream, 'bidi'] : [unary, 'unary'];
      server.register(path, handler, writer(reply), reader(request), kind);
    }
  }
  onTestFinished(() => {
    server.forceShutdown();
    leader.close();
  });
  const port = await new Promise<number>((resolve) =>
    server.bindAsync('127.0.0.1:0', ServerCredentials.createInsecure(), (_error, bound) => resolve(bound)),
  );
  return { port, called };
}
