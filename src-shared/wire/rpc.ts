// The gRPC methods of all three services, typed by the messages that they carry.
import type { ChannelOptions, MethodDefinition } from '@grpc/grpc-js';
import { decode, encode, type Init, type MessageName } from './codec.ts';
import type { Messages } from './generated/messages.ts';

const VERBSMARKS = 'verbsmarks.proto.VerbsMarks';
const COORDINATOR = 'verbsmarks.proto.ConnectionCoordinator';
const VERBSLAB = 'verbslab.VerbsLab';

const methods = {
  SeekQuorum: [VERBSMARKS, 'QuorumRequest', 'QuorumResponse'],
  GetReady: [VERBSMARKS, 'ReadyRequest', 'ReadyResponse'],
  StartExperiment: [VERBSMARKS, 'StartExperimentRequest', 'StartExperimentResponse'],
  FinishExperiment: [VERBSMARKS, 'ResultRequest', 'ResultResponse'],
  Heartbeat: [VERBSMARKS, 'HeartbeatRequest', 'HeartbeatResponse'],
  GetQueuePairAttributes: [COORDINATOR, 'QueuePairAttributesRequest', 'QueuePairAttributesResponse'],
  Attach: [VERBSLAB, 'AgentMessage', 'Command'],
  Introduce: [VERBSLAB, 'Introduction', 'Assignment'],
  ExchangeEndpoints: [VERBSLAB, 'Endpoints', 'Endpoints'],
  Meet: [VERBSLAB, 'Arrival', 'Empty'],
  AwaitStart: [VERBSLAB, 'Readiness', 'Start'],
  GrantBursts: [VERBSLAB, 'BurstRequest', 'BurstGrants'],
  StreamLive: [VERBSLAB, 'LiveSample', 'LiveReply'],
  ReportDetail: [VERBSLAB, 'FollowerDetail', 'Empty'],
} as const satisfies Record<string, readonly [string, MessageName, MessageName]>;

export type Method = keyof typeof methods;
export type StreamMethod = 'Attach' | 'StreamLive';
export type UnaryMethod = Exclude<Method, StreamMethod>;
export type RequestOf<Name extends Method> = Messages[(typeof methods)[Name][1]];
export type ReplyOf<Name extends Method> = Messages[(typeof methods)[Name][2]];

export interface Definition<Name extends Method> extends MethodDefinition<Init<RequestOf<Name>>, Init<ReplyOf<Name>>> {
  requestDeserialize: (bytes: Uint8Array) => Init<RequestOf<Name>> & RequestOf<Name>;
  responseDeserialize: (bytes: Uint8Array) => Init<ReplyOf<Name>> & ReplyOf<Name>;
}

export function definitionOf<Name extends Method>(name: Name): Definition<Name> {
  const [service, request, reply] = methods[name];
  const isStream = name === 'Attach' || name === 'StreamLive';
  return {
    path: `/${service}/${name}`,
    requestStream: isStream,
    responseStream: isStream,
    requestSerialize: (message) => encode<MessageName>(request, message),
    requestDeserialize: (bytes) => decode(request, bytes) as Init<RequestOf<Name>> & RequestOf<Name>,
    responseSerialize: (message) => encode<MessageName>(reply, message),
    responseDeserialize: (bytes) => decode(reply, bytes) as Init<ReplyOf<Name>> & ReplyOf<Name>,
  };
}

const LARGEST_MESSAGE_BYTES = 2 ** 31 - 1;

/** For clients and servers alike. A plan or a result can be far above gRPC's default of 4 MiB. */
export const channelOptions: ChannelOptions = {
  'grpc.max_receive_message_length': LARGEST_MESSAGE_BYTES,
  'grpc.max_send_message_length': LARGEST_MESSAGE_BYTES,
  'grpc-node.flow_control_window': 4 << 20,
  'grpc.enable_channelz': 0,
  'grpc.enable_retries': 0,
  'grpc.enable_http_proxy': 0,
  'grpc.service_config_disable_resolution': 1,
  'grpc.max_reconnect_backoff_ms': 1000,
};

/** Raise it when a plan gains a field that a follower must not pass over, and refuse that field to older followers. */
export const PLAN_VERSION = 1;

export const HEARTBEAT_PERIOD_MS = 1000;
/** A follower started by hand that is silent for this long ends the run. Launched ones have a grace: see grace.ts. */
export const FOLLOWER_SILENCE_MS = 5000;
/** A follower started by hand leaves when its leader has not answered for this long. */
export const LEADER_SILENCE_MS = 10_000;
