// The byte stream that an SSH connection runs over: a socket, a jump host's channel, or a ProxyCommand.
import { spawn } from 'node:child_process';
import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import type { Client, ClientChannel } from 'ssh2';
import { sshError } from './failures.ts';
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

function throughCommand(route: Route, command: string): Duplex {
  const child = spawn(process.platform === 'win32' ? command : `exec ${command}`, { shell: true, windowsHide: true });
  const stream = new Duplex({
    read: () => void child.stdout.resume(),
    write: (chunk: Buffer, _encoding, done) => void child.stdin.write(chunk, () => done()),
    final: (done) => void child.stdin.end(done),
    destroy(error, done) {
      // On Windows only the shell is killed, and the command leaves because its input ends.
      child.stdin.destroy();
      child.kill();
      done(error);
    },
  });
  let complaint = '';
  child.stdin.on('error', () => {});
  child.stdout.on('data', (chunk: Buffer) => stream.push(chunk) || child.stdout.pause());
  child.stderr.setEncoding('utf8').on('data', (text: string) => (complaint = (complaint + text).slice(-500)));
  child.on('error', (error) => stream.destroy(error));
  child.on('close', () =>
    stream.destroy(sshError(route, 'proxy-command-ended', `its ProxyCommand ended. ${complaint}`.trim())),
  );
  return stream;
}

export async function openTransport(route: Route, jump: JumpHost | undefined): Promise<Duplex> {
  if (jump) return throughJumpHost(route, jump);
  if (route.proxyCommand) return throughCommand(route, route.proxyCommand);
  // Without noDelay each small message would wait up to 40 ms for the last one's acknowledgement.
  return connect({ host: route.hostname, port: route.port, noDelay: true });
}
