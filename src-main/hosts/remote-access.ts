// How a target's remote hosts are reached: over SSH, or through their pods.
import type { HostEntry } from '../../src-shared/model/hosts/host-list.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { PodSelection, SshSettings } from '../../src-shared/model/target.ts';
import type { WantedHost } from './launcher.ts';
import { PodConnector } from './pods/pod-connector.ts';
import type { HostConnector } from './remote/connected-host.ts';
import { Connector } from './ssh/connector.ts';
import type { Prompter } from './ssh/prompter.ts';
import { Router } from './ssh/route.ts';

export interface AccessOptions {
  ssh: SshSettings;
  /** The hosts are then these pods' nodes, and `ssh` is not used. */
  pods?: PodSelection;
  prompter: Prompter;
  graceMs?: number;
}

export interface RemoteAccess {
  /** Rejects for a host that has no route. */
  locate(host: HostEntry, signal?: AbortSignal): Promise<WantedHost>;
  /** One for each launch. A later one has the passwords that an earlier one was given. */
  newConnector(onWarning: (warning: Problem) => void): HostConnector;
}

export function remoteAccess({ ssh, pods, prompter, graceMs }: AccessOptions): RemoteAccess {
  if (pods) {
    return {
      locate: async ({ name }) => ({ name, ssh: { hostname: name, port: 22, direct: false } }),
      newConnector: () => new PodConnector(pods, graceMs),
    };
  }
  const router = new Router(ssh);
  const provenPasswords = new Map<string, string>();
  return {
    async locate(host, signal) {
      const { hostname, port, via, proxyCommand } = await router.routeTo(host, signal);
      return { name: host.name, ssh: { hostname, port, direct: !via && !proxyCommand } };
    },
    newConnector: (onWarning) => new Connector(router, prompter, onWarning, provenPasswords),
  };
}
