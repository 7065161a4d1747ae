// What every kind of record has in common.

import type { Finding } from './finding.ts';
import type { Problem } from './problem.ts';

export const recordKinds = ['run', 'campaign', 'fabric', 'sizes', 'acceptance', 'search'] as const;

export type RecordKind = (typeof recordKinds)[number];

export const recordNouns: Record<RecordKind, string> = {
  run: 'run',
  campaign: 'campaign',
  fabric: 'fabric check',
  acceptance: 'acceptance',
  sizes: 'size sweep',
  search: 'load search',
};

/** How a record ended and how it was judged, in one. Whatever states an outcome states this. */
export interface Standing {
  status: Finding['status'] | 'running';
  /** A word or a few: "Passed", "Missed a threshold". */
  text: string;
  /** Which threshold and which host, or what was left untested. */
  detail: string | null;
  /** The hosts that missed a threshold, where any can be named. */
  missedBy?: string[];
}

/** What a user may change of a record. */
export interface Labelled {
  name: string;
  tags: string[];
  note?: string;
  /** The name that it was made with, if it has been given another. */
  originalName?: string;
}

export interface TrafficHeading {
  operations: string[];
  /** The smallest first. */
  sizesBytes: number[];
}

/** One line of the history. */
export interface RecordHeading extends Labelled {
  kind: RecordKind;
  id: string;
  folder: string;
  target: string;
  devices: string[];
  /** Of a campaign, when it was made. */
  startedAt: string | null;
  endedAt: string | null;
  standing: Standing;
  /** Whether `resume` has anything to do. */
  isResumable: boolean;
  /** The campaign that a run is a point of. */
  partOf: string | null;
  /** Of all but a run and a campaign, whose runs' headings have them. */
  hosts?: string[];
  /** Of a run or a size sweep. */
  traffic?: TrafficHeading;
}

export interface Unreadable {
  folder: string;
  message: string;
}

export interface RecordHistory {
  /** Newest first. */
  records: RecordHeading[];
  unreadable: Unreadable[];
}

export interface LabelChange {
  /** Empty text brings back the name that it was made with. */
  name?: string;
  note?: string;
  addTags?: readonly string[];
  removeTags?: readonly string[];
}

/** `record` is the whole of one, which opens again. For a run, `json` and `textpb` are its ResultReport. */
export const exportFormats = ['json', 'csv', 'textpb', 'html', 'record', 'openmetrics'] as const;
/** `means` is a campaign's, and the others are a run's. */
export const csvTables = ['summary', 'queue-pairs', 'seconds', 'probes', 'adapters', 'means'] as const;

export type ExportFormat = (typeof exportFormats)[number];
export type CsvTable = (typeof csvTables)[number];

/** The list of fabric checks has always given them in this form. */
export function asProblems(unreadable: readonly Unreadable[]): Problem[] {
  return unreadable.map(({ message }) => ({ kind: 'input', code: 'bad-input', message }));
}

/** What keeps a run that came to its end from being a plain pass, in words. */
export interface Caveats {
  /** Why its figures cannot be right. */
  doubt?: string;
  /** What held up its collective. */
  straggler?: string;
  /** What stood apart in its shape. */
  slowPath?: string;
  /** What was asked for and not used. */
  leftOut?: string;
}
