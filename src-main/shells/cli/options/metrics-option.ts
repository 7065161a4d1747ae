// --metrics, on every command that can conduct a study.
import { type Command, InvalidArgumentError } from 'commander';
import { inputError } from '../../../../src-shared/model/problem.ts';
import { type MetricsPlace, serveMetrics } from '../../web/metrics-server.ts';
import { say } from '../views/terminal-text.ts';

const COMMANDS = [
  'bw',
  'lat',
  'collective',
  'run',
  'sweep',
  'search',
  'fabric',
  'accept',
  'rerun',
  'resume',
  'leader',
  'serve',
];

function metricsPlace(text: string): MetricsPlace {
  const [, plain, bracketed, port] = /^(?:(?:([\w.-]+)|\[([\da-f:.]+)\]):)?(\d+)$/i.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError(
      'Give a port such as 9464, or an address and a port such as 0.0.0.0:9464 or [::]:9464.',
    );
  return { host: plain ?? bracketed, port: Number(port) };
}

function addTo(command: Command): void {
  command
    .option(
      '--metrics <[address:]port>',
      "serve the study's live figures for Prometheus at /metrics, on loopback unless an address is given; 0 takes a free port",
      metricsPlace,
    )
    .hook('preAction', async (_own, acting) => {
      const { metrics } = command.opts<{ metrics?: MetricsPlace }>();
      if (!metrics) return;
      if (acting !== command) throw inputError(`--metrics does not go with ${command.name()} ${acting.name()}.`);
      say(`Metrics are at ${await serveMetrics(metrics)}`);
    });
}

export function addMetricsOptions(program: Command): void {
  const named = (parent: Command | undefined, names: readonly string[]): Command[] =>
    parent?.commands.filter((command) => names.includes(command.name())) ?? [];
  for (const command of [...named(program, COMMANDS), ...named(named(program, ['queue'])[0], ['run'])]) addTo(command);
}
