import type { Command } from 'commander';

export function addRoleCommands(_program: Command): void {}

export function withRoleCommand(args: string[]): string[] {
  return args;
}
