// The order in which ways of logging in are tried: keys, and then at most one password or challenge.
import ssh2, {
  type AnyAuthMethod,
  type IdentityCallback,
  type ParsedKey,
  type Prompt,
  type SignCallback,
  type SigningRequestOptions,
} from 'ssh2';
import { messageOf, problemsOf } from '../../../src-shared/model/problem.ts';
import { sshError } from './failures.ts';
import type { Identities, Identity } from './identities.ts';
import type { Passwords, PasswordTry } from './passwords.ts';
import type { Prompter } from './prompter.ts';
import type { Route } from './route.ts';

/** `partial` means that this step was right, and that the host wants another. */
export type Reply = 'accepted' | { methods: string[]; partial: boolean };

export interface Handshake {
  route: Route;
  /** Rejects if the connection ends. */
  attempt(method: AnyAuthMethod): Promise<Reply>;
  /** Stops the deadline's clock while a person may be thinking. */
  unhurried<Result>(waiting: Promise<Result>): Promise<Result>;
  fail(error: unknown): void;
}

export interface Credentials {
  identities: Identities;
  passwords: Passwords;
  prompter: Prompter;
  signal: AbortSignal;
}

/** Only an agent can offer a key to the library first and sign with it later, so each key poses as one. */
class OneKeyAgent extends ssh2.BaseAgent<ParsedKey> {
  hasSigned = false;
  failure: string | undefined;
  readonly #identity: Identity;
  readonly #handshake: Handshake;

  constructor(identity: Identity, handshake: Handshake) {
    super();
    this.#identity = identity;
    this.#handshake = handshake;
  }

  getIdentities(callback: IdentityCallback<ParsedKey>): void {
    callback(null, [this.#identity.publicKey]);
  }

  sign(_key: ParsedKey, data: Buffer, options: SigningRequestOptions | SignCallback, callback?: SignCallback): void {
    this.#handshake
      .unhurried(this.#identity.sign(data, typeof options === 'function' ? {} : options))
      .then(
        (signature) => {
          this.hasSigned = true;
          callback?.(null, signature);
        },
        (error: unknown) => {
          this.failure = `The key ${this.#identity.label} could not be used: ${messageOf(error)}`;
          callback?.(new Error(this.failure));
        },
      )
      .catch((error: unknown) => this.#handshake.fail(error));
  }
}

function isPasswordPrompt(prompts: readonly Prompt[]): boolean {
  const [only, ...others] = prompts;
  return (
    only !== undefined &&
    others.length === 0 &&
    !only.echo &&
    /password/i.test(only.prompt) &&
    !/one.?time|\botp\b|\btoken\b|\bnew\b|\bcurrent\b/i.test(only.prompt)
  );
}

/** Resolves to undefined if the host offered the method but then asked nothing. */
async function trySecret(
  handshake: Handshake,
  credentials: Credentials,
  type: 'password' | 'keyboard-interactive',
): Promise<Reply | undefined> {
  const { route } = handshake;
  const username = route.user;
  let sent: Promise<PasswordTry> | undefined;
  let wasAsked = type === 'password';
  const password = async (): Promise<string> => {
    sent = credentials.passwords.next(route);
    return (await handshake.unhurried(sent)).password;
  };
  const answer = async (heading: string, prompts: Prompt[]): Promise<string[]> => {
    wasAsked = true;
    if (isPasswordPrompt(prompts) && !sent) return [await password()];
    const answers: string[] = [];
    for (const { prompt, echo = false } of prompts) {
      const text = [`${username}@${route.hostname} asks:`, heading, prompt.trim()].filter(Boolean).join(' ');
      const given = await handshake
        .unhurried(credentials.prompter.ask({ kind: 'challenge', text, echo }, credentials.signal))
        .catch((error: unknown) => {
          throw sshError(route, 'challenge-unanswered', `asks "${prompt.trim()}". ${messageOf(error)}`);
        });
      if (given === null)
        throw sshError(route, 'challenge-unanswered', `asked "${prompt.trim()}", and no answer was given.`);
      answers.push(given);
    }
    return answers;
  };

  let outcome: Parameters<PasswordTry['settle']>[0] = 'unknown';
  try {
    const reply = await handshake.attempt(
      type === 'password'
        ? { type, username, password: await password() }
        : {
            type,
            username,
            prompt: (name, instructions, _language, prompts, finish) => {
              answer(`${name} ${instructions}`.trim(), prompts)
                .then(finish)
                .catch((error: unknown) => handshake.fail(error));
            },
          },
    );
    if (!wasAsked) return undefined;
    outcome = reply === 'accepted' || reply.partial ? 'accepted' : 'refused';
    if (outcome === 'accepted') return reply;
    throw sshError(
      route,
      'password-refused',
      `refused the ${sent ? 'password' : 'answer'} for ${username}.`,
      'It was not tried again, since that can lock the account.',
    );
  } finally {
    sent?.then(
      (attempt) => attempt.settle(outcome),
      () => {},
    );
  }
}

export async function logIn(handshake: Handshake, credentials: Credentials): Promise<void> {
  const { route } = handshake;
  const username = route.user;
  let reply = await handshake.attempt({ type: 'none', username });
  const { identities, remarks } = await handshake.unhurried(credentials.identities.for(route));
  const refused: string[] = [];
  const secrets: ('keyboard-interactive' | 'password')[] = ['keyboard-interactive', 'password'];
  const withRemarks = (text: string): string =>
    [text, ...(refused.length > 0 ? [`It did not take: ${refused.join(', ')}.`] : []), ...remarks].join(' ');

  while (reply !== 'accepted') {
    const methods: string[] = reply.methods;
    const identity = methods.includes('publickey') ? identities.shift() : undefined;
    const secret = secrets.find((type) => methods.includes(type));
    if (identity) {
      const agent = new OneKeyAgent(identity, handshake);
      reply = await handshake.attempt({ type: 'agent', username, agent });
      // The library does not pass on what the host wants after a key that was right but not enough.
      if (reply !== 'accepted' && agent.hasSigned) reply = await handshake.attempt({ type: 'none', username });
      else if (agent.failure) remarks.push(agent.failure);
      else refused.push(identity.label);
    } else if (secret) {
      secrets.splice(secrets.indexOf(secret), 1);
      const next: Reply | undefined = await trySecret(handshake, credentials, secret).catch((error: unknown) => {
        const [{ code, message, remedy }] = problemsOf(error);
        throw sshError(route, code, withRemarks(message), remedy);
      });
      reply = next ?? reply;
    } else {
      if (methods.some((method) => method.startsWith('gssapi')))
        remarks.push('It offers Kerberos, which VerbsLab cannot use.');
      if (refused.length + remarks.length === 0) remarks.push('No key was found to offer.');
      throw sshError(
        route,
        'login-refused',
        withRemarks(`refused the login of ${username} (it allows: ${methods.join(', ')}).`),
        "Check the user's name, and name a key that the host knows.",
      );
    }
  }
}
