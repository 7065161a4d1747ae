// Which hosts need the system's `ssh`, told from their settings and the user's keys before any login is tried.
import { existsSync } from 'node:fs';
import { entryOf } from '../../../src-shared/common/collections.ts';
import { type Problem, ProblemError } from '../../../src-shared/model/problem.ts';
import type { SshClient } from '../../../src-shared/model/target.ts';
import type { HostKeys } from './host-keys.ts';
import { isHardwareKey } from './identities.ts';
import type { Route } from './route.ts';
import { firstValue } from './ssh-config.ts';
import { hasSsh, outputOf } from './ssh-program.ts';

/** Options that bear on whether or how safely a host is reached, and that the built-in client cannot follow. */
const SYSTEM_OPTIONS = [
  'certificatefile',
  'pkcs11provider',
  'knownhostscommand',
  'revokedhostkeys',
  'verifyhostkeydns',
  'hostbasedauthentication',
  'gssapikeyexchange',
  'proxyusefdpass',
  'bindaddress',
  'bindinterface',
];

function isSet({ settings }: Route, keyword: string): boolean {
  return !/^(no|none|false)$/i.test(firstValue(settings, keyword) ?? 'no');
}

/** A token serves one login at a time. */
export function usesToken(route: Route): boolean {
  return isSet(route, 'pkcs11provider') || route.identityFiles.some(isHardwareKey);
}

export class ClientChoice {
  readonly #answers = new Map<string, Promise<boolean>>();

  constructor(
    private readonly client: SshClient,
    private readonly hostKeys: HostKeys,
  ) {}

  async needsSystem(route: Route): Promise<boolean> {
    if (this.client === 'builtin') return false;
    if (await hasSsh()) return this.client === 'system' || this.#hasNeed(route);
    if (this.client === 'auto') return false;
    throw new ProblemError({
      kind: 'ssh',
      code: 'no-system-ssh',
      host: 'this computer',
      message: 'has no ssh on its PATH.',
      remedy: "Install OpenSSH's client, or leave out --ssh-client system.",
    });
  }

  /** After the built-in client's failure: whether ssh has a way in that could not be known before. */
  async mayDoBetter(route: Route, { code, values }: Problem): Promise<boolean> {
    if (this.client !== 'auto' || !(await hasSsh())) return false;
    if (code !== 'login-refused') return code === 'no-common-algorithm';
    // Signing in to a proxy may have brought a certificate.
    this.#answers.clear();
    return (isSet(route, 'gssapiauthentication') && /gssapi/.test(values?.methods ?? '')) || this.#hasNeed(route);
  }

  /** Whether the user has a ControlMaster that is logged in to this host. */
  async hasMaster(route: Route): Promise<boolean> {
    const path = firstValue(route.settings, 'controlpath');
    if (this.client === 'builtin' || path === undefined || !existsSync(path)) return false;
    return this.#once(`master ${path}`, async () => !!(await outputOf('ssh', ['-O', 'check', ...route.destination])));
  }

  async #hasNeed(route: Route): Promise<boolean> {
    return (
      SYSTEM_OPTIONS.some((keyword) => isSet(route, keyword)) ||
      route.identityFiles.some((path) => existsSync(`${path}-cert.pub`) || isHardwareKey(path)) ||
      this.hostKeys.hasAuthority(route) ||
      (await this.hasMaster(route)) ||
      (await this.#agentNeedsIt(route.keyAgent)) ||
      // Debian and Red Hat turn the option on for everyone, so only a ticket shows that Kerberos is in use.
      (isSet(route, 'gssapiauthentication') && this.#once('ticket', async () => !!(await outputOf('klist', ['-s']))))
    );
  }

  /** The library leaves certificates and hardware keys out of its list. */
  async #agentNeedsIt(socket: string | undefined): Promise<boolean> {
    if (socket === undefined) return false;
    return this.#once(`agent ${socket}`, async () => {
      const listed = await outputOf('ssh-add', ['-L'], { env: { SSH_AUTH_SOCK: socket } });
      return /^(sk-|\S+-cert-v01@)/m.test(listed?.stdout ?? '');
    });
  }

  #once(question: string, ask: () => Promise<boolean>): Promise<boolean> {
    return entryOf(this.#answers, question, ask);
  }
}
