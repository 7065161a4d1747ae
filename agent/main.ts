// The agent's entry point:
//   --stdio           speak to the leader over standard input and output
//   --follow OPTIONS  follow a leader that was started by hand (FollowerOptions as JSON)
import { randomBytes } from 'node:crypto';
import { deferred } from '../src-shared/common/waiting.ts';
import { describeProblem, problemsOf } from '../src-shared/model/problem.ts';
import { VERSION } from '../src-shared/model/version.ts';
import type { FollowerOptions } from '../src-shared/wire/by-hand.ts';
import { AGENT_NAME_LENGTH } from '../src-shared/wire/commands.ts';
import { loadAddon } from './addon.ts';
import { keepHeapSmall } from './heap.ts';
import { log } from './log.ts';

// Each mode loads only its own modules, since loading is most of what a start costs.
async function main([mode, options]: string[]): Promise<number> {
  const addon = loadAddon();
  const ended = deferred<string>();
  let signalled = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      signalled = true;
      ended.resolve(signal);
    });
  }
  log(`VerbsLab agent ${VERSION}, process ${process.pid}, Node ${process.version}`);
  if (mode === '--follow' && options) {
    process.stdin.on('end', () => ended.resolve('the end of the program that started it')).resume();
    const { followByHand } = await import('./by-hand.ts');
    keepHeapSmall();
    const problem = await followByHand(addon, JSON.parse(options) as FollowerOptions, ended.promise);
    return !problem ? 0 : signalled ? 130 : 1;
  }
  if (mode !== '--stdio') throw new Error('The agent is started by the verbslab program.');
  const [{ serveLeader }, { thisHost }, { connectOverStdio }] = await Promise.all([
    import('./attached.ts'),
    import('./host.ts'),
    import('./protocol/stdio-link.ts'),
  ]);
  const name = randomBytes(AGENT_NAME_LENGTH / 2).toString('hex');
  const leader = await connectOverStdio(name, () => ended.resolve('its input ended'));
  keepHeapSmall();
  await serveLeader(thisHost(addon), leader, name, ended.promise);
  return signalled ? 130 : 0;
}

// With the leader gone there is nobody to tell, and leaving matters more.
process.stderr.on('error', () => {});

main(process.argv.slice(2)).then(
  (status) => process.exit(status),
  (error: unknown) => {
    const [problem] = problemsOf(error);
    process.stderr.write(`${describeProblem(problem)}\n`);
    process.exit(problem.kind === 'input' ? 2 : 1);
  },
);
