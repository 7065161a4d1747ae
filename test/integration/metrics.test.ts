// --metrics. The real Prometheus reads it in test/long/prometheus.test.ts.
import { once } from 'node:events';
import { get } from 'node:http';
import { expect, test } from 'vitest';
import { defineProgram } from '../../src-main/shells/cli/program.ts';
import { cli, startCli } from '../support/cli.ts';

const POLL = { timeout: 60_000, interval: 200 };

test('every command that conducts a study takes --metrics', () => {
  const has = (command, flag: string) => command.options.some(({ long }) => long === flag);
  const studies = defineProgram().commands.filter((command) => has(command, '--time') && has(command, '--hosts'));
  expect(studies.length).toBeGreaterThan(6);
  expect(studies.filter((command) => !has(command, '--metrics')).map((command) => command.name())).toEqual([]);
});

test('a study is served on loopback while it runs, and a scraper does not keep it from ending', async () => {
  const { output, child, finished } = startCli('bw --local --rate 8Mb/s --time 5m --metrics 0'.split(' '));
  await expect.poll(() => output.stderr, POLL).toMatch(/Metrics are at http:\/\/127\.0\.0\.1:\d+\/metrics\n/);
  const address = new URL(/Metrics are at (\S+)/.exec(output.stderr)[1]);

  const [taken, misspelt] = await Promise.all([address.port, 'localhost'].map((at) => cli(['serve', '--metrics', at])));
  expect(taken).toMatchObject({ status: 2, stderr: expect.stringContaining(`Port ${address.port} is in use`) });
  expect(misspelt).toMatchObject({ status: 2, stderr: expect.stringContaining('Give a port') });
  const [foreign] = await once(get(address, { headers: { host: 'elsewhere.example' } }), 'response');
  expect(foreign.resume().statusCode).toBe(403);
  expect((await fetch(new URL('/', address))).status).toBe(404);

  await expect
    .poll(async () => (await fetch(address)).text(), POLL)
    .toMatch(
      /^verbslab_live_throughput_bytes_per_second\{record="[^"]+",kind="run",pattern="all"\} [1-9][^]*# EOF\n$/m,
    );
  child.kill('SIGINT');
  expect((await finished).stdout).toContain('Interrupted');
});
