import { inputError } from '../../../src-shared/model/problem.ts';
import type { StoredRun } from '../../results/history/stored-run.ts';
import { queuePairsCsv, secondsCsv, summaryCsv } from '../../results/tables.ts';
import type { Pieces } from '../../storage/files.ts';
import { probesCsv, probesJson } from './probe-exports.ts';
import { runReport } from './run-report.ts';

export const exportFormats = ['json', 'csv', 'textpb', 'html'] as const;
export const csvTables = ['summary', 'queue-pairs', 'seconds', 'probes'] as const;

export type ExportFormat = (typeof exportFormats)[number];
export type CsvTable = (typeof csvTables)[number];

/** The export's text, piece by piece. `table` is for CSV alone, except that probes also come as JSON. */
export function exportRun(run: StoredRun, format: ExportFormat, table: CsvTable = 'summary'): Pieces {
  const { record } = run;
  if (format === 'csv' && table === 'seconds') return secondsCsv(record, run.seconds());
  if (format === 'csv' && table === 'probes') return probesCsv(run);
  if (format === 'json' && table === 'probes') return probesJson(run);
  if (record.outcome === 'running')
    throw inputError(`Run ${record.id} is still going on.`, 'Export it once it has ended.');
  if (format === 'html') return runReport(run);
  if (format !== 'csv') return run.report(format);
  return table === 'summary' ? summaryCsv(record) : queuePairsCsv(record, run.queuePairs());
}
