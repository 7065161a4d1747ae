import { join } from 'node:path';
import { z } from 'zod';
import { formats } from '../../../src-shared/model/formats.ts';
import { dataFolder } from '../../storage/paths.ts';
import { StoredFile } from '../../storage/stored-json.ts';

const pixels = z.int().positive();
const schema = z.object({
  width: pixels,
  height: pixels,
  maximized: z.boolean(),
  /** Of the file that was last opened or saved. */
  folder: z.string().optional(),
  hidesSandboxNotice: z.boolean().optional(),
});

type Remembered = z.infer<typeof schema>;

/** What the window keeps from one start to the next. A file that cannot be read or written costs only that. */
export class WindowMemory {
  values: Remembered = { width: 1360, height: 840, maximized: false };
  readonly #file = new StoredFile(join(dataFolder(), 'window.json'), formats.window, schema);
  #written = Promise.resolve();

  async read(): Promise<void> {
    this.values = (await this.#file.read().catch(console.error)) ?? this.values;
  }

  keep(changes: Partial<Remembered>): Promise<void> {
    this.values = { ...this.values, ...changes };
    return (this.#written = this.#written.then(() => this.#file.write(this.values)).catch(console.error));
  }
}
