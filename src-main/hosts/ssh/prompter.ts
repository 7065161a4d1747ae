import pLimit from 'p-limit';
import type { LoginNotice, LoginQuestion, UnknownHostKey } from '../../../src-shared/model/hosts/ssh-questions.ts';

/**
 * Puts questions to the user, never two at once. Where nobody can be asked, a method rejects with a ProblemError
 * whose remedy says how to do without. When `signal` aborts, the question is withdrawn and counts as declined.
 */
export interface Prompter {
  trustHostKeys(keys: readonly UnknownHostKey[], signal: AbortSignal): Promise<boolean>;
  /** Null if the user declines. */
  ask(question: LoginQuestion, signal: AbortSignal): Promise<string | null>;
  /** Shows what a login that is still waiting has been told. `signal` aborts when the wait is over. */
  tell?(notice: LoginNotice, signal: AbortSignal): void;
  /** Whether a person is sure to be there, who can be asked again after a refused password. */
  readonly asksAgain?: boolean;
}

/** For many logins at once. A notice waits for the open question too, and the same words are shown once. */
export function takingTurns(prompter: Prompter): Prompter {
  const turn = pLimit(1);
  const told = new Set<string>();
  return {
    asksAgain: prompter.asksAgain,
    trustHostKeys: (keys, signal) => turn(async () => !signal.aborted && prompter.trustHostKeys(keys, signal)),
    ask: (question, signal) => turn(async () => (signal.aborted ? null : prompter.ask(question, signal))),
    tell: (notice, signal) =>
      void turn(() => {
        if (signal.aborted || told.has(notice.text)) return;
        told.add(notice.text);
        prompter.tell?.(notice, signal);
      }),
  };
}
