import { closeSync, fstatSync, openSync } from 'node:fs';
import { isatty } from 'node:tty';
import { ExitStatus } from './exit-status.ts';

// One Ctrl-C can arrive several times, from the terminal and from each wrapper that passes it on.
const ECHO_MS = 1000;

function hasControllingTerminal(): boolean {
  try {
    closeSync(openSync('/dev/tty', 'r'));
    return true;
  } catch {
    return false;
  }
}

/**
 * Node undoes nohup's ignoring of SIGHUP before any of our code runs, so this goes by what else nohup does: it takes
 * every standard stream off the terminal. A program that drives us through pipes can still stop us with SIGHUP.
 */
function outlivesTerminal(): boolean {
  return ![0, 1, 2].some((fd) => isatty(fd)) && (hasControllingTerminal() || fstatSync(2).isFile());
}

/** Aborts on Ctrl-C, Ctrl-Break, SIGTERM or SIGHUP, so that the command can clean up. A second one exits at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAtMs: number | undefined;
  const ignoresHangUp = outlivesTerminal();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'] as const) {
    process.on(name, () => {
      if (name === 'SIGHUP' && ignoresHangUp) return;
      firstAtMs ??= performance.now();
      if (performance.now() - firstAtMs > ECHO_MS) process.exit(ExitStatus.interrupted);
      controller.abort();
    });
  }
  return controller.signal;
}
