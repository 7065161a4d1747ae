import { join } from 'node:path';
import { formats } from '../../src-shared/model/formats.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { type RunRecord, runRecordSchema } from '../../src-shared/model/runs/record.ts';
import { replaceFile } from '../storage/files.ts';
import { readJson } from '../storage/stored-json.ts';
import { failedIfEmpty } from './figures/empty-windows.ts';
import { runFiles } from './run-folder.ts';

// Indented for diff and grep, but with each list of numbers on one line.
function indented(value: unknown, margin: string): string {
  return JSON.stringify(value, null, 2)
    .replace(/\[\n[\s\d,.e+-]+\]/g, (numbers) => numbers.replace(/\s/g, ''))
    .replaceAll('\n', `\n${margin}`);
}

function* recordText(record: RunRecord): Generator<string> {
  let before = '{';
  for (const [key, value] of Object.entries(record)) {
    yield `${before}\n  "${key}": `;
    before = ',';
    if (!Array.isArray(value) || value.length === 0) yield indented(value, '  ');
    else {
      for (const [index, item] of value.entries()) yield `${index === 0 ? '[' : ','}\n    ${indented(item, '    ')}`;
      yield '\n  ]';
    }
  }
  yield '\n}\n';
}

export function writeRecord(folder: string, record: RunRecord): Promise<void> {
  return replaceFile(join(folder, runFiles.record), recordText(record));
}

/** run.json as it was stored, except that earlier releases let a run pass that had measured nothing. */
export async function readStoredRecord(folder: string): Promise<RunRecord> {
  const record = await readJson(join(folder, runFiles.record), formats.run, runRecordSchema);
  if (!record) throw inputError(`${folder} is not a run's folder: it has no ${runFiles.record}.`);
  return failedIfEmpty(record);
}
