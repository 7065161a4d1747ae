import { join } from 'node:path';
import { expect, it } from 'vitest';
import { nativeSources } from '../../../scripts/lib/native.mjs';
import { buildProgram, runProgram, sanitizers } from '../../native/sanitizers.ts';
import { projectRoot } from '../../support/cli.ts';

const sources = [...nativeSources('native/engine', 'native/tcp'), join(projectRoot, 'test/native/engine_exercise.cc')];

it.each(sanitizers)(
  "the engine's loops count exactly, and are clean under -fsanitize=%s",
  { timeout: 300_000 },
  async (sanitizer) => {
    const { stdout } = await runProgram(await buildProgram('engine', sources, sanitizer), []);
    expect(
      stdout
        .trim()
        .split('\n')
        .map((line) => line.split(': ')[1]),
    ).toEqual(Array(7).fill('window 300, unchecked 0'));
  },
);
