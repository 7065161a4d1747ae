// Max-min fair shares: no flow can get more without taking from one that has no more than it.

export interface Capacity {
  readonly gbps: number;
}

export interface Flow<Link extends Capacity> {
  /** The most that it wants. */
  demand: number;
  /** Each link that it crosses, and how much of that link one unit of its rate takes. A link may come twice. */
  uses: [Link, number][];
}

/** `bottleneck` is the full link that holds it back, unless it got all that it wanted. */
export function maxMinShares<Link extends Capacity>(
  flows: readonly Flow<Link>[],
): { rate: number; bottleneck?: Link }[] {
  const states = new Map<Link, { link: Link; left: number; weight: number; lowest: number }>();
  const all = flows.map(({ demand, uses }) => ({
    demand,
    rate: 0,
    bottleneck: undefined as Link | undefined,
    uses: uses.map(([link, weight]) => {
      const state = states.get(link) ?? { link, left: link.gbps, weight: 0, lowest: 0 };
      states.set(link, state);
      return { state, weight };
    }),
  }));
  // Each round settles every link whose equal share is the least that any of its flows is offered.
  for (let open = all; open.length > 0; ) {
    for (const { uses } of open) {
      for (const { state } of uses) {
        state.weight = 0;
        state.lowest = Number.POSITIVE_INFINITY;
      }
    }
    for (const { uses } of open) for (const { state, weight } of uses) state.weight += weight;
    for (const flow of open) {
      flow.rate = flow.demand;
      for (const { state } of flow.uses) flow.rate = Math.min(flow.rate, state.left / state.weight);
      for (const { state } of flow.uses) state.lowest = Math.min(state.lowest, flow.rate);
    }
    for (const flow of open) {
      if (flow.rate === flow.demand) continue;
      flow.bottleneck = flow.uses.find(({ state }) => state.left / state.weight <= state.lowest)?.state.link;
    }
    open = open.filter((flow) => {
      if (!flow.bottleneck && flow.rate < flow.demand) return true;
      for (const { state, weight } of flow.uses) state.left = Math.max(0, state.left - weight * flow.rate);
      return false;
    });
  }
  return all.map(({ rate, bottleneck }) => ({ rate, bottleneck }));
}
