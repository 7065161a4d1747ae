import type { ReactNode } from 'react';
import { Rails, Shape, type TrafficPattern, TrafficType } from '../../../../src-shared/wire/generated/messages.ts';
import { follower, followers, time, wholeNumber } from '../../../parts/experiment/notations.ts';
import { trafficTitles } from '../../../parts/experiment/overview/wording.ts';
import { Choice, Flag, Input, type Member, OneOf } from './controls.tsx';
import { FollowerSet, Inside, List, Section } from './structure.tsx';

const INCAST_REST = { nanos: 10_000_000 };

const shapes = {
  [Shape.SHAPE_PAIRS]: 'Pairs',
  [Shape.SHAPE_RING]: 'Ring',
  [Shape.SHAPE_BISECTION]: 'Bisection',
  [Shape.SHAPE_ALL_TO_ALL]: 'All-to-all',
  [Shape.SHAPE_INCAST]: 'Incast',
};

const rails = { [Rails.RAILS_SAME]: 'Within each rail', [Rails.RAILS_CROSS]: 'Across rails' };

const ends = (
  <>
    <Input at="initiator" label="Initiator" as={follower} />
    <Input at="target" label="Target" as={follower} />
  </>
);

function kindsFor(pattern: TrafficPattern, groupSize: number): Record<string, Member> {
  const { initiator = 0, target = 1 } =
    pattern.bandwidthTraffic ?? pattern.pingpongTraffic ?? pattern.explicitTraffic?.flows[0] ?? {};
  const pair = { initiator, target };
  return {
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
}

export function FlowsSection({ pattern, groupSize }: { pattern: TrafficPattern; groupSize: number }): ReactNode {
  const iterations = <Input at="iterations" label="Iterations" as={wholeNumber} unset="No limit" />;
  return (
    <Section title="Who sends to whom">
      <OneOf label="Kind of traffic" members={kindsFor(pattern, groupSize)} />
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
