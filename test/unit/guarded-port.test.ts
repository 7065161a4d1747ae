import { randomBytes } from 'node:crypto';
import { connect as connectPlainly, type Socket } from 'node:net';
import { connect } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { GuardedPort } from '../../src-main/hosts/slurm/guarded-port.ts';
import { LINK_TLS } from '../../src-shared/wire/slurm-link.ts';

const host = '127.0.0.1';

async function open(limits = { handshakeMs: 20_000, mostWaiting: 2 }) {
  const guarded = new GuardedPort(limits);
  onTestFinished(() => guarded.close());
  const port = await guarded.listen(0, host);
  const quiet = <One extends Socket>(socket: One) => socket.on('error', () => {}).resume();
  const dial = (identity: string, psk = guarded.token) =>
    quiet(
      connect({
        ...LINK_TLS,
        host,
        port,
        pskCallback: () => ({ identity, psk }),
        checkServerIdentity: () => undefined,
      }),
    );
  return { guarded, port, dial, loiter: () => quiet(connectPlainly(port, host)) };
}

const closing = (socket: Socket) => new Promise((resolve) => socket.on('close', resolve));
const firstWords = (socket: Socket) => new Promise((resolve) => socket.once('data', (data) => resolve(String(data))));

test('only the token and an expected name get in, and only once', async () => {
  const { guarded, dial, loiter } = await open();
  const arrival = guarded.expect('node a');
  await closing(dial('node a', randomBytes(32)).end('wrong token'));
  await closing(dial('node b'));
  await closing(loiter().end('GET / HTTP/1.0\r\n\r\n'));
  dial('node a').write('right');
  expect(await firstWords(await arrival)).toBe('right');
  await closing(dial('node a'));
});

test('a stranger is dropped at the deadline, and one who is in stays', async () => {
  const { guarded, dial, loiter } = await open({ handshakeMs: 1500, mostWaiting: 2 });
  const arrival = guarded.expect('node a');
  const member = dial('node a');
  const inside = await arrival;
  await closing(loiter());
  member.write('still here');
  expect(await firstWords(inside)).toBe('still here');
});

test('a crowd of strangers is bounded, and keeps no node out', async () => {
  const { guarded, dial, loiter } = await open();
  const arrival = guarded.expect('node a');
  const crowd = Array.from({ length: 20 }, loiter);
  await expect.poll(() => crowd.filter(({ closed }) => !closed).length, { timeout: 10_000 }).toBe(3);
  dial('node a').write('in');
  expect(await firstWords(await arrival)).toBe('in');
});

test('a port that is taken is an error without a stack trace', async () => {
  const { port } = await open();
  await expect(new GuardedPort().listen(port, host)).rejects.toMatchObject({ problems: [{ kind: 'resources' }] });
});
