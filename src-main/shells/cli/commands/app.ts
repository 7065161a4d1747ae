import { once } from 'node:events';
import { type Command, InvalidArgumentError } from 'commander';
import { ProblemError } from '../../../../src-shared/model/problem.ts';
import { App } from '../../../app/app.ts';
import { runWindow } from '../../electron/launch.ts';
import { serveApp } from '../../web/server.ts';
import { interruptSignal } from '../interrupt.ts';

function portNumber(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}

async function serve(port: number, interrupted: AbortSignal): Promise<void> {
  const app = new App();
  const server = await serveApp(app, port);
  process.stdout.write(`${server.address}\n`);
  process.stderr.write('Open that address in a browser. Ctrl-C stops VerbsLab.\n');
  if (!interrupted.aborted) await once(interrupted, 'abort');
  await app.quit();
  server.close();
}

async function open(): Promise<void> {
  const interrupted = interruptSignal();
  const ending = await runWindow(interrupted);
  if ('whyNot' in ending) {
    process.stderr.write(`${ending.whyNot}, so the app is served to a browser instead.\n`);
    await serve(0, interrupted);
  } else if (ending.failure) {
    throw new ProblemError({ kind: 'internal', code: 'unexpected-error', message: ending.failure });
  }
}

export function addAppCommands(program: Command): void {
  // With an action of its own, the program would take a mistyped command for an argument, and suggest nothing.
  if (process.argv.length === 2) program.action(open);
  program
    .command('serve')
    .description('serve the app to a browser on this computer, and print its address')
    .option('--port <number>', 'the loopback port to listen on (default: a free one)', portNumber)
    .action(({ port = 0 }: { port?: number }) => serve(port, interruptSignal()));
}
