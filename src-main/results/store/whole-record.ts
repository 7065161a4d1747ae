// A record as one JSON file that opens again whole: what `show --json` gives, and then every file of its folder.

import { createReadStream, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { StoredCampaign } from '../../../src-shared/model/campaigns/record.ts';
import { formats } from '../../../src-shared/model/formats.ts';
import { ProblemError } from '../../../src-shared/model/problem.ts';
import type { RecordKind } from '../../../src-shared/model/records.ts';
import { recordKinds } from '../../../src-shared/model/records.ts';
import type { Pieces } from '../../storage/files.ts';
import { cannotWrite, damaged } from '../../storage/files.ts';
import { parseJson } from '../../storage/stored-json.ts';
import { PROGRESS_FILE, readCampaignState, runFolderOf } from '../campaigns/stored-campaign.ts';
import { layouts } from './folders.ts';

/** Never out of the folder, on any system. */
const filePath = z
  .string()
  .refine((path) => path.split('/').every((part) => /^[^\\:\0]+$/.test(part) && !/^[. ]+$/.test(part)));

const wholeSchema = z.object({
  kind: z.enum(recordKinds),
  files: z.array(z.object({ path: filePath, encoding: z.enum(['utf8', 'base64']), content: z.string() })),
});

const TEXT_FILE = /\.(json|ndjson|textpb|csv|xml|html|log)$/;

async function* filesIn(folder: string, prefix = ''): AsyncGenerator<{ path: string; from: string }> {
  for (const one of await readdir(folder, { withFileTypes: true })) {
    const from = join(folder, one.name);
    if (one.isDirectory()) yield* filesIn(from, `${prefix}${one.name}/`);
    else if (one.isFile() && !one.name.startsWith('.')) yield { path: prefix + one.name, from };
  }
}

async function* packed(path: string, content: Pieces, encoding = 'utf8'): AsyncGenerator<string> {
  yield `{"path": ${JSON.stringify(path)}, "encoding": "${encoding}", "content": "`;
  for await (const piece of content) yield JSON.stringify(piece).slice(1, -1);
  yield '"}';
}

async function* filesOf(folder: string, campaign: StoredCampaign | undefined): AsyncGenerator<Pieces> {
  const folders = new Map([['', folder]]);
  if (campaign) {
    // Its runs may be in the history, and travel inside it.
    const { record } = await readCampaignState(folder);
    for (const point of record.points) {
      const runFolder = runFolderOf(campaign, point);
      if (point.runFolder !== null || runFolder === null || !existsSync(runFolder)) continue;
      point.runFolder = `runs/${point.runId}`;
      folders.set(`${point.runFolder}/`, runFolder);
    }
    yield packed(layouts.campaign.file, [JSON.stringify(record)]);
  }
  for (const [prefix, root] of folders) {
    for await (const { path, from } of filesIn(root, prefix)) {
      if (campaign && (path === layouts.campaign.file || path === PROGRESS_FILE)) continue;
      const encoding = TEXT_FILE.test(path) && !/(^|\/)(files|fetched)\//.test(path) ? 'utf8' : 'base64';
      yield packed(path, createReadStream(from, encoding) as AsyncIterable<string>, encoding);
    }
  }
}

export async function* packRecord(
  { kind, folder, campaign }: { kind: RecordKind; folder: string; campaign?: StoredCampaign },
  summary: object,
): AsyncGenerator<string> {
  yield `${JSON.stringify({ ...formats.wholeRecord, kind, record: summary }, null, 2).slice(0, -2)},\n  "files": [`;
  let before = '';
  for await (const file of filesOf(folder, campaign)) {
    yield `${before}\n    `;
    yield* file;
    before = ',';
  }
  yield '\n  ]\n}\n';
}

let scratch: string | undefined;

/** Into a folder that lasts as long as this process. */
export async function unpackRecord(name: string, text: string): Promise<{ kind: RecordKind; folder: string }> {
  const { kind, files } = parseJson(name, text, formats.wholeRecord, wholeSchema);
  if (!files.some(({ path }) => path === layouts[kind].file)) throw damaged(name, `it holds no ${layouts[kind].file}`);
  try {
    if (!scratch) {
      const made = (scratch = mkdtempSync(join(tmpdir(), 'verbslab-opened-')));
      process.once('exit', () => rmSync(made, { recursive: true, force: true }));
    }
    const folder = mkdtempSync(join(scratch, `${kind}-`));
    for (const { path, encoding, content } of files) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), content, encoding);
    }
    return { kind, folder };
  } catch (error) {
    throw new ProblemError(cannotWrite(tmpdir(), error));
  }
}
