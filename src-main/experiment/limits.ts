/** What a config may ask for. docs/formats.md lists these. */
export const limits = {
  fileBytes: 8 * 2 ** 20,
  nesting: 32,
  /** Scalars, lists and messages in one file. */
  values: 1_000_000,
  /** Errors, and likewise warnings, listed for one file. */
  diagnostics: 200,
  followers: 16_384,
  patterns: 4096,
  /** Twice this, plus one, is a core number, and must fit 32 bits. */
  patternId: 1_000_000_000,
  operationsInMix: 64,
  queuePairsInFollower: 262_144,
  queuePairsInGroup: 8_388_608,
  messageBytes: 2 ** 30,
  collectiveBytes: 2 ** 40,
  collectiveChunks: 2 ** 30,
  /** The largest MTU there is. */
  datagramBytes: 4096,
  queueDepth: 1_048_576,
  batch: 65_536,
  threads: 256,
  memoryRegions: 65_536,
  /** Four of these make a pattern's timeline, whose nanoseconds must stay below 2^53. */
  durationDays: 21,
  shortestRestNs: 10_000,
} as const;

export const LONGEST_DURATION_NS = limits.durationDays * 86_400e9;

/** What a sweep or campaign may ask for. docs/formats.md lists these. */
export const campaignLimits = {
  /** Combinations times trials. */
  points: 10_000,
  /** The text of all its configs. */
  configBytes: 256 * 2 ** 20,
  /** In one config that a sweep makes. */
  sweptFlows: 100_000,
  queued: 1000,
  thresholds: 1000,
  thresholdLength: 1000,
} as const;
