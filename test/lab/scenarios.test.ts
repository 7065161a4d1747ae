import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, test } from 'vitest';
import { buildScenarios } from '../native/programs.mjs';
import { expectAsListed, scenarioNames } from '../native/scenarios.ts';
import { labGuest, lacksLab, quote, sharedFolder } from './lab.ts';

const program = lacksLab() ? undefined : await buildScenarios();

describe.skipIf(!program)("Soft-RoCE, on the tcp device's table of scenarios", () => {
  if (!program) return test.skip('every scenario');
  let output: { stdout: string; stderr: string };

  beforeAll(async () => {
    // A guest that is already running would not see a file built since it booted.
    const copy = join(sharedFolder(), 'scenarios');
    copyFileSync(program, copy);
    output = await (await labGuest()).run(`${quote(copy)} run verbs rxe0`, { deadlineMs: 200_000 });
  });

  test.for(scenarioNames(program, 'verbs'))('%s', (name) => expectAsListed(name, output));
});
