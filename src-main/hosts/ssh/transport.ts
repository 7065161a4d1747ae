// The byte stream that an SSH connection runs over: a socket, a jump host's channel, or a ProxyCommand.
import { spawn } from 'node:child_process';
import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import type { Client, ClientChannel } from 'ssh2';
import type { Attempt } from './attempt.ts';
import { quoted, sshError } from './failures.ts';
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

function throughCommand(attempt: Attempt, command: string, env: NodeJS.ProcessEnv): Duplex {
  const isWindows = process.platform === 'win32';
  // In a session of its own, so that neither Ctrl-C nor a closing terminal reaches it before the results are in.
  const child = spawn(isWindows ? command : `exec ${command}`, {
    shell: true,
    windowsHide: true,
    detached: !isWindows,
    env: { ...process.env, ...env },
  });
  const stream = new Duplex({
    read: () => void child.stdout.resume(),
    write: (chunk: Buffer, _encoding, done) => void child.stdin.write(chunk, () => done()),
    final: (done) => void child.stdin.end(done),
    destroy(error, done) {
      // On Windows only the shell is killed, and the command leaves because its input ends.
      child.stdin.destroy();
      const isSigningIn = !attempt.signal.aborted && child.exitCode === null && child.signalCode === null;
      if (isSigningIn && child.pid && !isWindows) process.kill(-child.pid);
      else child.kill();
      done(error);
    },
  });
  const { via } = attempt.route;
  const ending = via ? `the way through the ${via.label} closed.` : 'its ProxyCommand ended.';
  let complaint = '';
  child.stdin.on('error', () => {});
  child.stdout.on('data', (chunk: Buffer) => stream.push(chunk) || child.stdout.pause());
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint = (complaint + text).slice(-1000);
    attempt.hear(text);
  });
  child.on('error', (error) => stream.destroy(error));
  child.on('close', () =>
    stream.destroy(sshError(attempt.route, 'proxy-command-ended', `${ending} ${quoted(complaint)}`.trim())),
  );
  return stream;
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
