// Our folder on one host, and the ways of putting things in it.
import { PassThrough, Readable } from 'node:stream';
import { ProblemError } from '../../../src-shared/model/problem.ts';
import { type CommandOutcome, type ConnectedHost, complaintOf, type ScriptOptions } from '../remote/connected-host.ts';
import type { Payload } from './payload.ts';
import { findRoot, receiveScript, surveyScript } from './scripts.ts';

const STEP_TIMEOUT_MS = 60_000;
const SLOWEST_UPLOAD_BYTES_PER_MS = 20;
const PIECE_BYTES = 256 * 1024;

const ARCHITECTURES: Record<string, string> = { x86_64: 'x64', aarch64: 'arm64', ppc64le: 'ppc64' };

export interface Survey {
  /** As Node names it. */
  architecture: string;
  /** Equal on hosts that can run each other's builds. */
  platform: string;
  hasGzip: boolean;
  nodes: { version: string; path: string }[];
  root: string;
  /** Equal on hosts that share the folder, and on copies of one disk. */
  folderId: string;
}

export class RemoteFolder {
  readonly host: ConnectedHost;
  readonly #remoteDir: string;
  readonly #signal: AbortSignal;

  constructor(host: ConnectedHost, remoteDir: string, signal: AbortSignal) {
    this.host = host;
    this.#remoteDir = remoteDir;
    this.#signal = signal;
  }

  /** Runs a script that has $root. A status that is neither 0 nor `expected` is an error. */
  async run(
    doing: string,
    script: string,
    { expected = [], ...options }: Partial<ScriptOptions> & { expected?: number[] } = {},
  ): Promise<CommandOutcome> {
    const limits = { doing, timeoutMs: STEP_TIMEOUT_MS, signal: this.#signal };
    const outcome = await this.host.runScript(findRoot(this.#remoteDir) + script, { ...limits, ...options });
    if (outcome.status === 0 || expected.includes(outcome.status ?? 0)) return outcome;
    const host = this.host.name;
    if (/no space left|quota exceeded/i.test(outcome.stderr)) {
      const message = `${doing} failed, because the disk that holds ${this.#remoteDir} is full or over its quota.`;
      throw new ProblemError({
        kind: 'resources',
        code: 'remote-disk-full',
        host,
        message,
        remedy: 'Make room, or name another place with --remote-dir.',
      });
    }
    const failure = { kind: 'deploy', host, message: `${doing} failed: ${complaintOf(outcome)}` } as const;
    throw new ProblemError(
      /permission denied|read-only|another user|not a directory/i.test(outcome.stderr)
        ? { ...failure, code: 'remote-dir-unwritable', remedy: '(--remote-dir names another place.)' }
        : { ...failure, code: 'deploy-step-failed' },
    );
  }

  async survey(): Promise<Survey> {
    const lines = (await this.run('preparing its folder', surveyScript())).stdout.split('\n');
    const all = (name: string): string[] =>
      lines.filter((line) => line.startsWith(`${name} `)).map((line) => line.slice(name.length + 1));
    const one = (name: string): string => all(name)[0] ?? '';
    if (one('system') !== 'Linux') {
      throw new ProblemError({
        kind: 'deploy',
        code: 'host-not-linux',
        host: this.host.name,
        message: `runs ${one('system')}, and followers need Linux.`,
      });
    }
    return {
      architecture: ARCHITECTURES[one('machine')] ?? one('machine'),
      platform: `${one('machine')} ${one('libc')} ${one('distribution')}`,
      hasGzip: one('gzip') === 'yes',
      nodes: all('node')
        .map((line) => line.split(/ (.*)/))
        .map(([version = '', path = '']) => ({ version, path })),
      root: one('root'),
      folderId: one('id'),
    };
  }

  /** Sends nothing if the files are there already. */
  async receive(
    what: string,
    payload: Payload,
    gzipped: boolean,
    onSent: (sentBytes: number, totalBytes: number) => void,
  ): Promise<void> {
    const bytes = await payload.bytes(gzipped);
    function* pieces(): Generator<Buffer> {
      for (let sent = 0; sent < bytes.length; sent += PIECE_BYTES) {
        onSent(sent, bytes.length);
        yield bytes.subarray(sent, sent + PIECE_BYTES);
      }
      onSent(bytes.length, bytes.length);
    }
    const input = new PassThrough();
    // The script's only output is its wish for the files.
    const output = new PassThrough().once('data', () => Readable.from(pieces(), { objectMode: false }).pipe(input));
    const timeoutMs = STEP_TIMEOUT_MS + Math.round(bytes.length / SLOWEST_UPLOAD_BYTES_PER_MS);
    await this.run(`uploading ${what}`, receiveScript(payload, gzipped), { input, output, timeoutMs });
  }
}
