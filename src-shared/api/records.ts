// What can be done with a record of any kind.

import { z } from 'zod';
import type { RecordHeading, RecordKind } from '../model/records.ts';
import { csvTables, exportFormats } from '../model/records.ts';
import type { Comparison } from '../model/runs/comparison.ts';
import type { History, PruneReport, RunHeading } from '../model/runs/history.ts';
import { call, download, event, noArgs, pickedFile } from './define.ts';
import type { StudyTarget } from './hosts.ts';

const id = z.string().min(1);
const record = z.object({ id });
const tags = z.array(z.string().trim().min(1)).optional();

export interface RecordLink {
  kind: RecordKind;
  id: string;
}

export interface ListedRecord extends RecordHeading {
  /** It was opened from a file, so it cannot be changed. */
  isFile: boolean;
  /** A run's figures. */
  run?: RunHeading;
}

export interface RecordListing extends Omit<History, 'runs'> {
  /** Those that were opened from files, and then the history, newest first. */
  records: ListedRecord[];
}

export const recordsApi = {
  list: call(noArgs).returns<RecordListing>(),
  /** A record has been labelled or deleted, or a run or a fabric check has begun or ended. */
  changed: event<null>(),
  /** An exported record, a check's JSON or a ResultReport. Its id holds until the app quits or several more are opened. */
  openFile: call(pickedFile).returns<RecordLink>(),
  label: call(
    z.object({ id, name: z.string().optional(), note: z.string().optional(), addTags: tags, removeTags: tags }),
  ).returns(),
  /** If any of them must stay, nothing is removed, and `kept` says why. */
  delete: call(z.object({ ids: z.array(id).min(1), dryRun: z.boolean() })).returns<PruneReport>(),
  /** Where it ran: a saved list that has the same hosts, whatever its name is now, or else the record itself. */
  target: call(record).returns<StudyTarget>(),
  /** These two answer once the work has begun. A campaign goes to the queue. `exclude` names hosts to go without. */
  rerun: call(record.extend({ exclude: z.array(z.string()).optional() })).returns<RecordLink>(),
  resume: call(record).returns<RecordLink>(),
  compare: call(z.object({ a: id, b: id })).returns<Comparison>(),
  export: download(
    z.object({
      id,
      format: z.enum(exportFormats),
      table: z.enum(csvTables).optional(),
      against: z.string().optional(),
    }),
  ),
};
