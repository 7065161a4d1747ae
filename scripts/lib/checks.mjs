import { join } from 'node:path';
import { findProgram, root, say, statusOf } from './shell.mjs';
import { filesUnder } from './stamps.mjs';

// Through Node, because on Windows node_modules/.bin holds only .cmd files, which need a shell.
const tool = (path, ...args) => [process.execPath, [join(root, 'node_modules', path), ...args]];

/** Runs the formatters, the linter and the type checker. Returns the names of those that failed. */
export async function staticChecks({ write = false } = {}) {
  const cppFiles = filesUnder('native', 'test').filter((file) => /\.(cc?|h)$/.test(file));
  const checks = [
    ['biome', ...tool('@biomejs/biome/bin/biome', 'check', ...(write ? ['--write'] : []))],
    ['oxlint', ...tool('oxlint/bin/oxlint', '--type-aware', '--deny-warnings')],
    ['tsc', ...tool('typescript/bin/tsc', '-p', '.')],
  ];
  if (findProgram('clang-format')) {
    checks.push(['clang-format', 'clang-format', [...(write ? ['-i'] : ['--dry-run', '--Werror']), ...cppFiles]]);
  } else {
    say('Skipped the C++ format check. To get it, run: sudo apt-get install clang-format');
  }
  const failed = [];
  for (const [name, command, args] of checks) if ((await statusOf(command, args)) !== 0) failed.push(name);
  return failed;
}
