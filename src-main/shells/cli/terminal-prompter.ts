// SSH's questions, put through the terminal or through the program that SSH_ASKPASS names.
import { execFile } from 'node:child_process';
import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { counted } from '../../../src-shared/common/units.ts';
import type { LoginQuestion } from '../../../src-shared/model/hosts/ssh-questions.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import type { Prompter } from '../../hosts/ssh/prompter.ts';
import { printableLines, say } from './views/terminal-text.ts';

type Asker = (text: string, echo: boolean, signal: AbortSignal) => Promise<string | null>;

const WITHOUT_TERMINAL: Record<LoginQuestion['kind'], string> = {
  passphrase:
    'it has a passphrase, and there is no terminal to ask for it. Add it to the key agent with ssh-add, or name another with --identity.',
  password:
    'There is no terminal to ask for it. Name a key with --identity, or set SSH_ASKPASS and SSH_ASKPASS_REQUIRE=force.',
  challenge: 'There is no terminal to answer in. Set SSH_ASKPASS and SSH_ASKPASS_REQUIRE=force.',
};

const askInTerminal: Asker = (text, echo, signal) =>
  new Promise((resolve) => {
    const lines = text.split('\n');
    const prompt = `${lines.pop()} `;
    process.stderr.write(lines.map((line) => `${line}\n`).join(''));
    const output = echo ? process.stderr : new Writable({ write: (_chunk, _encoding, done) => done() });
    const reader = createInterface({
      input: process.stdin,
      output,
      terminal: true,
      historySize: 0,
      signal,
      prompt,
    });
    let answer: string | null = null;
    reader.on('line', (line) => {
      answer ??= line;
      reader.close();
    });
    // The terminal is raw meanwhile, and so sends no signal itself. On Windows a real one could not be caught.
    reader.on('SIGINT', () => process.emit('SIGINT', 'SIGINT') || process.kill(process.pid, 'SIGINT'));
    reader.on('close', () => {
      if (!echo || answer === null) process.stderr.write('\n');
      resolve(answer);
    });
    if (echo) reader.prompt();
    else process.stderr.write(prompt);
  });

function askThrough(program: string): Asker {
  return (text, _echo, signal) =>
    new Promise((resolve, reject) => {
      const child = execFile(program, [text], { signal }, (error, stdout) => {
        if (typeof error?.code === 'string' && !signal.aborted)
          reject(inputError(`SSH_ASKPASS could not be run: ${messageOf(error)}.`));
        else resolve(error ? null : (stdout.split(/\r|\n/)[0] ?? ''));
      });
      child.stdin?.end();
    });
}

/** By the rules of ssh(1). */
function chooseAsker(): Asker | undefined {
  const { SSH_ASKPASS, SSH_ASKPASS_REQUIRE, DISPLAY, WAYLAND_DISPLAY } = process.env;
  const terminal = process.stdin.isTTY && process.stderr.isTTY ? askInTerminal : undefined;
  const isAllowed =
    SSH_ASKPASS_REQUIRE === 'force' || (SSH_ASKPASS_REQUIRE !== 'never' && (DISPLAY || WAYLAND_DISPLAY));
  const program = SSH_ASKPASS && isAllowed ? askThrough(SSH_ASKPASS) : undefined;
  return SSH_ASKPASS_REQUIRE === 'force' || SSH_ASKPASS_REQUIRE === 'prefer'
    ? (program ?? terminal)
    : (terminal ?? program);
}

/** `print` keeps lines clear of a picture that is being redrawn. */
export function terminalPrompter(print = (lines: readonly string[]): void => say(lines.join('\n'))): Prompter {
  const asker = chooseAsker();
  return {
    async trustHostKeys(keys, signal) {
      if (!asker)
        throw inputError('There is no terminal to ask in.', 'If that is the right key, add --accept-new-host-keys.');
      const width = keys.reduce((widest, { host }) => Math.max(widest, host.length), 0);
      const text = [
        `${counted(keys.length, 'host key')} ${keys.length === 1 ? 'is' : 'are'} not in known_hosts:`,
        ...keys.map(({ host, keyType, fingerprint }) => `  ${host.padEnd(width)}  ${keyType} ${fingerprint}`),
        'Trust and remember them (yes/no)?',
      ];
      return /^y(es)?$/i.test((await asker(printableLines(text.join('\n')), true, signal))?.trim() ?? '');
    },
    tell: ({ host, text }) => print([`The login to ${host} says:`, ...text.split('\n').map((line) => `  ${line}`)]),
    async ask({ kind, text, echo }, signal) {
      if (!asker) throw inputError(WITHOUT_TERMINAL[kind]);
      return asker(printableLines(text), echo, signal);
    },
  };
}
