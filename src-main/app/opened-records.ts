import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, parse } from 'node:path';
import type { RecordLink } from '../../src-shared/api/records.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import type { RecordKind } from '../../src-shared/model/records.ts';
import { recordNouns } from '../../src-shared/model/records.ts';
import type { ExportRequest } from '../reports/export-record.ts';
import { exportRecord } from '../reports/export-record.ts';
import { runFolderOf } from '../results/campaigns/stored-campaign.ts';
import type { StoredRun } from '../results/history/stored-run.ts';
import { homeOf } from '../results/store/folders.ts';
import type { RecordOf, StoredRecord } from '../results/store/open-record.ts';
import { findRecord, labelOf, openFile, openFolderOf } from '../results/store/open-record.ts';
import type { Download } from './context.ts';

const FILE_PREFIX = 'file:';
const MOST_OPEN_FILES = 8;

/** The records that pages may ask for: the history's, and the last few that the user has opened from files. */
export class OpenedRecords {
  /** By the id that pages ask for them by, oldest first. */
  readonly files = new Map<string, StoredRecord>();

  async openFile(name: string, bytes: Uint8Array): Promise<RecordLink> {
    const [id, record] = [`${FILE_PREFIX}${randomUUID()}`, await openFile(name, bytes)];
    this.files.set(id, record);
    for (const oldest of [...this.files.keys()].slice(0, -MOST_OPEN_FILES)) this.files.delete(oldest);
    return { kind: record.kind, id };
  }

  async open<Kind extends RecordKind>(id: string, kinds: readonly Kind[]): Promise<RecordOf<Kind>> {
    const record = id.startsWith(FILE_PREFIX) ? this.files.get(id) : (this.pointIn(id) ?? findRecord(id, kinds));
    const opened = await record;
    if (!opened) throw inputError('That file is no longer open.', 'Open it again.');
    if (!kinds.some((kind) => kind === opened.kind)) throw inputError(`That file holds a ${recordNouns[opened.kind]}.`);
    return opened as RecordOf<Kind>;
  }

  async run(id: string): Promise<StoredRun> {
    return (await this.open(id, ['run'])).run;
  }

  async download(id: string, kinds: readonly RecordKind[], request: ExportRequest): Promise<Download> {
    const record = await this.open(id, kinds);
    const { format, table = 'summary' } = request;
    const stems = {
      run: `${parse(record.id).name}-${format === 'record' ? 'record' : format === 'csv' || table === 'probes' ? table : 'report'}`,
      campaign: `${labelOf(record).name.slice(0, 80)}-${record.id}`,
      fabric: `fabric-${record.id}`,
    };
    const ending = format !== 'record' ? `.${format}` : record.kind === 'run' ? '.json' : '-record.json';
    return { fileName: stems[record.kind] + ending, content: await exportRecord(record, request) };
  }

  /** A campaign that was opened from a file has brought its runs along. */
  private pointIn(id: string): Promise<StoredRecord> | undefined {
    for (const record of this.files.values()) {
      const point = record.kind === 'campaign' && record.campaign.record.points.find(({ runId }) => runId === id);
      const folder = point && runFolderOf(record.campaign, point);
      if (folder && !existsSync(join(homeOf('run'), id)))
        return openFolderOf('run', folder).then((run) => ({ ...run, isCopy: true }));
    }
    return undefined;
  }
}
