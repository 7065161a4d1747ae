import type { LoginQuestion, UnknownHostKey } from '../../../src-shared/model/hosts/ssh-questions.ts';

/**
 * Puts questions to the user, never two at once. Where nobody can be asked, a method rejects with a ProblemError
 * whose remedy says how to do without. When `signal` aborts, the question is withdrawn and counts as declined.
 */
export interface Prompter {
  trustHostKeys(keys: readonly UnknownHostKey[], signal: AbortSignal): Promise<boolean>;
  /** Null if the user declines. */
  ask(question: LoginQuestion, signal: AbortSignal): Promise<string | null>;
}
