import type { ReactNode } from 'react';
import { formatBytes } from '../../../../src-shared/common/units.ts';
import type { ConfigEdit, FieldPath } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { collectiveLabel } from '../../../../src-shared/presentation/collective-facts.ts';
import {
  collectiveNames,
  collectivesByName,
  DEFAULT_CHUNK_BYTES,
  DEFAULT_COLLECTIVE_BYTES,
} from '../../../../src-shared/rdma/traffic/collectives.ts';
import { transportOf } from '../../../../src-shared/rdma/traffic/traits.ts';
import {
  Collective,
  Rails,
  Shape,
  type TrafficPattern,
  TrafficType,
  Transport,
} from '../../../../src-shared/wire/generated/messages.ts';
import { bytes, follower, followers, time, wholeNumber } from '../../../parts/experiment/notations.ts';
import { trafficTitles } from '../../../parts/experiment/overview/wording.ts';
import { Choice, Flag, Input, type Member, OneOf } from '../../../parts/form/controls.tsx';
import { Inside, List, Section } from '../../../parts/form/structure.tsx';
import { usePath } from '../../../parts/form/values.ts';
import { FollowerSet } from './follower-set.tsx';

const INCAST_REST = { nanos: 10_000_000 };

const shapes = {
  [Shape.SHAPE_PAIRS]: 'Pairs',
  [Shape.SHAPE_RING]: 'Ring',
  [Shape.SHAPE_BISECTION]: 'Bisection',
  [Shape.SHAPE_ALL_TO_ALL]: 'All-to-all',
  [Shape.SHAPE_INCAST]: 'Incast',
};

const rails = { [Rails.RAILS_SAME]: 'Within each rail', [Rails.RAILS_CROSS]: 'Across rails' };

const collectives = Object.fromEntries(collectiveNames.map((name) => [collectivesByName[name], collectiveLabel(name)]));

// A collective has operations and a pace of its own, and other traffic needs them back.
const FROM_COLLECTIVE: ConfigEdit[] = [
  { path: ['closed_loop_max_outstanding'], value: 16 },
  { path: ['traffic_characteristics', 'op_ratio'], value: [{ op_code: 'RDMA_OP_WRITE' }] },
  { path: ['traffic_characteristics', 'size_distribution_params_in_bytes'], value: { mean: 4096 } },
];
const NOT_IN_COLLECTIVE = [
  ...FROM_COLLECTIVE.map(({ path }) => path),
  ...[
    'open_loop_parameters',
    'threads',
    'connection_type',
    'shared_receive_queue',
    'override_queue_depth',
    'populate_op_buffers',
  ].map((name) => [name]),
  ...[
    'message_size_distribution_type',
    'batch_size',
    'signal_only_last_op_in_batch',
    'signal_every',
    'time_every',
    'max_ops_to_initiate',
    'num_prepost_receive_ops',
    'inline_threshold',
    'required_completions_for_success',
  ].map((name) => ['traffic_characteristics', name]),
  ['metrics_collection', 'enable_tracing'],
];

/** The fields that this traffic refuses, or that have no effect on it. */
export function unwantedIn(pattern: TrafficPattern): FieldPath {
  if (pattern.collectiveTraffic) return NOT_IN_COLLECTIVE.flatMap((path) => path.slice(-1));
  const hasOneThread = pattern.incastTraffic ?? pattern.pingpongTraffic ?? pattern.shapedTraffic?.pingPong;
  const { isReliable } = transportOf(pattern.connectionType || Transport.CONNECTION_TYPE_RC);
  return [...(hasOneThread ? ['threads'] : []), ...(isReliable ? [] : ['timeout', 'min_rnr_timer'])];
}

const ends = (
  <>
    <Input at="initiator" label="Initiator" as={follower} />
    <Input at="target" label="Target" as={follower} />
  </>
);

function kindsFor(pattern: TrafficPattern, groupSize: number, base: FieldPath): Record<string, Member> {
  const { initiator = 0, target = 1 } =
    pattern.bandwidthTraffic ?? pattern.pingpongTraffic ?? pattern.explicitTraffic?.flows[0] ?? {};
  const pair = { initiator, target };
  const kinds: Record<string, Member> = {
    shaped_traffic: { label: 'Over all hosts', initial: { shape: Shape.SHAPE_PAIRS } },
    explicit_traffic: { label: trafficTitles[TrafficType.TRAFFIC_TYPE_EXPLICIT], initial: { flows: [pair] } },
    uniform_random_traffic: { label: trafficTitles[TrafficType.TRAFFIC_TYPE_UNIFORM_RANDOM], initial: {} },
    incast_traffic: {
      label: trafficTitles[TrafficType.TRAFFIC_TYPE_INCAST],
      initial: {
        sinks: [0],
        degree: groupSize > 0 ? groupSize - 1 : undefined,
        rest: pattern.openLoopParameters ? undefined : INCAST_REST,
      },
    },
    pingpong_traffic: { label: trafficTitles[TrafficType.TRAFFIC_TYPE_PINGPONG], initial: pair },
    bandwidth_traffic: { label: trafficTitles[TrafficType.TRAFFIC_TYPE_BANDWIDTH], initial: pair },
  };
  const defaults = FROM_COLLECTIVE.map(({ path, value }) => ({ path: [...base, ...path], value }));
  const aside = pattern.collectiveTraffic ? { edits: defaults } : undefined;
  const paths = NOT_IN_COLLECTIVE.map((path) => [...base, ...path]);
  return {
    ...Object.fromEntries(Object.entries(kinds).map(([name, kind]) => [name, { ...kind, aside }])),
    collective_traffic: {
      label: 'A collective',
      initial: { operation: Collective.COLLECTIVE_ALL_REDUCE, size_bytes: DEFAULT_COLLECTIVE_BYTES },
      aside: { edits: paths.map((path) => ({ path, value: null })), back: { paths } },
    },
  };
}

export function FlowsSection({ pattern, groupSize }: { pattern: TrafficPattern; groupSize: number }): ReactNode {
  const base = usePath();
  const iterations = <Input at="iterations" label="Iterations" as={wholeNumber} unset="No limit" />;
  return (
    <Section title="Who sends to whom">
      <OneOf label="Kind of traffic" members={kindsFor(pattern, groupSize, base)} />
      {pattern.shapedTraffic && (
        <Inside at="shaped_traffic">
          <Choice<Shape> at="shape" label="Shape" labels={shapes} unset={Shape.SHAPE_PAIRS} />
          <Choice<Rails> at="rails" label="Rails" labels={rails} unset={Rails.RAILS_SAME} />
          <Input at="qps_per_flow" label="Queue pairs for each flow" as={wholeNumber} unset="1" />
          {iterations}
          <Flag at="bidirectional" label="Both ends initiate" />
          <Flag at="ping_pong" label="Ping-pong, for latency" />
        </Inside>
      )}
      {pattern.collectiveTraffic && (
        <Inside at="collective_traffic">
          <Choice<Collective>
            at="operation"
            label="Collective"
            labels={collectives}
            unset={Collective.COLLECTIVE_ALL_REDUCE}
          />
          <Input at="size_bytes" label="Size of the whole array" as={bytes} />
          <Input at="chunk_bytes" label="Largest chunk" as={bytes} unset={formatBytes(DEFAULT_CHUNK_BYTES)} />
          <Input at="qps_per_flow" label="QPs between two ranks" as={wholeNumber} unset="1" />
          {iterations}
        </Inside>
      )}
      {pattern.explicitTraffic && (
        <Inside at="explicit_traffic">
          <List
            at="flows"
            noun="flow"
            columns={{ Initiator: 1, Target: 1, 'Queue pairs': 1 }}
            initial={
              pattern.explicitTraffic.flows.length % 2 ? { initiator: 1, target: 0 } : { initiator: 0, target: 1 }
            }
          >
            {ends}
            <Input at="repeat" label="Queue pairs" as={wholeNumber} unset="1" />
          </List>
          <Flag at="bidirectional" label="Both ends initiate" />
        </Inside>
      )}
      {pattern.uniformRandomTraffic && (
        <Inside at="uniform_random_traffic">
          <FollowerSet at="initiators" label="Initiators" />
          <FollowerSet at="targets" label="Targets" />
          <Input at="qps_per_flow" label="Queue pairs for each pair" as={wholeNumber} unset="1" />
        </Inside>
      )}
      {pattern.incastTraffic && (
        <Inside at="incast_traffic">
          <Input at="sinks" label="Sinks" as={followers} />
          <Input at="degree" label="Sources in a burst" as={wholeNumber} unset={groupSize > 0 ? undefined : 'All'} />
          <FollowerSet at="sources" label="Sources" />
          <Input at="rest" label="Time between bursts" as={time} unset="From the offered load" />
        </Inside>
      )}
      {pattern.pingpongTraffic && (
        <Inside at="pingpong_traffic">
          {ends}
          {iterations}
          <Flag at="use_event" label="Sleep until a completion event, in place of polling" />
          <Flag at="sample_latency" label="Report the last latencies one by one" />
        </Inside>
      )}
      {pattern.bandwidthTraffic && (
        <Inside at="bandwidth_traffic">
          {ends}
          {iterations}
          <Flag at="bidirectional" label="Both ends initiate" />
        </Inside>
      )}
    </Section>
  );
}
