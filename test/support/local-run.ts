// Runs a config through the built program with --local, and reads what it saved.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, vi } from 'vitest';
import type { FaultPlan } from '../../agent/faults.ts';
import { scratchFolder, startCli } from './cli.ts';
import { runArguments, savedRun } from './experiments.mjs';
import { fakeMlx5Environment } from './fake-mlx5.mjs';
import { standInGpus } from './gpus/stand-in-gpus.mjs';
import { nullVerbsLibrary } from './null-verbs.ts';

export interface LocalOptions {
  /** By follower id. */
  faults?: Record<number, FaultPlan>;
  /** On the library that completes at once, in place of `tcp`. */
  onNull?: boolean;
  /** On the real mlx5 provider, over a made-up adapter. */
  onMlx5?: boolean | { nsPerOperation: number };
  /** On the stand-in GPUs and their adapter, with these STAND_IN_ variables. */
  onGpus?: Record<string, string>;
  args?: string[];
  under?: string[];
}

export async function startLocal(
  config: object,
  { faults, onNull, onMlx5, onGpus, args = [], under }: LocalOptions = {},
) {
  const folder = scratchFolder();
  const env = {
    ...(faults && { VERBSLAB_FAULTS: JSON.stringify(faults) }),
    ...(onNull && { VERBSLAB_LIBIBVERBS: await nullVerbsLibrary() }),
    ...(onGpus && { ...(await standInGpus(folder)), ...onGpus }),
    ...(onMlx5 && { ...(await fakeMlx5Environment()), FAKE_MLX5_IN_POLL: '1' }),
    ...(typeof onMlx5 === 'object' && { FAKE_MLX5_NS_PER_OPERATION: String(onMlx5.nsPerOperation) }),
  };
  const device = onNull ? ['--device', 'null0'] : onMlx5 ? ['--device', 'mlx5_0'] : onGpus ? ['--device', 'gdr0'] : [];
  const started = startCli([...runArguments(folder, config), '--local', '--seed', '7', ...device, ...args], {
    env,
    under,
  });
  const file = (...names: string[]) => readFileSync(join(folder, 'run', ...names), 'utf8');
  return {
    child: started.child,
    /** Resolves once a second of traffic is on disk. */
    measuring: () =>
      vi.waitFor(() => expect(file('series.ndjson')).toContain('tallies'), { timeout: 30_000, interval: 50 }),
    pidOf: (followerId: number) => Number(/process (\d+)/.exec(file('logs', `local-${followerId}.log`))?.[1]),
    finished: started.finished.then((ending) => {
      const saved = savedRun(folder);
      const warnings = (saved.record?.warnings ?? []).map(({ message }) => message).join('\n');
      const csv = (name: string) => parse(file(name), { columns: true, cast: true }) as Record<string, number>[];
      return { ...ending, ...saved, warnings, csv };
    }),
  };
}

export async function runLocal(config: object, options?: LocalOptions) {
  return (await startLocal(config, options)).finished;
}

export type LocalRun = Awaited<ReturnType<typeof runLocal>>;

export async function passingRun(config: object, options?: LocalOptions) {
  const run = await runLocal(config, options);
  expect(run.status, run.stderr).toBe(0);
  return run;
}

/** The fault injector's `faults: KIND name=value ...` lines. */
export function logged(run: LocalRun, kind: string): Record<string, number>[] {
  return [...run.logs.matchAll(new RegExp(`^faults: ${kind} (.*)$`, 'gm'))].map(([, fields]) =>
    Object.fromEntries([...fields.matchAll(/(\w+)=(\d+)/g)].map(([, name, value]) => [name, Number(value)])),
  );
}

export function metric(result: { metrics?: { description: string; doubleValue?: number }[] }, description: string) {
  return result.metrics?.find((entry) => entry.description === description)?.doubleValue;
}

export function isAlive(pid: number): boolean {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
