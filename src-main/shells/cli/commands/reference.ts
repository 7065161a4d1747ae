import { Argument, type Command } from 'commander';
import { VERSION } from '../../../../src-shared/model/version.ts';
import { flagsReference } from '../reference/flags.ts';

const files = {
  config: { title: 'Configs', top: 'Experiment' },
  spec: { title: 'Acceptance specs', top: 'SpecFile' },
  campaign: { title: 'Campaign files', top: 'Campaign' },
  probes: { title: 'Probe files', top: 'ProbeFile' },
  sweep: { title: "VerbsMarks' sweep files", top: 'ExperimentConfig' },
} as const;

async function printReference(program: Command, topic: string | undefined): Promise<void> {
  // No other command needs the schema's comments.
  const { fieldsReference } = await import('../reference/fields.ts');
  const isWanted = (name: string): boolean => topic === undefined || topic === name;
  const blocks = [
    `# VerbsLab ${VERSION} reference`,
    ...(isWanted('flags') ? flagsReference(program) : []),
    ...Object.entries(files).flatMap(([name, { title, top }]) =>
      isWanted(name) ? fieldsReference(title, top, name === 'probes' ? [] : ['Experiment', 'ProbeDefinition']) : [],
    ),
  ];
  process.stdout.write(`${blocks.join('\n\n')}\n`);
}

export function addReferenceCommand(program: Command): void {
  program
    .command('reference')
    .description('print every command and flag, and every field of every kind of file, as Markdown')
    .addArgument(new Argument('[topic]', 'only this part').choices(['flags', ...Object.keys(files)]))
    .action((topic?: string) => printReference(program, topic));
}
