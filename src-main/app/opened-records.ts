import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { innerRunOf } from '../../src-shared/api/inner-runs.ts';
import { FILE_PREFIX } from '../../src-shared/api/limits.ts';
import type { RecordLink } from '../../src-shared/api/records.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import type { RecordKind } from '../../src-shared/model/records.ts';
import type { Comparison } from '../../src-shared/model/runs/comparison.ts';
import type { ExportRequest } from '../reports/export-record.ts';
import { exportRecord } from '../reports/export-record.ts';
import { runFolderOf } from '../results/campaigns/stored-campaign.ts';
import { homeOf } from '../results/store/folders.ts';
import type { RecordOf, StoredRecord } from '../results/store/open-record.ts';
import { openFile } from '../results/store/open-record.ts';
import type { Download } from './context.ts';
import { exportNameOf } from './export-name.ts';
import type { JobThread } from './worker/job-thread.ts';
import type { JobArgs, JobResult, Jobs } from './worker/main.ts';
import { ofKind, openSource, type RecordSource } from './worker/record-source.ts';

const MOST_OPEN_FILES = 8;

/** The records that pages may ask for: the history's, and the last few that the user has opened from files. */
export class OpenedRecords {
  /** By the id that pages ask for them by, oldest first. */
  readonly files = new Map<string, { record: StoredRecord; source: RecordSource }>();

  constructor(readonly thread: JobThread) {}

  async openFile(name: string, bytes: Uint8Array): Promise<RecordLink> {
    const [id, record] = [`${FILE_PREFIX}${randomUUID()}`, await openFile(name, bytes)];
    const { kind, folder, path } = record;
    const source: RecordSource =
      folder === null ? { id, from: 'bytes', path, bytes } : { id, from: 'folder', kind, folder, path };
    this.files.set(id, { record, source });
    for (const oldest of [...this.files.keys()].slice(0, -MOST_OPEN_FILES)) this.files.delete(oldest);
    return { kind, id };
  }

  sourceOf(id: string): RecordSource {
    const inner = innerRunOf(id);
    if (inner) return { id, from: 'holder', holder: this.sourceOf(inner.holderId), key: inner.key };
    if (!id.startsWith(FILE_PREFIX)) return this.pointIn(id) ?? { id, from: 'history' };
    const file = this.files.get(id);
    if (!file) throw inputError('That file is no longer open.', 'Open it again.');
    return file.source;
  }

  async open<Kind extends RecordKind>(id: string, kinds: readonly Kind[]): Promise<RecordOf<Kind>> {
    const file = this.files.get(id);
    return file ? ofKind(file.record, kinds) : openSource(this.sourceOf(id), kinds);
  }

  /** A call's handler, which has the thread do a job on the record that the call names. */
  reading<Name extends keyof Jobs>(
    name: Name,
  ): (args: { id: string } & Omit<JobArgs<Name>, 'source'>) => JobResult<Name> {
    return ({ id, ...rest }) => this.thread.ask(name, { ...rest, source: this.sourceOf(id) } as JobArgs<Name>);
  }

  compare(
    { a, b, ...wheres }: { a: string; b: string } & Pick<JobArgs<'compare'>, 'whereA' | 'whereB'>,
    kinds: readonly RecordKind[],
  ): Promise<Comparison> {
    return this.thread.ask('compare', { a: this.sourceOf(a), b: this.sourceOf(b), kinds, ...wheres });
  }

  async download(id: string, kinds: readonly RecordKind[], request: ExportRequest): Promise<Download> {
    const record = request.format === 'html' ? undefined : await this.open(id, kinds);
    // These may be too large to hold, and are copied from their files a piece at a time.
    if (record && (record.kind === 'run' || request.format === 'record'))
      return { fileName: exportNameOf(record, request), content: await exportRecord(record, request) };
    return this.thread.ask('export', { source: this.sourceOf(id), kinds, request });
  }

  /** A campaign that was opened from a file has brought its runs along. */
  private pointIn(id: string): RecordSource | undefined {
    for (const { record } of this.files.values()) {
      const point = record.kind === 'campaign' && record.campaign.record.points.find(({ runId }) => runId === id);
      const folder = point && runFolderOf(record.campaign, point);
      if (folder && !existsSync(join(homeOf('run'), id)))
        return { id, from: 'folder', kind: 'run', folder, path: record.path };
    }
    return undefined;
  }
}
