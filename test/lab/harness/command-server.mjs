// Runs inside a guest: takes commands from the machine over a virtual serial port, a JSON object a line.
import { spawn } from 'node:child_process';
import { createReadStream, createWriteStream, openSync, readdirSync } from 'node:fs';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';

const fd = openSync(`/dev/${readdirSync('/sys/class/virtio-ports')[0]}`, 'r+');
const output = createWriteStream('', { fd });
const send = (message) => output.write(`${JSON.stringify(message)}\n`);
const running = new Map();

function start({ id, command, options }) {
  const child = spawn('/bin/bash', ['-c', command], { ...options, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  running.set(id, child);
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => send({ id, stream, text }));
  }
  child.on('error', (error) =>
    send({ id, stream: 'stderr', text: `Could not start in ${options.cwd}: ${error.code}\n` }),
  );
  child.on('close', (status, signal) => {
    running.delete(id);
    send({ id, status: status ?? 128 + constants.signals[signal] });
  });
}

function kill({ id }) {
  if (running.has(id)) spawn('/bin/bash', ['-c', `kill -KILL -- -${running.get(id).pid}`], { stdio: 'ignore' });
}

createInterface({ input: createReadStream('', { fd }) }).on('line', (line) => {
  const message = JSON.parse(line);
  if (message.kill) kill(message);
  else start(message);
});
