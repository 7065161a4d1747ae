// SSH hosts for tests: `const lab = sshLab(); await lab.addHosts(['a', 'b']); cli([..., ...lab.target('a,b')], { env: lab.env })`.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import { SshLab, whyNoSshd } from './sshd-server.mjs';
import { lacks, skipBecause } from './tools.ts';

export { freePort, makeKey, PASSWORD, processesWith, USER } from './sshd-server.mjs';

/** For `describe.skipIf`. */
export function lacksSshd(): boolean {
  return lacks('openssh-server', 'openssh-client') || skipBecause(whyNoSshd());
}

/** Its servers stop, and its files go, when the current test ends. */
export function sshLab(): SshLab {
  const lab = new SshLab();
  onTestFinished(() => lab.close());
  return lab;
}

/** Sends the client's way to a host through a relay, which counts bytes and can break. */
export async function cableTo(lab: SshLab, host: { name: string; port: number; knownAs: string }) {
  const sockets: Socket[] = [];
  const relay = createServer((near) => {
    const far = connect(host.port, '127.0.0.1');
    sockets.push(near, far);
    for (const socket of [near, far]) socket.setNoDelay().on('error', () => {});
    near.pipe(far).pipe(near);
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  const cut = () => sockets.forEach((socket) => socket.destroy());
  onTestFinished(() => {
    cut();
    relay.close();
  });
  lab.configure(`Host ${host.name}\n Port ${(relay.address() as AddressInfo).port}\n HostKeyAlias ${host.knownAs}`);
  return {
    /** Both ends see the connection close. */
    cut,
    /** Neither end hears anything more. */
    silence: () => sockets.forEach((socket) => socket.unpipe().pause()),
    /** What was held back arrives. */
    mend: () => sockets.forEach((socket, index) => socket.pipe(sockets[index ^ 1])),
    sentBytes: () => sockets.filter((_, index) => index % 2 === 0).reduce((sum, { bytesRead }) => sum + bytesRead, 0),
  };
}
