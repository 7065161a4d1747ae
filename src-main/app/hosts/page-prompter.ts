// SSH's questions, put to whichever pages are open. An answer goes to the login that waits for it, and nowhere else.
import { randomUUID } from 'node:crypto';
import type { OpenQuestion, SshQuestion } from '../../../src-shared/api/hosts.ts';
import type { LoginNotice, LoginQuestion, UnknownHostKey } from '../../../src-shared/model/hosts/ssh-questions.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { Prompter } from '../../hosts/ssh/prompter.ts';
import type { AppContext } from '../context.ts';

const PATIENCE_MINUTES = 10;

class PagePrompter implements Prompter {
  readonly asksAgain = true;
  readonly notices = new Set<LoginNotice>();
  readonly #open = new Map<string, { question: OpenQuestion; settle(answer: string | null): void }>();

  constructor(private readonly onChange: () => void) {}

  questions(): OpenQuestion[] {
    return [...this.#open.values()].map(({ question }) => question);
  }

  /** An answer that comes too late, as from a second page, is dropped. */
  answer(id: string, answer: string | null): void {
    this.#open.get(id)?.settle(answer);
  }

  async trustHostKeys(keys: readonly UnknownHostKey[], signal: AbortSignal): Promise<boolean> {
    return (await this.#put({ kind: 'hostKeys', keys }, signal)) !== null;
  }

  ask(question: LoginQuestion, signal: AbortSignal): Promise<string | null> {
    return this.#put(question, signal);
  }

  tell(notice: LoginNotice, signal: AbortSignal): void {
    this.notices.add(notice);
    this.onChange();
    signal.addEventListener('abort', () => {
      this.notices.delete(notice);
      this.onChange();
    });
  }

  async #put(question: SshQuestion, signal: AbortSignal): Promise<string | null> {
    if (signal.aborted) return null;
    const id = randomUUID();
    const withdraw = (): void => this.answer(id, null);
    let deadline: NodeJS.Timeout | undefined;
    try {
      return await new Promise((settle, reject) => {
        const giveUp = (): void => reject(inputError(`Nobody answered within ${PATIENCE_MINUTES} minutes.`));
        deadline = setTimeout(giveUp, PATIENCE_MINUTES * 60_000);
        signal.addEventListener('abort', withdraw);
        this.#open.set(id, { question: { ...question, id }, settle });
        this.onChange();
      });
    } finally {
      clearTimeout(deadline);
      signal.removeEventListener('abort', withdraw);
      this.#open.delete(id);
      this.onChange();
    }
  }
}

const prompters = new WeakMap<AppContext, PagePrompter>();

/** One for the whole app, so that runs and checks share a queue of questions. */
export function prompterOf(context: AppContext): PagePrompter {
  const prompter = prompters.get(context) ?? new PagePrompter(() => context.emit('hosts.questionsChanged', null));
  prompters.set(context, prompter);
  return prompter;
}
