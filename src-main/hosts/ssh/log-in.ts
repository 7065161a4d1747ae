// The order in which ways of logging in are tried: keys, and then at most one password or challenge.
import ssh2, {
  type AnyAuthMethod,
  type IdentityCallback,
  type ParsedKey,
  type Prompt,
  type SignCallback,
  type SigningRequestOptions,
} from 'ssh2';
import { messageOf, ProblemError, problemsOf } from '../../../src-shared/model/problem.ts';
import type { Askpass } from './askpass.ts';
import type { Attempt } from './attempt.ts';
import { sshError } from './failures.ts';
import type { HostKeys } from './host-keys.ts';
import type { Identities, Identity } from './identities.ts';
import type { Passphrases } from './passphrases.ts';
import { asksForPassword, NOT_TRIED_AGAIN, type Passwords, type PasswordTry, passwordRefused } from './passwords.ts';
import type { Prompter } from './prompter.ts';

/** `partial` means that this step was right, and that the host wants another. */
export type Reply = 'accepted' | { methods: string[]; partial: boolean };

export interface Handshake {
  attempt: Attempt;
  /** Rejects if the connection ends. */
  offer(method: AnyAuthMethod): Promise<Reply>;
}

/** What the logins of one run share. */
export interface Credentials {
  hostKeys: HostKeys;
  identities: Identities;
  passphrases: Passphrases;
  passwords: Passwords;
  askpass: Askpass;
  prompter: Prompter;
  signal: AbortSignal;
}

/** Only an agent can offer a key to the library first and sign with it later, so each key poses as one. */
class OneKeyAgent extends ssh2.BaseAgent<ParsedKey> {
  hasSigned = false;
  failure: string | undefined;
  readonly #identity: Identity;
  readonly #attempt: Attempt;

  constructor(identity: Identity, attempt: Attempt) {
    super();
    this.#identity = identity;
    this.#attempt = attempt;
  }

  getIdentities(callback: IdentityCallback<ParsedKey>): void {
    callback(null, [this.#identity.publicKey]);
  }

  sign(_key: ParsedKey, data: Buffer, options: SigningRequestOptions | SignCallback, callback?: SignCallback): void {
    this.#attempt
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
      .catch((error: unknown) => this.#attempt.fail(error));
  }
}

function isPasswordPrompt([only, ...others]: readonly Prompt[]): boolean {
  return only !== undefined && others.length === 0 && !only.echo && asksForPassword(only.prompt);
}

/** Puts a host's own question, `prompt`, to the user as `text`. */
export async function askChallenge(
  attempt: Attempt,
  { prompter }: Credentials,
  { text, prompt, echo = false }: Prompt & { text: string },
): Promise<string> {
  const unanswered = (why: string): Error => sshError(attempt.route, 'challenge-unanswered', why);
  const asking = prompter.ask({ kind: 'challenge', text, echo }, attempt.signal).catch((error: unknown) => {
    throw unanswered(`asks "${prompt.trim()}". ${messageOf(error)}`);
  });
  const given = await attempt.unhurried(asking);
  if (given === null) throw unanswered(`asked "${prompt.trim()}", and no answer was given.`);
  return given;
}

/** Resolves to undefined if the host offered the method but then asked nothing. */
async function trySecret(
  handshake: Handshake,
  credentials: Credentials,
  type: 'password' | 'keyboard-interactive',
): Promise<Reply | undefined> {
  const { attempt } = handshake;
  const { route } = attempt;
  const username = route.user;
  let sent: Promise<PasswordTry> | undefined;
  let wasAsked = type === 'password';
  const password = async (): Promise<string> => {
    attempt.tell();
    sent = credentials.passwords.next(route);
    return (await attempt.unhurried(sent)).password;
  };
  const answer = async (heading: string, prompts: Prompt[]): Promise<string[]> => {
    // PAM's messages come as questions with nothing to answer.
    if (prompts.length === 0) attempt.hear(`${heading}\n`);
    else wasAsked = true;
    if (isPasswordPrompt(prompts) && !sent) return [await password()];
    const answers: string[] = [];
    for (const question of prompts) {
      const text = [`${username}@${route.hostname} asks:`, heading, question.prompt.trim()].filter(Boolean).join(' ');
      attempt.tell();
      answers.push(await askChallenge(attempt, credentials, { ...question, text }));
    }
    return answers;
  };

  let outcome: Parameters<PasswordTry['settle']>[0] = 'unknown';
  try {
    const reply = await handshake.offer(
      type === 'password'
        ? { type, username, password: await password() }
        : {
            type,
            username,
            prompt: (name, instructions, _language, prompts, finish) => {
              answer(`${name} ${instructions}`.trim(), prompts)
                .then(finish)
                .catch((error: unknown) => attempt.fail(error));
            },
          },
    );
    if (!wasAsked) return undefined;
    outcome = reply === 'accepted' || reply.partial ? 'accepted' : 'refused';
    if (outcome === 'accepted') return reply;
    throw sent
      ? passwordRefused(route)
      : sshError(route, 'password-refused', `refused the answer for ${username}.`, NOT_TRIED_AGAIN);
  } finally {
    sent?.then(
      (tried) => tried.settle(outcome),
      () => {},
    );
  }
}

export async function logIn(handshake: Handshake, credentials: Credentials): Promise<void> {
  const { attempt } = handshake;
  const { route } = attempt;
  const username = route.user;
  let reply = await handshake.offer({ type: 'none', username });
  const { identities, remarks } = await attempt.unhurried(credentials.identities.for(route));
  const refused: string[] = [];
  const secrets: ('keyboard-interactive' | 'password')[] = ['keyboard-interactive', 'password'];
  const withRemarks = (text: string): string =>
    [text, ...(refused.length > 0 ? [`It did not take: ${refused.join(', ')}.`] : []), ...remarks].join(' ');

  while (reply !== 'accepted') {
    const methods: string[] = reply.methods;
    const identity = methods.includes('publickey') ? identities.shift() : undefined;
    const secret = secrets.find((type) => methods.includes(type));
    if (identity) {
      const agent = new OneKeyAgent(identity, attempt);
      reply = await handshake.offer({ type: 'agent', username, agent });
      // The library does not pass on what the host wants after a key that was right but not enough.
      if (reply !== 'accepted' && agent.hasSigned) reply = await handshake.offer({ type: 'none', username });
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
        remarks.push("It offers Kerberos, which only the system's ssh can use.");
      if (refused.length + remarks.length === 0) remarks.push('No key was found to offer.');
      throw new ProblemError({
        kind: 'ssh',
        code: 'login-refused',
        host: route.label,
        message: withRemarks(`refused the login of ${username} (it allows: ${methods.join(', ')}).`),
        remedy: "Check the user's name, and name a key that the host knows.",
        values: { methods: methods.join() },
      });
    }
  }
}
