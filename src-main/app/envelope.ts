import type { Envelope } from '../../src-shared/api/platform.ts';
import { ProblemError, problemsOf } from '../../src-shared/model/problem.ts';

export async function enveloped<Value>(work: () => Value | Promise<Value>): Promise<Envelope<Value>> {
  try {
    return { ok: true, value: await work() };
  } catch (error) {
    if (!(error instanceof ProblemError)) console.error(error);
    return { ok: false, problems: problemsOf(error) };
  }
}
