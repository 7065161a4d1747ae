export const LARGEST_FLOW_LABEL = 0xfffff;

/** Labels count up from the first and wrap past 0, which would leave the choice to the driver. */
export function flowLabelAt(first: number, queuePairId: number): number {
  return 1 + ((first - 1 + queuePairId) % LARGEST_FLOW_LABEL);
}
