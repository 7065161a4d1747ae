// What a delivery is held to, in plain units. proto/acceptance.proto says what each field means, and an absent one
// was not stated.
import * as z from 'zod';

const count = z.int().min(0).optional();
const amount = z.number().positive().optional();

export const specMemoryKinds = ['host', 'cuda', 'rocm'] as const;

export const acceptanceSpecSchema = z.object({
  adaptersPerHost: count,
  gpusPerHost: count,
  /** Any one of them will do, as with `firmware`. */
  models: z.array(z.string()).optional(),
  firmware: z.array(z.string()).optional(),
  linkRateGbps: amount,
  pcie: z.object({ gigatransfersPerSecond: z.number(), lanes: z.int() }).optional(),
  mtuBytes: count,
  losslessPriority: count,
  /** 0.9 is 90% of the link's rate, in payload. */
  lineRateShare: amount,
  /** Half the round trip, at the median. */
  latencyNs: amount,
  /** 2 is 2:1. */
  oversubscription: amount,
  /** By ErrorKind. `countersOverLimit` applies them. */
  errorCounters: z
    .object({
      link: count,
      retransmits: count,
      sequence: count,
      discards: count,
      drops: count,
      rnr: count,
      pauses: count,
      congestion: count,
    })
    .optional(),
  memory: z.array(z.enum(specMemoryKinds)).optional(),
  burnInNs: amount,
  /** For one port, in the burn-in. */
  linkFlaps: count,
  /** 0.1 lets a port's throughput fall by 10% in the burn-in. */
  throughputSag: amount,
});

/** With no spec it is `{}`. */
export type AcceptanceSpec = z.infer<typeof acceptanceSpecSchema>;
