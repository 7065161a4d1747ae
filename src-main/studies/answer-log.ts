// steps.ndjson: a study's answers as they came. A resumed study asks the same again, and is answered from here.

import { createHash } from 'node:crypto';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { entryOf } from '../../src-shared/common/collections.ts';
import { formats } from '../../src-shared/model/formats.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import { recordFiles } from '../results/store/folders.ts';
import { cannotWrite, replaceFile } from '../storage/files.ts';
import { jsonLine, readLines } from '../storage/stored-json.ts';

interface Line {
  /** A digest of what was asked. */
  key: string;
  answer: unknown;
}

export class AnswerLog {
  private constructor(
    private readonly path: string,
    private readonly kept: Map<string, unknown[]>,
  ) {}

  static async open(folder: string): Promise<AnswerLog> {
    const path = join(folder, recordFiles.steps);
    const kept = new Map<string, unknown[]>();
    let text = jsonLine(formats.steps);
    for await (const line of readLines(path, formats.steps)) {
      if (!('key' in line)) continue;
      entryOf(kept, (line as Line).key, () => []).push((line as Line).answer);
      text += jsonLine(line);
    }
    // Written anew, since nothing may follow a line that a crash has torn.
    await replaceFile(path, [text]).catch((error: unknown) =>
      Promise.reject(new ProblemError(cannotWrite(path, error))),
    );
    return new AnswerLog(path, kept);
  }

  /** The same question gets its kept answers in turn, and then `anew`. `isFinal` says which answers to keep. */
  async answer<Answer>(
    question: unknown,
    anew: () => Promise<Answer>,
    isFinal: (answer: Answer) => boolean,
  ): Promise<Answer> {
    const key = createHash('sha256').update(JSON.stringify(question)).digest('hex').slice(0, 24);
    const kept = this.kept.get(key)?.shift();
    if (kept !== undefined) return kept as Answer;
    const answer = await anew();
    if (isFinal(answer)) {
      await appendFile(this.path, jsonLine({ key, answer } satisfies Line)).catch((error: unknown) =>
        Promise.reject(new ProblemError(cannotWrite(this.path, error))),
      );
    }
    return answer;
  }
}
