// Sets up, and runs the benchmarks that are named, or all. docs/testing.md says what a benchmark exports.
import { pathToFileURL } from 'node:url';
import { describeMachine, formatTable } from '../test/bench/lib/table.mjs';
import { build } from './lib/build.mjs';
import { main, SetupError, say } from './lib/shell.mjs';
import { filesUnder } from './lib/stamps.mjs';
import { installSystemPackages, missingPackages } from './lib/system-packages.mjs';

async function chooseBenchmarks(names) {
  const files = filesUnder('test/bench').filter((file) => file.endsWith('.bench.mjs'));
  const all = await Promise.all(files.map((file) => import(pathToFileURL(file).href)));
  const known = all.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new SetupError(`There is no benchmark "${unknown}". There are: ${known.join(', ')}.`);
  return all.filter(({ name }) => names.length === 0 || names.includes(name));
}

async function rowsOf({ packages = [], obstacle, run }) {
  await installSystemPackages(packages);
  const missing = missingPackages(packages);
  const reason = missing.length > 0 ? `it needs ${missing.join(', ')}` : obstacle?.();
  if (!reason) return run();
  if (process.env.CI === 'true') throw new SetupError(reason);
  console.log(`Skipped, because ${reason}.`);
  return [];
}

await main(async () => {
  const machine = describeMachine();
  await build();
  const benchmarks = await chooseBenchmarks(process.argv.slice(2));
  // Leaving through exit() removes the lab's folder.
  process.on('SIGINT', () => process.exit(130));
  console.log(`${machine}.\nEach figure is a median, with the lowest and highest run in brackets.`);
  const targets = [];
  let broken = 0;
  for (const benchmark of benchmarks) {
    console.log(`\n${[benchmark.name, benchmark.about].filter(Boolean).join(': ')}\n`);
    try {
      const rows = await rowsOf(benchmark);
      if (rows.length > 0) console.log(formatTable(rows));
      targets.push(...rows.filter((row) => row.target));
    } catch (error) {
      say(error instanceof SetupError ? error.message : error.stack);
      broken++;
    }
  }
  const met = targets.filter((row) => row.met).length;
  console.log(`\n${met} of ${targets.length} targets met${broken > 0 ? `; ${broken} of the benchmarks failed` : ''}.`);
  // A missed target is a finding. Only a run that broke, or a count that is wrong, is a failure.
  return broken > 0 ? 1 : 0;
});
