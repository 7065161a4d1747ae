import { networkInterfaces } from 'node:os';
import { describe, test } from 'vitest';
import { buildScenarios, sanitizers } from '../native/programs.mjs';
import { runProgram } from '../native/sanitizers.ts';
import { expectAsListed, scenarioNames } from '../native/scenarios.ts';

const hasIpv6 = Object.values(networkInterfaces()).some((list) => list?.some(({ address }) => address === '::1'));

for (const sanitizer of process.platform === 'linux' ? sanitizers : []) {
  const program = await buildScenarios(sanitizer);

  // Several scenarios only wait for a deadline, so they run side by side.
  describe.concurrent(`the tcp device, under -fsanitize=${sanitizer}`, () => {
    for (const suite of ['tcp', 'verbs'] as const) {
      test.for(scenarioNames(program, suite))('%s', async (name, { skip }) => {
        skip(name.startsWith('IPv6') && !hasIpv6, 'this machine has no IPv6 loopback address');
        expectAsListed(name, await runProgram(program, ['run', suite, '127.0.0.1', name]));
      });
    }
  });
}
