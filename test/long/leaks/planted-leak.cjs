// Loaded ahead of the leader. Each run then leaks one of everything, which shows that the check can fail.
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const { tmpdir } = require('node:os');

const { mkdir } = fs.promises;
let count = 0;
process.setMaxListeners(0);

fs.promises.mkdir = (path, ...rest) => {
  if (String(path).endsWith('logs')) {
    const ballast = Buffer.alloc(4 * 2 ** 20, 1);
    process.on('leaked', () => ballast);
    setInterval(() => {}, 3_600_000).unref();
    fs.openSync(`${tmpdir()}/leaked-${count++}`, 'w');
    // It ends with its input, and so with the leader.
    spawn('cat', { stdio: ['pipe', 'ignore', 'ignore'] }).unref();
  }
  return mkdir(path, ...rest);
};
