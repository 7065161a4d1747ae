// What is kept beside a record of any kind, so that the record's own file is never rewritten for it.

import { join } from 'node:path';
import { z } from 'zod';
import { MAX_NAME_LENGTH } from '../../../src-shared/api/limits.ts';
import { listSome, quotedName } from '../../../src-shared/common/many-hosts.ts';
import { formatCount } from '../../../src-shared/common/units.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { LabelChange, Labelled } from '../../../src-shared/model/records.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { targetSchema } from '../../../src-shared/model/target.ts';
import type { Verdict } from '../../../src-shared/model/verdict.ts';
import { verdictSchema } from '../../../src-shared/model/verdict.ts';
import { readJson, StoredFile, writeJson } from '../../storage/stored-json.ts';
import { recordFiles } from './folders.ts';

const labelSchema = z.object({
  name: z.string().optional(),
  note: z.string().optional(),
  tags: z.array(z.string()).optional(),
});
const verdictsSchema = z.object({ verdicts: z.array(verdictSchema) });
const MOST_NOTE_CHARACTERS = 10_000;

const labelFile = (folder: string) => new StoredFile(join(folder, recordFiles.label), formats.label, labelSchema);

/** The record, with its label laid over the name and tags that it was made with. */
export async function labelled<Made extends Partial<Labelled>>(folder: string, record: Made): Promise<Made> {
  const { name, note, tags } = (await labelFile(folder).read()) ?? {};
  return { ...record, ...(name && { name, originalName: record.name }), ...(note && { note }), ...(tags && { tags }) };
}

/** `tags` are the record's present ones. */
export async function changeLabel(folder: string, tags: readonly string[], change: LabelChange): Promise<void> {
  const { name, note, addTags = [], removeTags = [] } = change;
  if ((name?.length ?? 0) > MAX_NAME_LENGTH) throw inputError(`A name may have ${MAX_NAME_LENGTH} characters at most.`);
  if ((note?.length ?? 0) > MOST_NOTE_CHARACTERS)
    throw inputError(`A note may have ${formatCount(MOST_NOTE_CHARACTERS)} characters at most.`);
  const absent = removeTags.find((tag) => !tags.includes(tag));
  if (absent !== undefined)
    throw inputError(`It has no tag ${quotedName(absent)}.`, `Its tags are: ${listSome(tags, 12) || 'none'}.`);
  const file = labelFile(folder);
  const before = await file.read();
  await file.write({
    name: name?.trim() ?? before?.name,
    note: note?.trim() ?? before?.note,
    tags: [...new Set([...tags.filter((tag) => !removeTags.includes(tag)), ...addTags])],
  });
}

async function readVerdicts(folder: string): Promise<Verdict[]> {
  return (await readJson(join(folder, recordFiles.verdicts), formats.verdicts, verdictsSchema))?.verdicts ?? [];
}

/** The latest, or null if the record was never judged. */
export async function readVerdict(folder: string): Promise<Verdict | null> {
  return (await readVerdicts(folder)).at(-1) ?? null;
}

/** Earlier verdicts stay, so that judging again by milder thresholds hides nothing. */
export async function appendVerdict(folder: string, verdict: Verdict): Promise<void> {
  const verdicts = [...(await readVerdicts(folder)), verdict];
  await writeJson(join(folder, recordFiles.verdicts), formats.verdicts, { verdicts });
}

export function writeTarget(folder: string, target: Target): Promise<void> {
  return writeJson(join(folder, recordFiles.target), formats.target, target);
}

export function readTarget(folder: string): Promise<Target | null> {
  return readJson(join(folder, recordFiles.target), formats.target, targetSchema);
}
