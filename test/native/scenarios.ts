// The program that holds the tables of scenarios (see scenarios/main.cc).
import { execFileSync } from 'node:child_process';
import { expect } from 'vitest';

export function scenarioNames(program: string, suite: 'verbs' | 'tcp'): string[] {
  return execFileSync('setarch', ['-R', program, 'list', suite], { encoding: 'utf8' }).trimEnd().split('\n');
}

/** Checks, in the program's output, that the scenario ran and went as its row says. */
export function expectAsListed(name: string, { stdout, stderr }: { stdout: string; stderr: string }): void {
  const line = stdout.split('\n').find((text) => text.startsWith(`${name}\t`));
  const [, expected, observed] = line?.split('\t') ?? [];
  expect(expected, `The scenario did not finish. ${stderr}`).toBeDefined();
  expect(observed, stderr).toBe(expected);
}
