import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { startServer } from '../support/browser.ts';
import { cli, scratchFolder } from '../support/cli.ts';

async function serve() {
  const server = await startServer();
  const { origin, port, searchParams } = new URL(server.address);
  const token = searchParams.get('token');
  const statusOf = async (path: string, headers = {}) => {
    const [response] = await once(get({ host: '127.0.0.1', port, path, headers }), 'response');
    return response.resume().statusCode;
  };
  const connect = async (path = `/${token}/socket`, options = {}) => {
    const socket = new WebSocket(`ws://127.0.0.1:${port}${path}`, options);
    onTestFinished(() => socket.terminate());
    await once(socket, 'open');
    return socket;
  };
  return { ...server, origin, port, token, statusOf, connect };
}

describe('serve', () => {
  test('needs its token, a loopback Host and its own Origin, for pages and sockets alike', async () => {
    const { address, token, statusOf, connect } = await serve();
    const page = await fetch(address);
    expect(page.headers.get('content-security-policy')).toMatch(/script-src 'self';.*frame-ancestors 'none'/);
    const script = /src="\/\w+(\/assets\/[^"]+)"/.exec(await page.text())?.[1];
    expect(await statusOf(`/${token}${script}`)).toBe(200);
    for (const path of ['/', '/?token=wrong', `/?token=${'0'.repeat(48)}`, script, '/download', '//']) {
      expect(await statusOf(path), path).toBe(401);
    }
    expect(await statusOf(`/${token}/assets/../../verbslab.cjs`)).toBe(404);
    expect(await statusOf(`/?token=${token}`, { host: 'localhost:9999' })).toBe(200);
    expect(await statusOf(`/?token=${token}`, { host: 'localhost.example.invalid' })).toBe(403);
    expect(await statusOf(`/?token=${token}`, { origin: 'http://127.0.0.1:1' })).toBe(403);
    await expect(connect('/wrong/socket')).rejects.toThrow('401');
    await expect(connect(undefined, { origin: 'http://example.invalid' })).rejects.toThrow('403');
  });

  test('drops a socket that talks nonsense, and hands out a download once', async () => {
    const { origin, connect } = await serve();
    const rude = await connect();
    rude.send('{');
    expect((await once(rude, 'close'))[0]).toBe(1008);
    const socket = await connect();
    const args = { fileName: "l'été\r\n.csv", content: 'a,b\n', encoding: 'utf8' };
    socket.send(JSON.stringify({ id: 1, type: 'download', name: 'app.file', args }));
    const url = origin + JSON.parse((await once(socket, 'message'))[0]).envelope.value;
    const response = await fetch(url);
    expect(response.headers.get('content-disposition')).toBe("attachment; filename*=UTF-8''l%27%C3%A9t%C3%A9__.csv");
    expect(await response.text()).toBe('a,b\n');
    expect((await fetch(url)).status).toBe(404);
  });

  test('explains a port that is taken or is no port, and stops cleanly on a signal', async () => {
    const { port, stop, connect } = await serve();
    expect(await cli(['serve', '--port', port])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('is in use'),
    });
    expect(await cli(['serve', '--port', '70000'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('0 to 65535'),
    });
    await connect();
    expect((await stop()).status).toBe(0);
  });
});

describe.skipIf(process.platform !== 'linux')('with no command', () => {
  /** Settings under which the program takes this script for Electron. */
  function runtime(script?: string) {
    const folder = scratchFolder();
    if (script) writeFileSync(join(folder, 'electron'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return { DISPLAY: ':99', ELECTRON_OVERRIDE_DIST_PATH: folder };
  }

  test.each([
    ['there is no display', () => ({ DISPLAY: '', WAYLAND_DISPLAY: '' }), /^There is no display/],
    ['the runtime is missing', () => runtime(), /^Electron's runtime is not installed/],
    [
      'the sandbox is denied',
      () => runtime('echo "FATAL: The SUID sandbox helper binary was found" >&2; exit 133'),
      /AppArmor/,
    ],
  ])('says why in one line, and serves, when %s', async (_when, env, why) => {
    const { address, output } = await startServer({ args: [], env: env() });
    expect((await fetch(address)).status).toBe(200);
    expect(output.stderr.split('\n')[0]).toMatch(why);
  });

  test('starts Electron on the project, never as plain Node, and ends with it', async () => {
    const env = {
      ...runtime('ls "$1" | grep package.json; echo "[$ELECTRON_RUN_AS_NODE]"'),
      ELECTRON_RUN_AS_NODE: '1',
    };
    expect(await cli([], { env })).toEqual({ status: 0, stdout: 'package.json\n[]\n', stderr: '' });
  });

  test('a mistyped command is a usage error', async () => {
    expect(await cli(['serv'])).toMatchObject({ status: 2, stderr: expect.stringContaining('Did you mean serve?') });
  });
});
