// Runs a built program once for each list of arguments, all in this process, since starting Node is most of what a
// reading command costs. Usage: node in-turn.cjs PROGRAM JSON. Prints each one's status and output as JSON.

async function inTurn(program, commands) {
  const print = process.stdout.write.bind(process.stdout);
  const results = [];
  for (const args of commands) {
    const output = { stdout: '', stderr: '' };
    for (const name of Object.keys(output)) {
      process[name].removeAllListeners('error').write = (text, ...rest) => {
        output[name] += text;
        rest.findLast((done) => typeof done === 'function')?.();
        return true;
      };
    }
    process.argv = [process.execPath, program, ...args];
    process.exitCode = 0;
    delete require.cache[program];
    // From a timer, so that the event loop runs empty again even after a command that never waits.
    setTimeout(() => require(program));
    await new Promise((resolve) => process.once('beforeExit', resolve));
    results.push({ status: process.exitCode, ...output });
  }
  process.exitCode = 0;
  print(JSON.stringify(results));
}

void inTurn(process.argv[2], JSON.parse(process.argv[3]));
