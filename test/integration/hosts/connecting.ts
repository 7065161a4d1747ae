import { onTestFinished, vi } from 'vitest';
import { Connector } from '../../../src-main/hosts/ssh/connector.ts';
import { Router } from '../../../src-main/hosts/ssh/route.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import type { LoginQuestion, UnknownHostKey } from '../../../src-shared/model/hosts/ssh-questions.ts';
import type { SshSettings } from '../../../src-shared/model/target.ts';
import type { sshLab } from '../../support/sshd.ts';

export const limits = { timeoutMs: 20_000 };

interface Script extends SshSettings {
  /** What the user types, in order. */
  answers?: string[];
  trusts?: boolean;
  keyAgent?: string;
  asksAgain?: boolean;
}

/** A connector whose user follows a script, and a record of what that user was asked. */
export function connectorFor(
  lab: ReturnType<typeof sshLab>,
  { answers = [], trusts = false, keyAgent = '', asksAgain, ...settings }: Script = {},
) {
  vi.stubEnv('SSH_AUTH_SOCK', keyAgent);
  vi.stubEnv('HOME', lab.folder);
  const questions: LoginQuestion[] = [];
  const keyQuestions: (readonly UnknownHostKey[])[] = [];
  const notices: string[] = [];
  const prompter = {
    asksAgain,
    tell: ({ text }: { text: string }) => void notices.push(text),
    ask: async (question: LoginQuestion) => answers[questions.push(question) - 1] ?? null,
    trustHostKeys: async (keys: readonly UnknownHostKey[]) => keyQuestions.push(keys) > 0 && trusts,
  };
  const connector = new Connector(new Router({ sshConfig: lab.sshConfig, ...settings }), prompter, () => {});
  onTestFinished(async () => {
    await connector.close();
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
  return { connect, tryAll, questions, keyQuestions, notices };
}
