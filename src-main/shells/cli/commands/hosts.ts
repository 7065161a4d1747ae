import { type Command, Option } from 'commander';
import { quotedName } from '../../../../src-shared/common/many-hosts.ts';
import { counted } from '../../../../src-shared/common/units.ts';
import { formats } from '../../../../src-shared/model/formats.ts';
import {
  type HostEntry,
  hostFieldNames,
  hostFields,
  hostListFormats,
} from '../../../../src-shared/model/hosts/host-list.ts';
import { describeProblem, inputError, type Problem, problemsOf } from '../../../../src-shared/model/problem.ts';
import { withoutExcluded } from '../../../hosts/absent-hosts.ts';
import { at } from '../../../hosts/field-values.ts';
import type { ReadOptions } from '../../../hosts/lists/read-host-list.ts';
import { interruptSignal } from '../interrupt.ts';
import {
  type AbsenceOptions,
  absencesFrom,
  addAbsenceOptions,
  addPodOptions,
  addSshOptions,
  HOSTS_HELP,
  hostsFrom,
  type PodOptions,
  podsFrom,
  type SshOptions,
  sshOptionsOf,
} from '../options/target-options.ts';
import { paintFor, printable, printableJson, table } from '../views/terminal-text.ts';

interface Reading extends Pick<ReadOptions, 'format' | 'group'> {
  json?: boolean;
}

interface EditOptions {
  add?: string;
  drop?: string;
  only?: string;
  set?: string[];
  unset?: string[];
  groupsFrom?: string;
  rename?: string;
}

const store = () => import('../../../hosts/lists/store.ts');

function print(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${line}\n`).join(''));
}

function printHosts(hosts: readonly HostEntry[]): void {
  const columns = [{ title: 'Name' }, ...hostFieldNames.map((field) => hostFields[field])];
  const rows = hosts.map((host) => [host.name, ...hostFieldNames.map((field) => host[field]?.toString() ?? null)]);
  print(table(columns, rows, paintFor(process.stdout)));
}

async function expand(text: string, options: Reading): Promise<void> {
  const names = (await hostsFrom(text, options)).hosts.map(({ name }) => name);
  if (options.json) process.stdout.write(printableJson(names));
  else print(names);
}

async function show(text: string, options: Reading): Promise<void> {
  const { hosts } = await hostsFrom(text, options);
  if (options.json) process.stdout.write(printableJson({ ...formats.hostList, hosts }));
  else printHosts(hosts);
}

async function importList(name: string, text: string, options: Reading & { replace?: boolean }): Promise<void> {
  const { isSavedList, saveHostList } = await store();
  if (isSavedList(name) && !options.replace) {
    throw inputError(
      `There is already a host list ${quotedName(name)}.`,
      'Add --replace, or change it with `verbslab hosts edit`.',
    );
  }
  const { hosts, format } = await hostsFrom(text, options);
  await saveHostList({ name, hosts });
  print([`Saved ${counted(hosts.length, 'host')} as ${quotedName(name)} (read as ${format}).`]);
}

async function list({ json }: Reading): Promise<void> {
  const lists = await (await store()).savedHostLists();
  const rows = lists.map(({ name, hostCount, problem }) => [name, hostCount?.toString() ?? null, problem ?? null]);
  if (json) process.stdout.write(printableJson(lists));
  else if (lists.length === 0)
    process.stderr.write('No host list is saved yet. Save one with `verbslab hosts import NAME HOSTS`.\n');
  else
    print(
      table(
        [{ title: 'Name' }, { title: 'Hosts', align: 'right' }, { title: 'Problem' }],
        rows,
        paintFor(process.stdout),
      ),
    );
}

async function regrouped(hosts: readonly HostEntry[], source: string): Promise<HostEntry[]> {
  const { withGroupsFrom } = await import('../../../hosts/lists/host-groups.ts');
  const placed = (await hostsFrom(source)).hosts;
  const result = at(source, () => withGroupsFrom(hosts, placed));
  for (const note of result.notes) process.stderr.write(`Note: ${printable(note)}\n`);
  return result.hosts;
}

async function edit(name: string, options: EditOptions): Promise<void> {
  const { add, drop, only, set = [], unset = [], groupsFrom, rename } = options;
  if (Object.keys(options).length === 0)
    throw inputError('Say what to change.', 'Use --add, --drop, --set, --unset, --groups-from or --rename.');
  if (only !== undefined && set.length + unset.length === 0)
    throw inputError('--only chooses the hosts for --set and --unset.');
  const { isSavedList, loadHostList, removeHostList, saveHostList } = await store();
  if (rename !== undefined && isSavedList(rename))
    throw inputError(`There is already a host list ${quotedName(rename)}.`);
  const before = (await loadHostList(name)).hosts;
  const { editHosts, newHosts } = await import('../../../hosts/lists/edit-hosts.ts');
  const added = add === undefined ? [] : (await hostsFrom(add)).hosts;
  const known = new Set([...before, ...newHosts(before, added).fresh].map((host) => host.name));
  const namesIn = async (text: string): Promise<string[]> =>
    (await hostsFrom(text)).hosts.map(({ name: given, port }) =>
      known.has(`${given}:${port}`) ? `${given}:${port}` : given,
    );
  const edited = editHosts(before, {
    add: added,
    drop: drop === undefined ? [] : await namesIn(drop),
    only: only === undefined ? undefined : await namesIn(only),
    set,
    unset,
  });
  const hosts = groupsFrom === undefined ? edited : await regrouped(edited, groupsFrom);
  if (hosts.length === 0)
    throw inputError('That would leave no host.', 'Remove the list with `verbslab hosts remove`.');
  await saveHostList({ name: rename ?? name, hosts });
  if (rename !== undefined) await removeHostList(name);
  printHosts(hosts);
}

async function remove(name: string): Promise<void> {
  await (await store()).removeHostList(name);
  print([`Removed the host list ${quotedName(name)}.`]);
}

async function clean(
  text: string | undefined,
  options: SshOptions & PodOptions & AbsenceOptions & { hosts?: string },
): Promise<void> {
  if ([text, options.hosts, options.pods].filter((given) => given !== undefined).length !== 1)
    throw inputError('Name the hosts to clean, once.');
  const found = await podsFrom(options);
  const { exclude = [], skipFailedHosts } = await absencesFrom(options);
  const hosts = withoutExcluded((found ?? (await hostsFrom(text ?? options.hosts ?? ''))).hosts, exclude);
  print(exclude.map((host) => printable(`${host}: excluded`)));
  const signal = interruptSignal();
  const warn = (warning: Problem): void =>
    void process.stderr.write(`Warning: ${printable(describeProblem(warning))}\n`);
  const { cleanIdleHosts } = await import('../../../session/clean-idle-hosts.ts');
  await cleanIdleHosts(
    hosts,
    { ...sshOptionsOf(options), pods: found?.pods },
    {
      signal,
      onCleaned: (host, removed) =>
        print([printable(`${host}: ${removed ? `removed ${removed}` : 'nothing to remove'}`)]),
      onWarning: warn,
    },
  ).catch((error: unknown) => {
    if (!skipFailedHosts || signal.aborted || problemsOf(error)[0].code === 'hosts-in-use') throw error;
    for (const problem of problemsOf(error)) warn(problem);
  });
}

export function addHostsCommands(program: Command): void {
  const hosts = program.command('hosts').description('save, show and edit host lists, and clean hosts');
  const reading = (command: Command): Command =>
    command
      .argument('<hosts>', HOSTS_HELP)
      .addOption(
        new Option('--format <format>', "the file's format, if it should not be guessed").choices(hostListFormats),
      )
      .option('--group <name>', 'only this Ansible group, Slurm partition or genders attribute');
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  const named = (command: string): Command => hosts.command(command).argument('<name>', "the list's name");

  reading(hosts.command('expand'))
    .description("print the hosts' names, one a line")
    .option('--json', 'print JSON')
    .action(expand);
  reading(named('import'))
    .description('save hosts under a name')
    .option('--replace', 'replace a list of that name')
    .action(importList);
  hosts.command('list').description('show the saved lists').option('--json', 'print JSON').action(list);
  reading(hosts.command('show'))
    .description('show hosts with their settings')
    .option('--json', 'print JSON')
    .action(show);
  named('edit')
    .description('change a saved list')
    .option('--add <hosts>', 'add hosts at the end')
    .option('--drop <hosts>', 'take hosts out')
    .option(
      '--set <setting=value>',
      `one of ${hostFieldNames.map((field) => hostFields[field].key).join(', ')} (may be repeated)`,
      collect,
    )
    .option('--unset <setting>', 'clear a setting (may be repeated)', collect)
    .option('--only <hosts>', 'apply --set and --unset to these hosts alone')
    .option('--groups-from <file>', 'give the hosts the groups that they have in a topology.conf or another list')
    .option('--rename <name>', 'give the list another name')
    .action(edit);
  named('remove').description('delete a saved list').action(remove);
  addSshOptions(
    addPodOptions(
      addAbsenceOptions(
        hosts
          .command('clean')
          .argument('[hosts]', HOSTS_HELP)
          .option('--hosts <hosts>', 'the same, as in other commands'),
      ),
    ),
  )
    .description('remove what VerbsLab put on the hosts, unless a run is using them')
    .action(clean);
}
