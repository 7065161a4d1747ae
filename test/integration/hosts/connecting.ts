import { onTestFinished, vi } from 'vitest';
import { Connector } from '../../../src-main/hosts/ssh/connector.ts';
import type { SshSettings } from '../../../src-main/hosts/ssh/route.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import type { LoginQuestion, UnknownHostKey } from '../../../src-shared/model/hosts/ssh-questions.ts';
import type { sshLab } from '../../support/sshd.ts';

export const limits = { timeoutMs: 20_000 };

interface Script extends SshSettings {
  /** What the user types, in order. */
  answers?: string[];
  trusts?: boolean;
  keyAgent?: string;
}

/** A connector whose user follows a script, and a record of what that user was asked. */
export function connectorFor(
  lab: ReturnType<typeof sshLab>,
  { answers = [], trusts = false, keyAgent = '', ...settings }: Script = {},
) {
  vi.stubEnv('SSH_AUTH_SOCK', keyAgent);
  vi.stubEnv('HOME', lab.folder);
  const questions: LoginQuestion[] = [];
  const keyQuestions: (readonly UnknownHostKey[])[] = [];
  const prompter = {
    ask: async (question: LoginQuestion) => answers[questions.push(question) - 1] ?? null,
    trustHostKeys: async (keys: readonly UnknownHostKey[]) => keyQuestions.push(keys) > 0 && trusts,
  };
  const connector = new Connector({ sshConfig: lab.sshConfig, ...settings }, prompter, () => {});
  onTestFinished(() => {
    connector.close();
    vi.unstubAllEnvs();
  });
  const connect = (host: string | HostEntry) => connector.connect(typeof host === 'string' ? { name: host } : host);
  /** For each host, the user that it ran a command as, or why it did not. */
  const tryAll = (...hosts: (string | HostEntry)[]) =>
    Promise.all(
      hosts.map((host) =>
        connect(host)
          .then(async (open) => (await open.run(['id', '-un'], limits)).stdout.trim())
          .catch((error: Error) => error.message),
      ),
    );
  return { connect, tryAll, questions, keyQuestions };
}
