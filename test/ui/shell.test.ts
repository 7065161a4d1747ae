import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openApp, openPage, startServer } from '../support/browser.ts';
import { lacks } from '../support/tools.ts';

/** Forwards another port to the server's, as `ssh -L` does. */
async function tunnelTo(address: string) {
  const url = new URL(address);
  const serverPort = Number(url.port);
  const sockets: Socket[] = [];
  const tunnel = { address: '', up: true, cut: () => sockets.forEach((socket) => socket.destroy()) };
  const listener = createServer((near) => {
    if (!tunnel.up) return void near.destroy();
    const far = connect(serverPort, '127.0.0.1');
    for (const socket of [near, far]) sockets.push(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
  }).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => void listener.close());
  url.port = String((listener.address() as AddressInfo).port);
  tunnel.address = url.href;
  return tunnel;
}

describe.skipIf(lacks('chromium'))('the app in a browser', () => {
  test('is navigated from the keyboard, and keeps its place over a reload and Back', async () => {
    const { page } = await openApp();
    await page.getByRole('link', { name: 'Home', exact: true }).focus();
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await expect.poll(() => page.title()).toBe('Hosts · VerbsLab');
    await page.reload();
    await page.locator('nav a[aria-current]', { hasText: 'Hosts' }).waitFor();
    await page.goBack();
    await page.locator('nav a[aria-current]', { hasText: 'Home' }).waitFor();
  });

  test('follows the system theme until one is chosen, and remembers the choice over a restart', async () => {
    const { page, server } = await openApp('home', { expectedErrors: /WebSocket/ });
    await page.emulateMedia({ colorScheme: 'dark' });
    await page.locator('html[data-theme=dark]').waitFor();
    await page.getByRole('button', { name: 'Switch to light' }).click();
    await page.locator('html[data-theme=light]').waitFor();
    await page.getByRole('button', { name: 'Switch to dark' }).click();
    await page.reload();
    await page.getByRole('button', { name: 'Theme: dark' }).waitFor();
    await server.stop();
    const again = await openApp('home', { env: { VERBSLAB_HOME: server.home } });
    await again.page.locator('html[data-theme=dark]').waitFor();
  });

  test('says so when its tunnel drops, and carries on when it is back', async () => {
    const tunnel = await tunnelTo((await startServer()).address);
    const page = await openPage(tunnel.address, { expectedErrors: /WebSocket/ });
    await page.getByRole('heading', { level: 1 }).waitFor();
    tunnel.up = false;
    tunnel.cut();
    await page.getByText('Disconnected.').waitFor();
    tunnel.up = true;
    await page.getByText('Disconnected.').waitFor({ state: 'detached' });
    await page.getByRole('button', { name: 'Switch to light' }).click();
    await page.reload();
    await page.getByRole('button', { name: 'Theme: light' }).waitFor();
  });
});
