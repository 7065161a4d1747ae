// The byte stream that an SSH connection runs over: a socket, a jump host's channel, or a ProxyCommand.
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Client, ClientChannel } from 'ssh2';
import type { Attempt } from './attempt.ts';
import { sshError } from './failures.ts';
import { throughCommand } from './proxy-command.ts';
import type { Route } from './route.ts';

const PROHIBITED = 1;

interface JumpHost {
  client: Client;
  guard(channel: ClientChannel): void;
}

function throughJumpHost(route: Route, jump: JumpHost): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    jump.client.forwardOut('127.0.0.1', 0, route.hostname, route.port, (error, channel) => {
      if (!error) {
        jump.guard(channel);
        return resolve(channel);
      }
      const isProhibited = (error as Error & { reason?: number }).reason === PROHIBITED;
      const reason = error.message.replace(/^.*open failure: /, '');
      reject(
        isProhibited
          ? sshError(
              route,
              'forwarding-refused',
              `the ${route.via?.label} does not allow forwarding.`,
              'It needs "AllowTcpForwarding yes". The hosts behind it do not.',
            )
          : sshError(
              route,
              'jump-cannot-reach',
              `the ${route.via?.label} could not reach ${route.hostname} port ${route.port}: ${reason}.`,
            ),
      );
    });
  });
}

export async function openTransport(
  attempt: Attempt,
  jump: JumpHost | undefined,
  proxyEnvironment: () => NodeJS.ProcessEnv,
): Promise<Duplex> {
  const { route } = attempt;
  if (jump) return throughJumpHost(route, jump);
  if (route.proxyCommand) return throughCommand(attempt, route.proxyCommand, proxyEnvironment());
  // Without noDelay each small message would wait up to 40 ms for the last one's acknowledgement.
  return connect({ host: route.hostname, port: route.port, noDelay: true });
}
