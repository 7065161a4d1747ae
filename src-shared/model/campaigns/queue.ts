// queue.json: the campaigns that wait their turn. Within one format version, fields are only ever added.
import * as z from 'zod';
import type { CampaignHeading } from './record.ts';

/** In the order in which they are served. */
export const lanes = ['priority', 'normal'] as const;

const entry = z.object({ id: z.string(), lane: z.enum(lanes), paused: z.boolean() });

export const queueSchema = z.object({
  paused: z.boolean(),
  /** In the order of running. A campaign leaves once it has ended. */
  entries: z.array(entry),
});

export type Lane = (typeof lanes)[number];
export type QueueEntry = z.infer<typeof entry>;
export type Queue = z.infer<typeof queueSchema>;

export interface QueueListing {
  paused: boolean;
  /** Whether some process is working through it. */
  running: boolean;
  /** `problem` says why a campaign cannot be read. */
  entries: (QueueEntry & { campaign: CampaignHeading | null; problem: string | null })[];
}
