// What a run's files are called.
import { layouts } from './store/folders.ts';

export const runFiles = {
  record: layouts.run.file,
  config: 'config.textpb',
  /** The config as its user wrote it, if it came from a text. */
  source: 'source.textpb',
  textReport: 'report.textpb',
  jsonReport: 'report.json',
  summary: 'summary.csv',
  queuePairs: 'queue-pairs.ndjson',
  journal: 'journal.ndjson',
  series: 'series.ndjson',
  charts: 'charts.json',
  trace: 'trace.csv',
  bursts: 'bursts.csv',
  origin: 'point.json',
  logs: 'logs',
  probes: 'probes',
  /** These two last only as long as the run. */
  spool: '.spool',
  reserve: '.reserve',
} as const;
