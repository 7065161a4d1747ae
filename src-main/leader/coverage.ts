// What a plan leaves untested, and the shapes that its followers cannot form.

import { inputError } from '../../src-shared/model/problem.ts';
import { Rails } from '../../src-shared/wire/generated/messages.ts';
import { queuePairCounter } from '../experiment/check-config.ts';
import type { Plan } from '../experiment/plan.ts';

/** Before the queue pairs are listed, since too many would not fit the leader's memory. */
export function refuseUnfitShapes({ config, wirings }: Plan): void {
  const countQueuePairs = queuePairCounter();
  for (const [index, wiring] of wirings.entries()) {
    const excess = countQueuePairs(wiring);
    if (excess) throw inputError(excess, 'Use fewer hosts or queue pairs, or keep the flows within rails.');
    const shaped = config.trafficPatterns[index]?.shapedTraffic;
    if (!shaped || wiring.initiators.size > 0) continue;
    throw shaped.rails === Rails.RAILS_CROSS
      ? inputError(
          'No flow can cross rails: that takes two hosts or more, each with several adapters in use.',
          'Use every rail of the hosts, or keep the flows within rails.',
        )
      : inputError('The shape has no flow: no rail has a follower that posts and a partner on another host.');
  }
}
