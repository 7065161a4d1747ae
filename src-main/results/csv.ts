import { stringify } from 'csv-stringify/sync';
import type { Many } from '../storage/pace.ts';

/** Null is an absent figure, and an empty cell. */
export type CsvCell = string | number | boolean | null;

/** Each column's name, and how to get its cell from a row. */
export type CsvColumns<Row> = Record<string, (row: Row) => CsvCell>;

const options = {
  cast: {
    // Spreadsheets run a cell that begins with one of these, even after spaces.
    string: (text: string) => (/^\s*[=+\-@＝＋－＠]|^[\t\r]/.test(text) ? `'${text}` : text).replace(/\p{Cc}/gu, ' '),
    boolean: String,
  },
};

export function csvHeader<Row>(columns: CsvColumns<Row>): string {
  return stringify([Object.keys(columns)], options);
}

export function csvLines<Row>(columns: CsvColumns<Row>, rows: readonly Row[]): string {
  const cells = Object.values(columns);
  return stringify(
    rows.map((row) => cells.map((cell) => cell(row))),
    options,
  );
}

export async function* csvTable<Row>(columns: CsvColumns<Row>, rows: Many<Row>): AsyncGenerator<string> {
  yield csvHeader(columns);
  let batch: Row[] = [];
  for await (const row of rows) {
    if (batch.push(row) < 100) continue;
    yield csvLines(columns, batch);
    batch = [];
  }
  yield csvLines(columns, batch);
}
