import { parse } from 'node:path';
import type { ExportRequest } from '../reports/export-record.ts';
import { labelOf, type StoredRecord } from '../results/store/open-record.ts';

export function exportNameOf(record: StoredRecord, { format, table = 'summary' }: ExportRequest): string {
  const stems = {
    run: `${parse(record.id).name}-${format === 'record' ? 'record' : format === 'csv' || table === 'probes' ? table : 'report'}`,
    campaign: `${labelOf(record).name.slice(0, 80)}-${record.id}${table === 'means' ? '-means' : ''}`,
    acceptance: `acceptance-${record.id}`,
    fabric: `fabric-${record.id}`,
    search: `search-${record.id}`,
    sizes: `sizes-${record.id}`,
  };
  const ending = format !== 'record' ? `.${format}` : record.kind === 'run' ? '.json' : '-record.json';
  return stems[record.kind] + ending;
}
