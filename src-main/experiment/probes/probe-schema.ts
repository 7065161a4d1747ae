// A probe as run folders and campaigns store it.
import * as z from 'zod';
import { aggregations, type Probe, type ProbeRecord, probeUnits } from '../../../src-shared/model/probes/probes.ts';

const fields = {
  name: z.string().regex(/^[\w.-]+$/),
  metric: z.string(),
  hosts: z.array(z.string()),
  triggers: z.array(
    z.union([
      z.object({ kind: z.literal('once') }),
      z.object({ kind: z.literal('period'), periodNs: z.number().positive() }),
      z.object({ kind: z.literal('phase'), phase: z.enum(['connect', 'traffic', 'collect']) }),
      z.object({ kind: z.enum(['produced', 'forwarded']), probe: z.string() }),
    ]),
  ),
  counter: z.enum(['rate', 'rise', 'raw']).nullable(),
  ewmaWeight: z.number().nullable(),
  filter: z.object({ above: z.number().optional(), below: z.number().optional(), changed: z.boolean().optional() }),
  aggregation: z.enum(aggregations),
};

export const probeSchema: z.ZodType<Probe> = z.object(fields);

export const probeRecordSchema: z.ZodType<ProbeRecord> = z.object({
  ...fields,
  number: z.number(),
  unit: z.enum(probeUnits),
  sources: z.array(z.object({ followerId: z.number(), label: z.string() })),
  fromNs: z.number(),
});
