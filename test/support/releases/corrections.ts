// Released answers that were wrong. The stored answers never change, so the right values are here.
export interface Correction {
  /** As the release's commands.json or calls.json has them. */
  questions: string[];
  /** The place in the answer, as a failed test names it, such as `json.runs.2.outcome`. */
  at: string;
  /** It may be one of vitest's matchers, such as `expect.stringContaining`. */
  now: unknown;
  why: string;
}

export const corrections: Record<string, Correction[]> = {
  '0.1.0': [],
};
