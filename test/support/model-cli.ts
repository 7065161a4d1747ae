// The command line in this process, with a model cluster in place of SSH hosts. For test files that are isolated.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { exitStatusFor } from '../../src-main/shells/cli/exit-status.ts';
import { defineProgram } from '../../src-main/shells/cli/program.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import type { Target } from '../../src-shared/model/target.ts';
import { type ModelCluster, modelCluster } from '../model/cluster.ts';
import type { Description } from '../model/hardware.ts';
import { scratchFolder } from './cli.ts';
// The commands load it late, which the model's clock would not wait for.
import '../../src-main/studies/conduct.ts';

const current = vi.hoisted(() => ({}) as { model: ModelCluster; targets: Target[]; ctrlC: AbortController });

vi.mock('../../src-main/shells/cli/interrupt.ts', () => ({ interruptSignal: () => current.ctrlC.signal }));
vi.mock('../../src-main/session/launchers.ts', async (original) => ({
  ...(await original<object>()),
  async launcherOn(target: Target) {
    current.targets.push(target);
    const { model } = current;
    const names = target.remote?.hosts.map(({ name }) => name);
    return model.launcher(target.fabric, names?.every((name) => /^gpu\d+$/.test(name)) ? names : undefined);
  },
}));

/** `onProgress` gets each line of standard error as it comes, and a way to press Ctrl-C. */
type OnProgress = (text: string, ctrlC: () => void) => void;

async function verbslab(args: string[], onProgress?: OnProgress) {
  const output = { stdout: '', stderr: '' };
  const ctrlC = (current.ctrlC = new AbortController());
  const spies = (['stdout', 'stderr'] as const).map((name) =>
    vi.spyOn(process[name], 'write').mockImplementation((text, done) => {
      output[name] += String(text);
      if (name === 'stderr') onProgress?.(String(text), () => ctrlC.abort());
      if (typeof done === 'function') (done as () => void)();
      return true;
    }),
  );
  try {
    await defineProgram().parseAsync(args, { from: 'user' });
    return { status: Number(process.exitCode ?? 0), ...output };
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    return { status: exitStatusFor(error.problems), stdout: output.stdout, stderr: output.stderr + error.message };
  } finally {
    for (const spy of spies) spy.mockRestore();
    process.exitCode = undefined;
  }
}

/** `targets` are those that agents were started on. The data folder is `root`/data. */
export function modelCli(description: Partial<Description> = {}) {
  const root = scratchFolder();
  vi.stubEnv('VERBSLAB_HOME', join(root, 'data'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const [model, targets] = [modelCluster({ hosts: 4, rails: 1, ...description }), [] as Target[]];
  Object.assign(current, { model, targets });
  return {
    root,
    model,
    targets,
    watched: verbslab,
    cli: (...args: string[]) => verbslab(args),
    json: async (...args: string[]) => {
      const { stdout, stderr } = await verbslab([...args, '--json']);
      if (stdout === '') throw new Error(stderr);
      return JSON.parse(stdout);
    },
    file: (name: string, text: string) => {
      writeFileSync(join(root, name), text);
      return join(root, name);
    },
  };
}
