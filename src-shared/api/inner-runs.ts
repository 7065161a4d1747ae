// Apart from the calls' schemas, which pages must not load.

/**
 * The runs of a size sweep or a search are not in the history, so pages ask for one by the record that holds it.
 * `key` is the size in bytes, or the number of the step.
 */
export const innerRunId = (holderId: string, key: number): string => `${holderId}~${key}`;

export function innerRunOf(id: string): { holderId: string; key: number } | undefined {
  const [, holderId, key] = /^([^~]+)~(\d+)$/.exec(id) ?? [];
  return holderId === undefined ? undefined : { holderId, key: Number(key) };
}
