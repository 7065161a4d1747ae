import { QueueRunner } from './campaigns/queue-runner.ts';
import { OpenedRecords } from './opened-records.ts';
import { StudyRunner } from './study-runner.ts';
import { JobThread } from './worker/job-thread.ts';

/** What several services use, made once for the app. */
export interface Shared {
  records: OpenedRecords;
  studies: StudyRunner;
  queue: QueueRunner;
  reader: JobThread;
}
