// What a burn-in has seen so far. Its size depends on the number of ports and not on the time, and a resumed burn-in
// goes on from it.
import * as z from 'zod';
import { errorKinds } from '../probes/counters.ts';
import { burnInEventLabels } from './checks.ts';

const port = z.object({ host: z.string(), device: z.string() });
const way = z.enum(['sending', 'receiving']);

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
  alias: z.string(),
  /** How long it both sent and received. */
  loadedNs: z.number(),
  /** The median of its first few windows, each of a few seconds in which its partners did not change. */
  startGbps: z.object({ sending: z.number(), receiving: z.number() }).nullable(),
  /** Of what it sent in all those windows. */
  meanGbps: z.number().nullable(),
  windows: z.int(),
  flaps: z.int(),
  /** When the first few were, in ms since 1970. */
  flapsAtMs: z.array(z.number()),
  /** How often its agent was lost, and how often its host had restarted by then. */
  losses: z.int(),
  restarts: z.int(),
  /** Why it was last lost. */
  loss: z.string().optional(),
  /** What its host says of it, if it has not come back since it went down. */
  down: z.string().optional(),
  /**
   * The error counters that rose. `excused` is the part of the rise that came with a flap or a failure, which is
   * judged as such. Null if the port has none that could be read.
   */
  counters: z
    .array(
      z.object({ counter: z.string(), rise: z.number(), excused: z.number(), isSaturated: z.boolean().optional() }),
    )
    .nullable(),
  /** The kinds of error that it has counters for. */
  counterKinds: z.array(z.enum(errorKinds)).optional(),
  /** The first few. */
  partners: z.array(z.int()),
  /** The partners with which its traffic failed while both links were up, and the words of its latest failure. */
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
