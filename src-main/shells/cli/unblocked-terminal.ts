// Node writes to a terminal synchronously, so Ctrl-S, or a stalled login, would stop the leader.
import { writeFile } from 'node:fs';
import type { Writable } from 'node:stream';
import { promisify } from 'node:util';

let written = Promise.resolve();
let unwritten = 0;

export const isTerminalBehind = (): boolean => unwritten > 0;

function writerTo(fd: number): Writable['_write'] {
  return (text: string | Buffer, _encoding, done) => {
    unwritten++;
    // One queue keeps the two streams in order. A terminal that has gone is no error.
    written = written
      .then(() => promisify(writeFile)(fd, text))
      .catch(() => {})
      .then(() => {
        unwritten--;
      });
    done();
  };
}

/** Has another thread do the writing, until the function that this returns is called. That waits for what is queued. */
export function unblockTerminal(): () => Promise<void> {
  // Windows' console takes text, and not bytes.
  const streams = process.platform === 'win32' ? [] : [process.stdout, process.stderr].filter(({ isTTY }) => isTTY);
  for (const stream of streams) Object.assign(stream, { _write: writerTo(stream.fd), _writev: null });
  return async () => {
    while (isTerminalBehind()) await written;
    for (const stream of streams) for (const name of ['_write', '_writev']) Reflect.deleteProperty(stream, name);
  };
}
