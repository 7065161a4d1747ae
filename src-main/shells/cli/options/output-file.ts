// Where an export goes.

import { realpath, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, extname, resolve } from 'node:path';
import { inputError, ProblemError } from '../../../../src-shared/model/problem.ts';
import { recordKinds } from '../../../../src-shared/model/records.ts';
import { PLAN_FILE } from '../../../results/campaigns/plan-file.ts';
import { runFiles } from '../../../results/run-folder.ts';
import { layouts, recordFiles } from '../../../results/store/folders.ts';
import { cannotWrite, codeOf, inBlocks, type Pieces, replaceFile } from '../../../storage/files.ts';
import { SOURCE_FILE } from '../../../studies/sweep/create-campaign.ts';
import { printableLines } from '../views/terminal-text.ts';

// junit.xml is only ever made from the verdict, so writing over it loses nothing.
const OWN_FILES = [runFiles, recordFiles]
  .flatMap((files) => Object.values<string>(files))
  .concat(
    recordKinds.map((kind) => layouts[kind].file),
    PLAN_FILE,
    SOURCE_FILE,
  )
  .filter((name) => name !== recordFiles.junit);

/** Without --format, the one that the file's name ends in. */
export function formatFor<Format extends string>(
  { format, output = '' }: { format?: Format; output?: string },
  formats: readonly Format[],
): Format {
  const chosen = format ?? formats.find((one) => extname(output).toLowerCase() === `.${one}`);
  if (chosen) return chosen;
  throw inputError(`Say which format: ${formats.join(', ')}.`, 'Add --format, or an --output file that ends in one.');
}

export async function print(pieces: Pieces): Promise<void> {
  for await (const block of inBlocks(pieces)) {
    const text = process.stdout.isTTY ? printableLines(block) : block;
    if (await new Promise((resolve) => process.stdout.write(text, resolve))) return;
  }
}

/** `sourcePath` is the record that it is made from. */
export async function save(output: string, pieces: Pieces, sourcePath: string): Promise<void> {
  const [path, source] = await Promise.all([realpath(output).catch(() => resolve(output)), realpath(sourcePath)]);
  const isOwnFile = dirname(path) === source && OWN_FILES.includes(basename(path));
  if (path === source || isOwnFile) throw inputError(`${output} is part of the record itself.`, 'Name another file.');
  const existing = await stat(output).catch(() => null);
  if (existing?.isDirectory()) throw inputError(`${output} is a folder.`, 'Name a file.');
  try {
    // A pipe or a device must be written to, not replaced.
    await (existing && !existing.isFile() ? writeFile(output, inBlocks(pieces)) : replaceFile(path, pieces));
  } catch (error) {
    if (codeOf(error) === 'ENOENT')
      throw inputError(`There is no folder ${dirname(path)} to write ${basename(path)} in.`);
    throw codeOf(error) ? new ProblemError(cannotWrite(output, error)) : error;
  }
}
