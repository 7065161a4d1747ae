// What a burn-in has seen so far. Its size depends on the number of ports and not on the time, and a resumed burn-in
// goes on from it.
import * as z from 'zod';

const port = z.object({ host: z.string(), device: z.string() });
const way = z.enum(['sending', 'receiving']);

export const burnInEventLabels = {
  'link-down': 'Link went down',
  'qp-failed': 'QP failed',
  'host-lost': 'Lost',
  'counters-reset': 'Restarted',
  sag: 'Throughput sagged',
  rejoined: 'Rejoined',
  paused: 'Not watched',
} as const;

export type BurnInEventKind = keyof typeof burnInEventLabels;

const event = z.object({
  kind: z.enum(Object.keys(burnInEventLabels) as BurnInEventKind[]),
  /** By the leader's clock, as an ISO date and time. */
  at: z.string(),
  /** Both are absent where it befell the whole burn-in. */
  host: z.string().optional(),
  device: z.string().optional(),
  /** A whole sentence, without the port's name or the time. */
  message: z.string(),
});

/** Below `leastGbps` for `seconds` in all. */
const sag = z.object({ way, seconds: z.number(), lowestGbps: z.number(), leastGbps: z.number() });

/** Other ports are named by their places in `ports`. */
const burnInPort = port.extend({
  /** How long it both sent and received. */
  loadedNs: z.number(),
  /** Of what it sent in windows of a few seconds. Null before the first. */
  bestGbps: z.number().nullable(),
  meanGbps: z.number().nullable(),
  /** The same for what it received. */
  bestReceivedGbps: z.number().nullable(),
  windows: z.int(),
  flaps: z.int(),
  /** When the first few were, in ms since 1970. */
  flapsAtMs: z.array(z.number()),
  /** How often its agent was lost, and how often its counters began again from 0. */
  losses: z.int(),
  resets: z.int(),
  /** The error counters that rose, but for those of flaps. Null if the port has none that could be read. */
  counters: z
    .array(z.object({ counter: z.string(), rise: z.number(), isSaturated: z.boolean().optional() }))
    .nullable(),
  /** The first few. */
  partners: z.array(z.int()),
  /** The partners with which its traffic failed while both links were up, and the first failure's words. */
  failedWith: z.array(z.int()),
  failure: z.string().optional(),
  /** A failure that its own adapter or host reported of itself. */
  ownFailure: z.string().optional(),
  /** While its partners kept their rates, which `control` puts in words. */
  sag: sag.extend({ control: z.string() }).optional(),
  /** While its partners sagged too. */
  sharedSag: sag.extend({ with: z.array(z.int()) }).optional(),
});

export const burnInSchema = z.object({
  startedAt: z.string(),
  /** What each port must be loaded for, and how long the burn-in has run, without any time between leaders. */
  askedNs: z.number(),
  elapsedNs: z.number(),
  isOver: z.boolean(),
  ports: z.array(burnInPort),
  /** In order of time. Beyond a limit, only the first of each kind on each port is kept, and the rest are counted. */
  events: z.array(event),
  eventsLeftOut: z.int(),
});

export type BurnIn = z.infer<typeof burnInSchema>;
export type BurnInPort = z.infer<typeof burnInPort>;
export type BurnInEvent = z.infer<typeof event>;
export type Sag = z.infer<typeof sag>;
