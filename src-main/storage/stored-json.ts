// The one way in and out for stored JSON and NDJSON files, each of which says its format and version.
import { mkdir, open, readFile, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import type { ZodType } from 'zod';
import { type FileFormat, hasFormat } from '../../src-shared/model/formats.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import { cannotRead, cannotWrite, codeOf, damaged, replaceFile } from './files.ts';
import { pace } from './pace.ts';
import { onceFileIsFree } from './platform.ts';
import { fileLimits, tooLarge } from './user-file.ts';

/** Null unless the text is a JSON object. A byte-order mark makes no difference. */
function parseObject(text: string): object | null {
  try {
    const value: unknown = JSON.parse(text.trimStart());
    return typeof value === 'object' ? value : null;
  } catch {
    return null;
  }
}

function checkFormat(path: string, header: object, expected: FileFormat): void {
  if (!hasFormat(path, header, expected)) throw damaged(path, `it does not say that it is a ${expected.format} file`);
}

/** Null if there is no such file. A pipe or a device in its place is refused, since it may never end. */
async function sizeOf(path: string): Promise<number | null> {
  const file = await stat(path).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return null;
    throw cannotRead(path, error);
  });
  if (file && !file.isFile()) throw cannotRead(path, 'it is not a plain file');
  return file && file.size;
}

/** Null if there is no such file. */
export async function readJson<Content>(
  path: string,
  format: FileFormat,
  schema: ZodType<Content>,
): Promise<Content | null> {
  const sizeBytes = await sizeOf(path);
  if (sizeBytes === null) return null;
  if (sizeBytes > fileLimits.storedBytes) throw tooLarge(path, fileLimits.storedBytes);
  const text = await onceFileIsFree(() => readFile(path, 'utf8')).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return null;
    throw cannotRead(path, error);
  });
  return text === null ? null : parseJson(path, text, format, schema);
}

/** `path` only names the text. */
export function parseJson<Content>(path: string, text: string, format: FileFormat, schema: ZodType<Content>): Content {
  const stored = parseObject(text);
  if (!stored) throw damaged(path, 'it is not a whole JSON object');
  checkFormat(path, stored, format);
  const reading = schema.safeParse(stored);
  if (!reading.success) throw damaged(path, `${reading.error.issues[0]?.path.join('.')} is missing or wrong`);
  return reading.data;
}

/** For a file that is new, or that the caller has just read. Any other is safer as a `StoredFile`. */
export async function writeJson(path: string, format: FileFormat, content: object): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await replaceFile(path, [`${JSON.stringify({ ...format, ...content }, null, 2)}\n`]);
  } catch (error) {
    throw new ProblemError(cannotWrite(path, error));
  }
}

/** A small JSON file that is written again and again, but never once this version cannot read it. */
export class StoredFile<Content extends object> {
  #writing: Promise<unknown> = Promise.resolve();

  constructor(
    readonly path: string,
    private readonly format: FileFormat,
    private readonly schema: ZodType<Content>,
  ) {}

  /** Null if there is no such file. */
  async read(): Promise<Content | null> {
    await this.#writing;
    return readJson(this.path, this.format, this.schema);
  }

  /** Writes happen in the order in which they were asked for. */
  write(content: Content): Promise<void> {
    const written = this.read().then(() => writeJson(this.path, this.format, content));
    this.#writing = written.catch(() => {});
    return written;
  }
}

const READ_BYTES = 1024 * 1024;
/** V8 maps fresh memory for each text of twice this length. */
const PIECE_BYTES = 64 * 1024;

/** Through one buffer. A stream takes a new one for each read, and a long run has gigabytes. */
async function* lineBatchesOf(path: string, sizeBytes: number): AsyncGenerator<string[]> {
  const buffer = Buffer.allocUnsafe(Math.min(READ_BYTES, sizeBytes + 1));
  const decoder = new StringDecoder();
  const file = await open(path);
  let unfinished = '';
  try {
    for (let read = await file.read({ buffer }); read.bytesRead > 0; read = await file.read({ buffer })) {
      for (let at = 0; at < read.bytesRead; at += PIECE_BYTES) {
        const lines = decoder.write(buffer.subarray(at, Math.min(read.bytesRead, at + PIECE_BYTES))).split('\n');
        lines[0] = unfinished + (lines[0] ?? '');
        unfinished = lines.pop() ?? '';
        yield lines;
      }
    }
  } finally {
    await file.close();
  }
  yield [unfinished + decoder.end()];
}

/**
 * The objects of an NDJSON file, its header first, many at a time: an await costs more than a short line does.
 * A missing file has none, and a torn last line is left out.
 */
export async function* readLineBatches(path: string, expected: FileFormat): AsyncGenerator<object[]> {
  const sizeBytes = await sizeOf(path);
  if (sizeBytes === null) return;
  let number = 0;
  let isFirst = true;
  let unreadable: number | undefined;
  try {
    for await (const lines of lineBatchesOf(path, sizeBytes)) {
      const values: object[] = [];
      for (const line of lines) {
        number++;
        if (line.trim() === '') continue;
        if (unreadable !== undefined) throw damaged(path, `line ${unreadable} is not a JSON object`);
        const value = parseObject(line);
        if (!value) unreadable = number;
        else {
          if (isFirst) checkFormat(path, value, expected);
          isFirst = false;
          values.push(value);
        }
      }
      yield values;
      await pace();
    }
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw codeOf(error) ? cannotRead(path, error) : error;
  }
}

export async function* readLines(path: string, expected: FileFormat): AsyncGenerator<object> {
  for await (const batch of readLineBatches(path, expected)) yield* batch;
}

export function jsonLine(value: object): string {
  return `${JSON.stringify(value)}\n`;
}
