// Loaded ahead of the program. It stops the leader at a chosen moment, until the test has done its harm.
// A step is a change to the file system or an entry in the journal, so the briefest phases have moments too.
const fs = require('node:fs');

const { by, at, goFile } = JSON.parse(process.env.PAUSE);
delete process.env.NODE_OPTIONS;
let phase = 'start-up';
let steps = 0;

function pause() {
  fs.writeSync(2, `\n[paused in ${phase}]\n`);
  const deadlineMs = Date.now() + 60_000;
  while (!fs.existsSync(goFile) && Date.now() < deadlineMs)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
}

function step() {
  if (steps++ === at && by === 'step') pause();
}

for (const name of ['mkdir', 'open', 'writeFile', 'appendFile', 'copyFile', 'rename', 'rm']) {
  const original = fs.promises[name];
  fs.promises[name] = (...args) => {
    step();
    return original(...args);
  };
}

const { stringify } = JSON;
JSON.stringify = (value, ...rest) => {
  if (value?.elapsedMs !== undefined && value.kind === 'phase') {
    phase = value.phase === 'collect' && value.state !== 'started' ? 'saving' : value.phase;
    step();
    if (by === 'phase' && phase === at) pause();
  }
  return stringify(value, ...rest);
};

if (by === 'time') setTimeout(pause, at).unref();
process.on('exit', () => fs.writeSync(2, `\n[took ${steps} steps in ${Math.round(performance.now())} ms]\n`));
