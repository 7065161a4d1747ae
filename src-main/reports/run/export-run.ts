import { inputError } from '../../../src-shared/model/problem.ts';
import type { CsvTable, ExportFormat } from '../../../src-shared/model/records.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import type { StoredRun } from '../../results/history/stored-run.ts';
import { adaptersCsv, queuePairsCsv, secondsCsv, summaryCsv } from '../../results/tables.ts';
import type { Pieces } from '../../storage/files.ts';
import { probesCsv, probesJson } from './probe-exports.ts';
import { runReport } from './run-report.ts';

/** The export's text, piece by piece. `table` is for CSV alone, except that probes also come as JSON. */
export function exportRun(
  run: StoredRun,
  format: Exclude<ExportFormat, 'record' | 'openmetrics'>,
  table: CsvTable = 'summary',
  verdict: Verdict | null = null,
): Pieces {
  const { record } = run;
  if (format === 'csv' && table === 'seconds') return secondsCsv(record, run.seconds());
  if (format === 'csv' && table === 'probes') return probesCsv(run);
  if (format === 'json' && table === 'probes') return probesJson(run);
  if (record.outcome === 'running')
    throw inputError(`Run ${record.id} is still going on.`, 'Export it once it has ended.');
  if (format === 'html') return runReport(run, verdict);
  if (format !== 'csv') return run.report(format);
  if (table === 'adapters') {
    if (record.adapters) return adaptersCsv(record, record.adapters);
    throw inputError(`Run ${record.id} measured no shape, so it has no rows by adapter.`, 'Export its summary.');
  }
  return table === 'summary' ? summaryCsv(record, verdict) : queuePairsCsv(record, run.queuePairs());
}
