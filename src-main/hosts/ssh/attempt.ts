// One try at logging in, by either client: its deadline, its failure, and what the host or a proxy says meanwhile.
import { deferred } from '../../../src-shared/common/waiting.ts';
import { CHECK_ROUTE, connectionError, sshError } from './failures.ts';
import type { Prompter } from './prompter.ts';
import { type Route, SIGN_IN_MS } from './route.ts';

/** Most banners are legal notices, on logins that are over before this. */
const TELL_AFTER_MS = 2000;
const KEPT_CHARACTERS = 4000;

export class Attempt {
  /** Banners, and a proxy's or ssh's standard error. */
  words = '';
  readonly #failed = deferred<never>();
  readonly #over = new AbortController();
  readonly #interrupt = (): void => this.fail(new Error('interrupted'));
  #untold = '';
  #pauses = 0;
  #deadline: NodeJS.Timeout | undefined;
  #telling: NodeJS.Timeout | undefined;

  constructor(
    readonly route: Route,
    private readonly prompter: Prompter,
    private readonly interruption: AbortSignal,
  ) {
    interruption.addEventListener('abort', this.#interrupt);
  }

  /** Aborts when the attempt has ended, to withdraw its own questions. */
  get signal(): AbortSignal {
    return this.#over.signal;
  }

  fail(error: unknown): void {
    this.#failed.reject(connectionError(this.route, error));
  }

  /** Rejects as soon as the attempt fails. */
  race<Result>(waiting: Promise<Result>): Promise<Result> {
    return Promise.race([this.#failed.promise, waiting]);
  }

  /** The same, and stops the deadline's clock while a person may be thinking. */
  async unhurried<Result>(waiting: Promise<Result>): Promise<Result> {
    this.#pauses++;
    try {
      return await this.race(waiting);
    } finally {
      if (--this.#pauses === 0 && !this.signal.aborted) this.#deadline?.refresh();
    }
  }

  allowToConnect(): void {
    const { hostname, port, connectTimeoutMs } = this.route;
    this.#allow(connectTimeoutMs, `SSH on ${hostname} port ${port} did not answer`, CHECK_ROUTE);
  }

  allowToSignIn(): void {
    this.#allow(
      Math.max(SIGN_IN_MS, this.route.connectTimeoutMs),
      'the login was not finished',
      'If it waits for a second factor or a sign-in, give that in time.',
    );
  }

  #allow(limitMs: number, what: string, remedy: string): void {
    clearTimeout(this.#deadline);
    const error = sshError(this.route, 'ssh-timeout', `${what} within ${limitMs / 1000} s.`, remedy);
    if (!this.signal.aborted) this.#deadline = setTimeout(() => this.#pauses === 0 && this.fail(error), limitMs);
  }

  hear(text: string): void {
    if (this.signal.aborted) return;
    this.words = (this.words + text).slice(-KEPT_CHARACTERS);
    this.#untold = (this.#untold + text).slice(-KEPT_CHARACTERS);
    this.#telling ??= setTimeout(() => this.tell(), TELL_AFTER_MS);
  }

  forgetWords(): void {
    [this.words, this.#untold] = ['', ''];
  }

  /** Shows now what has been heard, as before a question that it may explain. */
  tell(): void {
    const text = this.#untold.replaceAll('\r', '').trim();
    clearTimeout(this.#telling);
    [this.#untold, this.#telling] = ['', undefined];
    if (text) this.prompter.tell?.({ host: this.route.label, text }, this.signal);
  }

  end(): void {
    this.#over.abort();
    clearTimeout(this.#deadline);
    clearTimeout(this.#telling);
    this.interruption.removeEventListener('abort', this.#interrupt);
  }
}
