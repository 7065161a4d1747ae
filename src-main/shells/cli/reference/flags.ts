// The reference of commands and flags, from the definitions that parse them.
import type { Command, Option } from 'commander';
import { group } from 'd3-array';
import { code, markdownTable } from './markdown.ts';

/** A flag that this many commands take in the same sense is described once. */
const SHARED_FROM = 4;

const withAllBelow = (command: Command): Command[] => [command, ...command.commands.flatMap(withAllBelow)];
const pathOf = (command: Command): string => `${command.parent ? `${pathOf(command.parent)} ` : ''}${command.name()}`;
const senseOf = ({ flags, description }: Option): string => `${flags} ${description}`;

export function flagsReference(program: Command): string[] {
  const help = program.createHelp();
  const commands = withAllBelow(program);
  const takers = group(
    commands.flatMap(({ options }) => options),
    senseOf,
  );
  const isShared = (option: Option): boolean => (takers.get(senseOf(option))?.length ?? 0) >= SHARED_FROM;
  const rowOf = (option: Option): string[] => [code(option.flags), help.optionDescription(option)];

  const sectionOf = (command: Command): string[] => {
    const shared = command.options.filter(isShared).map(({ long = '' }) => code(long));
    const operands = command.registeredArguments.map((one) => [code(one.name()), help.argumentDescription(one)]);
    const own = command.options.filter((option) => !isShared(option)).map(rowOf);
    return [
      `### ${code(`${pathOf(command)} ${command.usage()}`.trim())}`,
      command.description(),
      ...markdownTable(['Argument or flag', 'Meaning'], [...operands, ...own]),
      ...(shared.length > 0 ? [`Shared flags: ${shared.join(', ')}.`] : []),
    ];
  };
  const sharedRows = [...takers.values()].flatMap(([first]) => (first && isShared(first) ? [rowOf(first)] : []));
  return [
    '## Commands and flags',
    ...commands.flatMap(sectionOf),
    '### Shared flags',
    ...markdownTable(['Flag', 'Meaning'], sharedRows),
  ];
}
