import { ExitStatus } from './exit-status.ts';

// One Ctrl-C can arrive several times, from the terminal and from each wrapper that passes it on.
const ECHO_MS = 1000;

/** Aborts on Ctrl-C, Ctrl-Break, SIGTERM or SIGHUP, so that the command can clean up. A second one exits at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAtMs: number | undefined;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'] as const) {
    process.on(name, () => {
      firstAtMs ??= performance.now();
      if (performance.now() - firstAtMs > ECHO_MS) process.exit(ExitStatus.interrupted);
      controller.abort();
    });
  }
  return controller.signal;
}
