// Who sends to whom.

import { counted } from '../../../src-shared/common/units.ts';
import { transportOf } from '../../../src-shared/rdma/traffic/traits.ts';
import {
  type Characteristics,
  type IncastTraffic,
  Shape,
  type ShapedTraffic,
  type TrafficPattern,
} from '../../../src-shared/wire/generated/messages.ts';
import { limits } from '../limits.ts';
import { namedInitiators } from '../pattern.ts';
import { hasOperation, isReadIncast, type Wiring } from '../wiring.ts';
import type { Roster } from './followers.ts';
import type { Place } from './place.ts';

type Posts = (followerId: number) => boolean;

function silence(id: number): string {
  return `Follower ${id} has nothing to post: every op_ratio's initiators leave it out.`;
}

function checkFlow(
  place: Place,
  { initiator, target }: { initiator: number; target: number },
  bidirectional: boolean,
  roster: Roster,
  posts: Posts,
): void {
  const admitted = [roster.admits(place.at('initiator'), initiator), roster.admits(place.at('target'), target)];
  if (admitted.includes(false)) return;
  if (initiator === target) {
    place.at('target').error(`Follower ${target} would send to itself. Give initiator and target different followers.`);
  } else if (!bidirectional && !posts(initiator)) {
    place.at('initiator').error(silence(initiator));
  } else if (!posts(initiator) && !posts(target)) {
    place.warn("This flow is left out: every op_ratio's initiators leave out both its ends.");
  }
}

function checkIncast(place: Place, incast: IncastTraffic, sinksInitiate: boolean, roster: Roster, posts: Posts): void {
  const { sinks, degree } = incast;
  if (sinks.length === 0) place.at('sinks').error('This incast has no sink. Add sinks: 0.');
  roster.checkList(place.at('sinks'), sinks);
  const sources = roster.narrow(place.at('sources'), incast.sources).ids;
  const isSource = new Set(sources);
  const overlaps = sinks.some((sink) => isSource.has(sink));
  const available = sources.length - Number(overlaps);
  if (place.at('degree').within(degree, roster.isUnsized ? 0 : 1) && degree > available) {
    const reason = overlaps ? ', since a sink is never its own source' : '';
    place.at('degree').error(`degree is ${degree}, but a burst can draw on ${counted(available, 'source')}${reason}.`);
  }
  const initiators = sinksInitiate ? sinks : sources.filter((id) => sinks.some((sink) => sink !== id));
  const silent = initiators.find((id) => !posts(id));
  if (silent !== undefined) place.at(sinksInitiate ? 'sinks' : 'sources').error(silence(silent));
}

function checkShape(place: Place, { shape, qpsPerFlow, bidirectional, pingPong }: ShapedTraffic, roster: Roster): void {
  place.at('qps_per_flow').within(qpsPerFlow, 0, limits.queuePairsInFollower);
  if (roster.ids.length < 2) place.error('A shape needs two participants or more.');
  if (!pingPong) {
    if (bidirectional && shape === Shape.SHAPE_ALL_TO_ALL)
      place.at('bidirectional').noEffect('in all-to-all every host sends already');
    return;
  }
  if (shape === Shape.SHAPE_RING || shape === Shape.SHAPE_ALL_TO_ALL || shape === Shape.SHAPE_INCAST)
    place.at('shape').error('In a ping-pong each adapter has one partner, so its shape is pairs or bisection.');
  if (qpsPerFlow > 1) place.at('qps_per_flow').error('A ping-pong uses one queue pair.');
  if (bidirectional) place.at('bidirectional').error('A ping-pong goes both ways already.');
}

/** Followers on which a shape shows all that can be checked before its hosts are known. */
export function shapeSample({ trafficCharacteristics }: TrafficPattern, { ids }: Roster): number[] {
  const named = namedInitiators(trafficCharacteristics);
  const last = ids.findLastIndex((id) => named.has(id));
  return ids.slice(0, Math.max(2, last + 2));
}

export function checkFlows(place: Place, pattern: TrafficPattern, roster: Roster): void {
  const { explicitTraffic, bandwidthTraffic, pingpongTraffic, uniformRandomTraffic, incastTraffic } = pattern;
  const posts = hasOperation(pattern);
  if (explicitTraffic) {
    const flows = place.at('explicit_traffic', 'flows');
    if (explicitTraffic.flows.length === 0) flows.error('There is no flow. Add flows { initiator: 0 target: 1 }.');
    for (const [index, flow] of explicitTraffic.flows.entries()) {
      checkFlow(flows.at(index), flow, explicitTraffic.bidirectional, roster, posts);
      flows.at(index, 'repeat').within(flow.repeat, 0, limits.queuePairsInFollower);
    }
  } else if (pattern.shapedTraffic) {
    checkShape(place.at('shaped_traffic'), pattern.shapedTraffic, roster);
  } else if (bandwidthTraffic) {
    checkFlow(place.at('bandwidth_traffic'), bandwidthTraffic, bandwidthTraffic.bidirectional, roster, posts);
  } else if (pingpongTraffic) {
    checkFlow(place.at('pingpong_traffic'), pingpongTraffic, false, roster, posts);
  } else if (uniformRandomTraffic) {
    const uniform = place.at('uniform_random_traffic');
    const initiators = roster.narrow(uniform.at('initiators'), uniformRandomTraffic.initiators).ids;
    const targets = roster.narrow(uniform.at('targets'), uniformRandomTraffic.targets).ids;
    uniform.at('qps_per_flow').within(uniformRandomTraffic.qpsPerFlow, 0, limits.queuePairsInFollower);
    if (initiators.length === 1 && targets.length === 1 && initiators[0] === targets[0]) {
      uniform.error(`Follower ${targets[0]} is the only initiator and the only target, and cannot send to itself.`);
    }
  } else if (incastTraffic) {
    checkIncast(place.at('incast_traffic'), incastTraffic, isReadIncast(pattern), roster, posts);
    if (!transportOf(pattern.connectionType).isReliable) {
      place.at('connection_type').error('An incast times acknowledged READs or WRITEs, which need CONNECTION_TYPE_RC.');
    }
  } else {
    place.error(
      'This pattern has no traffic. Add shaped_traffic, collective_traffic, explicit_traffic, bandwidth_traffic, pingpong_traffic, uniform_random_traffic or incast_traffic.',
    );
  }
}

/** Tells whether anyone posts at all, and warns of `initiators` entries that change nothing. */
export function checkInitiators(place: Place, traffic: Characteristics, wiring: Wiring): boolean {
  const ratios = place.at('traffic_characteristics', 'op_ratio');
  if (wiring.initiators.size === 0) {
    ratios.at(0, 'initiators').error("Nobody would post: no follower in the op_ratio's initiators has a target here.");
    return false;
  }
  for (const [entry, { initiators, ratio }] of traffic.opRatio.entries()) {
    for (const [index, id] of initiators.entries()) {
      if (ratio === 0 || wiring.initiators.has(id)) continue;
      ratios.at(entry, 'initiators', index).warn(`Follower ${id} initiates no flow, so it never posts this operation.`);
    }
  }
  return true;
}
