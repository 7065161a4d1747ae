// Holds a command against the program's own definitions, without doing what it says.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { withRoleCommand } from '../../../src-main/shells/cli/options/role-options.ts';
import { defineProgram } from '../../../src-main/shells/cli/program.ts';
import { messageOf } from '../../../src-shared/model/problem.ts';
import { projectRoot } from '../../support/cli.ts';
import { commandsOf, invocationIn, type Page, tabledFlagsOf, wordsOf } from './pages.ts';

const { scripts } = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8'));
const testFiles = execFileSync('find', ['test', '-name', '*.test.ts'], { cwd: projectRoot, encoding: 'utf8' });

export const withAllBelow = (command: Command): Command[] => [command, ...command.commands.flatMap(withAllBelow)];
const flagsOf = (commands: Command[]) => commands.flatMap(({ options }) => options.map(({ long }) => long));

/** The command that the words name, after those above it. */
export function commandsFor(args: string[], command = defineProgram()): Command[] {
  const next = command.commands.find((one) => one.name() === args[0]);
  return [command, ...(next ? commandsFor(args.slice(1), next) : [])];
}

async function parsingFault(args: string[]): Promise<string | undefined> {
  if (args.length === 0) return undefined;
  const program = defineProgram();
  for (const command of withAllBelow(program).slice(1)) command.action(() => {});
  for (const command of withAllBelow(program)) command.configureOutput({ writeOut() {}, writeErr() {} });
  return program.parseAsync(withRoleCommand(args), { from: 'user' }).then(
    () => undefined,
    (error) => (error.exitCode === 0 ? undefined : messageOf(error)),
  );
}

/** A sentence may leave out arguments, or put words in capitals in their place. What it does name must exist. */
function namingFault(args: string[]): string | undefined {
  const commands = commandsFor(args);
  const next = args[commands.length - 1] ?? '';
  if (commands.at(-1).commands.length > 0 && /^[a-z]/.test(next)) return `unknown command '${next}'`;
  const known = ['--help', ...flagsOf(commands)];
  const unknown = args.flatMap((word) => /^\[?(--[\w-]+)/.exec(word)?.[1] ?? []).find((one) => !known.includes(one));
  return unknown && `unknown option '${unknown}'`;
}

function npmFault([program, verb, ...rest]: string[]): string | undefined {
  if (program !== 'npm') return undefined;
  if (verb === 'run' && !scripts[rest[0]]) return `package.json has no script ${rest[0]}`;
  const unmatched = verb === 'test' && rest.find((word) => word.startsWith('test/') && !testFiles.includes(word));
  return unmatched ? `no test matches ${unmatched}` : undefined;
}

export async function wrongCommands(page: Page): Promise<string[]> {
  const faults = [];
  for (const { place, text, kind } of commandsOf(page)) {
    const args = invocationIn(text)?.args;
    const words = wordsOf(text);
    const fault = !args
      ? npmFault(words.slice(Math.max(0, words.indexOf('npm'))))
      : kind === 'inline'
        ? namingFault(args)
        : await parsingFault(args);
    if (fault) faults.push(`${place}: ${text}: ${fault}`);
  }
  const known = flagsOf(withAllBelow(defineProgram()));
  const unknown = tabledFlagsOf(page).filter(({ flag }) => !known.includes(flag));
  return [...faults, ...unknown.map(({ place, flag }) => `${place}: no command takes ${flag}`)];
}
