// The user's keys, from files and from the key agent. A passphrase is asked for once, when a host wants that key.
import { existsSync } from 'node:fs';
import ssh2, { type ParsedKey, type SigningRequestOptions } from 'ssh2';
import { entryOf } from '../../../src-shared/common/collections.ts';
import { messageOf } from '../../../src-shared/model/problem.ts';
import { readUserFile } from '../../storage/user-file.ts';
import { keyTypeOf } from './known-hosts.ts';
import type { Passphrases } from './passphrases.ts';
import type { Route } from './route.ts';

const AGENT_LIST_TIMEOUT_MS = 5000;
const KEY_FILE_MAGIC = 'openssh-key-v1\0';

export interface Identity {
  /** For messages: the file, or the key agent's name for it. */
  label: string;
  publicKey: ParsedKey;
  sign(data: Buffer, options: SigningRequestOptions): Promise<Buffer>;
}

/** `remarks` say why something could not be used, for the case that the login fails. */
interface Found {
  identities: Identity[];
  remarks: string[];
}

function parsed(data: Buffer, passphrase?: string): ParsedKey | Error {
  try {
    return [ssh2.utils.parseKey(data, passphrase)].flat()[0] ?? new Error('it is empty');
  } catch (error) {
    return new Error(messageOf(error));
  }
}

/** OpenSSH's key files hold the public half in the clear, after three strings and a count. */
function publicHalfOf(file: Buffer): Buffer | undefined {
  const body = Buffer.from(file.toString('latin1').replace(/-----[A-Z ]+-----/g, ''), 'base64');
  if (!body.toString('latin1').startsWith(KEY_FILE_MAGIC)) return undefined;
  let offset = KEY_FILE_MAGIC.length;
  for (let field = 0; field < 3 && offset + 4 <= body.length; field++) offset += 4 + body.readUInt32BE(offset);
  return offset + 8 <= body.length ? body.subarray(offset + 8, offset + 8 + body.readUInt32BE(offset + 4)) : undefined;
}

/** False for a file that cannot be read, which a login then names. */
export function isHardwareKey(path: string): boolean {
  try {
    const file = readUserFile(path);
    const publicHalf = publicHalfOf(file);
    return (publicHalf ? keyTypeOf(publicHalf) : file.toString()).startsWith('sk-');
  } catch {
    return false;
  }
}

export class Identities {
  readonly #files = new Map<string, Promise<Found>>();
  readonly #agents = new Map<string, Promise<Found>>();

  constructor(private readonly passphrases: Passphrases) {}

  /** In the order to try them. A host allows few tries, so named keys go before whatever the agent holds. */
  async for(route: Route): Promise<Found> {
    const { keyAgent, identitiesNamed, identitiesOnly } = route;
    const paths = route.identityFiles.filter((path) => identitiesNamed || existsSync(path));
    const files = await Promise.all(paths.map((path) => entryOf(this.#files, path, () => this.#fromFile(path))));
    const agent = keyAgent
      ? await entryOf(this.#agents, keyAgent, () => fromAgent(keyAgent))
      : { identities: [], remarks: [] };
    const inFiles = files
      .flatMap(({ identities }) => identities)
      .map(
        (own) =>
          agent.identities.find(({ publicKey }) => publicKey.getPublicSSH().equals(own.publicKey.getPublicSSH())) ??
          own,
      );
    const others = identitiesOnly ? [] : agent.identities;
    return {
      identities: [...new Set(identitiesNamed ? [...inFiles, ...others] : [...others, ...inFiles])],
      remarks: [...files, agent].flatMap(({ remarks }) => remarks),
    };
  }

  async #fromFile(path: string): Promise<Found> {
    const remarks = existsSync(`${path}-cert.pub`)
      ? [`Only the system's ssh can log in with a certificate, such as ${path}-cert.pub.`]
      : [];
    try {
      return { identities: [await this.#load(path)], remarks };
    } catch (error) {
      return { identities: [], remarks: [...remarks, `The key ${path} could not be used: ${messageOf(error)}`] };
    }
  }

  async #load(path: string): Promise<Identity> {
    if (!existsSync(path)) throw new Error('it does not exist.');
    const file = readUserFile(path);
    const publicHalf = publicHalfOf(file) ?? (existsSync(`${path}.pub`) ? readUserFile(`${path}.pub`) : undefined);
    if (isHardwareKey(path)) throw new Error("only the system's ssh can log in with a hardware key.");
    const plain = parsed(file);
    if (plain instanceof Error && !/no passphrase given/.test(plain.message)) throw new Error(`${plain.message}.`);

    let unlocked: Promise<ParsedKey> | undefined;
    const privateKey = (): Promise<ParsedKey> =>
      (unlocked ??= plain instanceof Error ? this.#unlock(path, file) : Promise.resolve(plain));
    const inTheClear = plain instanceof Error && publicHalf ? parsed(publicHalf) : plain;
    return {
      label: path,
      publicKey: inTheClear instanceof Error ? await privateKey() : inTheClear,
      async sign(data, { hash }) {
        const key = await privateKey();
        if (!key.isPrivateKey()) throw new Error('it is a public key, and no key agent holds its private half.');
        const signature: Buffer | Error = key.sign(data, hash);
        if (signature instanceof Error) throw signature;
        return signature;
      },
    };
  }

  async #unlock(path: string, file: Buffer): Promise<ParsedKey> {
    for (let wrongCount = 0; ; wrongCount++) {
      const passphrase = await this.passphrases.next(path, wrongCount);
      const key = parsed(file, passphrase);
      if (key instanceof Error) continue;
      this.passphrases.prove(path, passphrase);
      return key;
    }
  }
}

function fromAgent(path: string): Promise<Found> {
  const agent = ssh2.createAgent(path);
  const identityOf = (publicKey: ParsedKey): Identity => ({
    label: `${publicKey.comment || publicKey.type} in the key agent`,
    publicKey,
    sign: (data, options) =>
      new Promise((resolve, reject) => {
        agent.sign(publicKey, data, options, (error, signature) => (signature ? resolve(signature) : reject(error)));
      }),
  });
  return new Promise((resolve) => {
    const giveUp = (why: string): void =>
      resolve({ identities: [], remarks: [`The key agent at ${path} could not be used: ${why}.`] });
    const timer = setTimeout(() => giveUp('it did not answer'), AGENT_LIST_TIMEOUT_MS);
    agent.getIdentities((error, keys) => {
      clearTimeout(timer);
      if (error) giveUp(error.message);
      // The library's own agents give parsed keys, whatever its types allow.
      else resolve({ identities: (keys as ParsedKey[]).map(identityOf), remarks: [] });
    });
  });
}
