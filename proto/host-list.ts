// Host lists, as they are stored, edited and shown.
import type { FabricSettings } from './inventory.ts';

/** As a device's name: a follower for each active adapter. */
export const ALL_DEVICES = 'all';

/** The fabric settings that are numbers, and what verbs allows for each. */
export const fabricNumberRanges = {
  ibPort: [1, 255],
  gidIndex: [0, 255],
  mtuBytes: [256, 4096],
  serviceLevel: [0, 15],
  pkeyIndex: [0, 65_535],
  trafficClass: [0, 255],
} as const satisfies Partial<Record<keyof FabricSettings, readonly [number, number]>>;

export type FabricNumber = keyof typeof fabricNumberRanges;
