// Where `ssh` puts its questions: it runs agent/askpass.ts, which passes them on through a socket of ours.
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { shippedPath } from '../../storage/paths.ts';

/** A socket's path has about a hundred bytes, and ssh adds to it. */
const MAX_TMPDIR_LENGTH = 56;

/** `isNotice` is for words that want no answer, such as to touch a key. Null declines. */
export type Answerer = (prompt: string, isNotice: boolean) => Promise<string | null>;

/** Windows' ssh has no shared connections, and would need cmd.exe to read a host's words in order to ask us. */
export const hasSockets = process.platform !== 'win32';

/** A folder that only the user can enter, for that socket and for those of shared connections. Made when first needed. */
export class Askpass {
  readonly #answerers = new Map<string, Answerer>();
  #folder: string | undefined;
  #server: Server | undefined;
  #lastId = 0;

  newSocketPath(): string {
    this.#folder ??= mkdtempSync(join(tmpdir().length > MAX_TMPDIR_LENGTH ? '/tmp' : tmpdir(), 'verbslab-'));
    return join(this.#folder, String(++this.#lastId));
  }

  /** The environment in which a program's questions go to `answerer`, until `signal` aborts. */
  environmentFor(answerer: Answerer, signal: AbortSignal): NodeJS.ProcessEnv {
    if (!hasSockets) return {};
    this.#server ??= this.#listen();
    const id = String(++this.#lastId);
    this.#answerers.set(id, answerer);
    signal.addEventListener('abort', () => this.#answerers.delete(id));
    return {
      SSH_ASKPASS: shippedPath('dist', 'agent', 'askpass.cjs'),
      SSH_ASKPASS_REQUIRE: 'force',
      // Before OpenSSH 8.4, only a display made it ask.
      DISPLAY: process.env.DISPLAY || ':',
      VERBSLAB_ASKPASS_NODE: process.execPath,
      VERBSLAB_ASKPASS_SOCKET: this.#server.address() as string,
      VERBSLAB_ASKPASS_LOGIN: id,
    };
  }

  #listen(): Server {
    const server = createServer((socket) => {
      socket.on('error', () => {}).unref();
      const reply = async (line: string): Promise<string | null> => {
        const [id, prompt, isNotice] = JSON.parse(line) as [string, string, boolean];
        return (await this.#answerers.get(id)?.(prompt, isNotice)) ?? null;
      };
      createInterface({ input: socket })
        .on('error', () => {})
        .once('line', (line) => {
          reply(line).then(
            (answer) => socket.end(answer === null ? '' : `${answer}\n`),
            () => socket.destroy(),
          );
        });
    });
    // Questions then go unanswered, and the login fails with ssh's own words.
    server.on('error', () => {});
    return server.listen(this.newSocketPath()).unref();
  }

  close(): void {
    this.#server?.close();
    if (this.#folder) rmSync(this.#folder, { recursive: true, force: true });
  }
}
