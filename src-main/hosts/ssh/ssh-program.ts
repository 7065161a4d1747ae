// Asking OpenSSH's programs about this computer's settings and keys, without logging in anywhere.
import { execFile } from 'node:child_process';
import pLimit from 'p-limit';
import type { Directive, HostValues } from './ssh-config.ts';

/** A `Match exec` may renew a certificate, and wait for a sign-in to do so. */
const TIMEOUT_MS = 120_000;
const DEFAULT_KEY = /^~\/\.ssh\/id_(rsa|dsa|xmss|(ecdsa|ed25519)(_sk)?)$/;

const asking = pLimit(8);
let version: Promise<number | undefined> | undefined;

/** Undefined if the program is missing or fails. */
export function outputOf(
  program: string,
  args: readonly string[],
  { env = {}, timeoutMs = 5000, signal }: { env?: NodeJS.ProcessEnv; timeoutMs?: number; signal?: AbortSignal } = {},
): Promise<{ stdout: string; stderr: string } | undefined> {
  const options = { env: { ...process.env, ...env }, timeout: timeoutMs, signal, windowsHide: true };
  return asking(
    () =>
      new Promise((resolve) => {
        execFile(program, args, options, (error, stdout, stderr) =>
          resolve(error ? undefined : { stdout, stderr }),
        ).stdin?.end();
      }),
  );
}

/** 902 for OpenSSH 9.2. Undefined where there is no `ssh`, and 0 for one that does not say. */
function sshVersion(): Promise<number | undefined> {
  return (version ??= outputOf('ssh', ['-V'], { timeoutMs: TIMEOUT_MS }).then((output) => {
    const [, major = 0, minor = 0] = /OpenSSH\D+(\d+)\.(\d+)/.exec(output?.stderr ?? '') ?? [];
    return output && Number(major) * 100 + Number(minor);
  }));
}

export async function hasSsh(): Promise<boolean> {
  return (await sshVersion()) !== undefined;
}

/** Whether it puts "(user@host)" before a host's own questions, which tells them from its own. */
export async function marksHostsQuestions(): Promise<boolean> {
  return ((await sshVersion()) ?? 0) >= 805;
}

/** A host's settings, as `ssh -G` prints them. Undefined if there is no ssh, or it refuses the config. */
export async function printedSettings(args: readonly string[], signal?: AbortSignal): Promise<HostValues | undefined> {
  const output = (await hasSsh()) && (await outputOf('ssh', ['-G', '-T', ...args], { timeoutMs: TIMEOUT_MS, signal }));
  if (!output) return undefined;
  const values = new Map<string, Directive[]>();
  for (const [, keyword = '', raw = ''] of output.stdout.matchAll(/^(\w+) (.*)$/gm)) {
    // It prints no quotes, so a space parts two files only where a path begins.
    const words = keyword.endsWith('knownhostsfile') ? raw.split(/ (?=[/~]|[A-Za-z]:[\\/]|__PROGRAMDATA__)/) : [raw];
    values.set(keyword, [...(values.get(keyword) ?? []), { keyword, words, raw, place: 'ssh -G', included: [] }]);
  }
  const keys = values.get('identityfile') ?? [];
  if (keys.length >= 4 && keys.every(({ raw }) => DEFAULT_KEY.test(raw))) values.delete('identityfile');
  return values.has('hostname') ? values : undefined;
}
