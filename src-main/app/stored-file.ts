import { mkdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { inputError, ProblemError } from '../../proto/problem.ts';
import { cannotWrite, parseObject, replaceFile } from '../results/files.ts';

const FORMAT_VERSION = 1;
const versioned = z.object({ formatVersion: z.int() });

/** One of the app's small JSON files. A file that this version cannot read is never written over. */
export class StoredFile<Content extends object> {
  #writing: Promise<unknown> = Promise.resolve();

  constructor(
    readonly path: string,
    private readonly schema: z.ZodType<Content>,
  ) {}

  /** Null if there is no such file. */
  async read(): Promise<Content | null> {
    await this.#writing;
    return this.#readNow();
  }

  /** Writes happen in the order in which they were asked for. */
  write(content: Content): Promise<void> {
    const written = this.#writing.then(() => this.#writeNow(content));
    this.#writing = written.catch(() => {});
    return written;
  }

  /** Resolves once every write asked for so far has ended. */
  async written(): Promise<void> {
    await this.#writing;
  }

  async #readNow(): Promise<Content | null> {
    const text = await readFile(this.path, 'utf8').catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return null;
      throw inputError(`${this.path} could not be read: ${error.message}.`);
    });
    if (text === null) return null;
    const json = parseObject(text);
    const version = versioned.safeParse(json).data?.formatVersion;
    if (version !== undefined && version > FORMAT_VERSION) {
      throw inputError(`${this.path} was written by a newer VerbsLab, and is left as it is.`, 'Update VerbsLab.');
    }
    const { data } = this.schema.safeParse(json);
    if (version === undefined || !data) {
      throw inputError(`${this.path} is damaged, and is left as it is.`, 'Mend it, or move it away.');
    }
    return data;
  }

  async #writeNow(content: Content): Promise<void> {
    await this.#readNow();
    try {
      await mkdir(dirname(this.path), { recursive: true });
      await replaceFile(this.path, [`${JSON.stringify({ formatVersion: FORMAT_VERSION, ...content }, null, 2)}\n`]);
    } catch (error) {
      throw new ProblemError(cannotWrite(this.path, error));
    }
  }
}
