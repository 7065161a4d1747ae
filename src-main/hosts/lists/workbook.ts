// An .xlsx workbook's sheet of hosts, as the text that copying it gives. Loaded only for one, because of the libraries.

import { stringify } from 'csv-stringify/sync';
import { unzipSync, zipSync } from 'fflate';
import readXlsxFile from 'read-excel-file/universal';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import { formatBytes, formatCount } from '../../../src-shared/common/units.ts';
import { inputError, messageOf, ProblemError } from '../../../src-shared/model/problem.ts';
import { fileLimits } from '../../storage/user-file.ts';
import { findHeader } from './table.ts';

/** The reader fills the whole rectangle up to a sheet's last row and last filled column. */
function cellsSpanned(sheet: Uint8Array): number {
  let [rows, columns] = [0, 1];
  const tags = Buffer.from(sheet)
    .toString('latin1')
    .matchAll(/<(?:\w+:)?(?:c|row)\s(?:[^<>]*?\s)?r=["']([A-Z]*)(\d+)["'][^<>]*>/g);
  for (const [tag, letters = '', row] of tags) {
    rows = Math.max(rows, Number(row));
    const column = letters.split('').reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
    if (!tag.endsWith('/>')) columns = Math.max(columns, column);
  }
  return rows * columns;
}

/** The reader has no limits of its own, so it gets only parts that were measured. */
function measured(bytes: Uint8Array): Uint8Array {
  let unpackedBytes = 0;
  const parts = unzipSync(bytes, {
    filter({ name, size, originalSize }) {
      if (!/\.xml(\.rels)?$/.test(name)) return false;
      unpackedBytes += Math.max(size, originalSize);
      if (unpackedBytes > fileLimits.workbookBytes)
        throw inputError(`It unpacks to more than ${formatBytes(fileLimits.workbookBytes)}.`, 'Save its hosts as CSV.');
      return true;
    },
  });
  if (!('xl/workbook.xml' in parts))
    throw inputError('It is a ZIP archive, but not an .xlsx workbook.', 'Save a spreadsheet as .xlsx or CSV first.');
  if (Object.values(parts).reduce((sum, part) => sum + cellsSpanned(part), 0) > fileLimits.workbookCells)
    throw inputError(
      `Its sheets span more than ${formatCount(fileLimits.workbookCells)} cells.`,
      'Save its hosts as CSV.',
    );
  return zipSync(parts, { level: 0 });
}

async function sheetsOf(bytes: Uint8Array): Promise<{ name: string; text: string }[]> {
  try {
    return (await readXlsxFile(new Blob([new Uint8Array(measured(bytes))]))).map(({ sheet, data }) => {
      // A cell's own line ends would put the lines out of step with the rows.
      const rows = data.map((row) => row.map((cell) => String(cell ?? '').replace(/\s+/g, ' ')));
      return { name: sheet, text: stringify(rows, { delimiter: '\t' }) };
    });
  } catch (error) {
    throw error instanceof ProblemError ? error : inputError(`It is a damaged workbook: ${messageOf(error)}.`);
  }
}

/** Takes the first sheet that has a column of hosts, or else the first that has anything. */
export async function workbookText(bytes: Uint8Array): Promise<{ text: string; notes: string[] }> {
  const sheets = (await sheetsOf(bytes)).filter(({ text }) => text.trim() !== '');
  const taken = sheets.find(({ text }) => findHeader(text)) ?? sheets[0];
  if (!taken) throw inputError('Its sheets are empty.');
  const others = sheets.filter((sheet) => sheet !== taken).map(({ name }) => quotedName(name));
  const note = `Read the sheet ${quotedName(taken.name)} and left out ${others.join(' and ')}.`;
  return { text: taken.text, notes: others.length > 0 ? [note] : [] };
}
