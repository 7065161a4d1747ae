// One statement about one subject. Doctor, thresholds and every study give them.
import type { ProblemCode } from './problem-codes.ts';

export interface Finding {
  /** Empty where it is about the whole. */
  subject: { host?: string; device?: string; group?: string; rail?: number };
  code: ProblemCode;
  status: 'pass' | 'warn' | 'fail' | 'untested';
  message: string;
  remedy: string | null;
  /** What was measured or seen, each as a sentence. */
  evidence: string[];
}
