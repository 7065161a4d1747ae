import { expect, it } from 'vitest';
import { buildEngineExercise, sanitizers } from '../../native/programs.mjs';
import { runProgram } from '../../native/sanitizers.ts';

it.each(sanitizers)(
  "the engine's loops count exactly, and are clean under -fsanitize=%s",
  { timeout: 300_000 },
  async (sanitizer) => {
    const { stdout } = await runProgram(await buildEngineExercise(sanitizer), []);
    expect(
      stdout
        .trim()
        .split('\n')
        .map((line) => line.split(': ')[1]),
    ).toEqual(Array(8).fill('window 300, unchecked 0'));
  },
);
