// The flags of `bw` and `lat`, in one table, and how a problem with a field is told against its flag.

import { type Command, InvalidArgumentError, Option } from 'commander';
import { readBytes, readGbps, readNumber, readRunTimeNs } from '../../../../src-shared/common/quantities.ts';
import { formatCount } from '../../../../src-shared/common/units.ts';
import type { BufferSettings } from '../../../../src-shared/model/buffer-settings.ts';
import type { FieldIssue } from '../../../../src-shared/model/experiment/diagnostic.ts';
import { inputError, type Problem } from '../../../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../../../src-shared/model/problem-codes.ts';
import { readNamedGpus } from '../../../../src-shared/rdma/topology/named-gpus.ts';
import { railsByName, shapesByName } from '../../../../src-shared/rdma/traffic/shapes.ts';
import { Opcode, Transport } from '../../../../src-shared/wire/generated/messages.ts';
import { memoryKindsByName, registrationsByName } from '../../../experiment/memory.ts';
import type { PerftestName, PerftestSettings } from '../../../experiment/perftest.ts';
import { connectionsByName, LARGEST_INT32, operationsByName } from '../../../experiment/perftest.ts';
import { readSizeList } from '../../../experiment/size-list.ts';
import { oneOf } from '../../../experiment/syntax/wording.ts';
import { experimentTime } from './run-options.ts';
import { flagValue } from './target-options.ts';

interface Flag<Value> {
  /** As commander takes them. The long name is perftest's, where it has one. */
  names: string;
  help: string;
  /** Absent for a switch. */
  read?: (text: string, earlier?: Value) => Value;
  /** The experiment's fields that it sets. */
  fields: string[];
  /** Problems that hosts find with those fields. */
  codes?: ProblemCode[];
  conflicts?: (keyof PerftestSettings | 'time')[];
  /** `lat` keeps one message in flight on one QP, so it takes such a flag only with the value 1. */
  isForBw?: boolean;
}

export function whole(least: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= LARGEST_INT32) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${formatCount(LARGEST_INT32)}.`);
  };
}

function nameIn<Name extends string>(table: Record<Name, unknown>): (text: string) => Name {
  const names = Object.keys(table) as Name[];
  return (text) => {
    const name = names.find((one) => one.toLowerCase() === text.toLowerCase().replace('_', '-'));
    if (name) return name;
    throw new InvalidArgumentError(`Give ${oneOf(names)}.`);
  };
}

function amount<Value>(read: (text: string) => Value | undefined, advice: string): (text: string) => Value {
  return (text) => {
    const value = read(text);
    if (value === undefined) throw new InvalidArgumentError(advice);
    return value;
  };
}

function addFlow(text: string, earlier: PerftestSettings['flows'] = []): NonNullable<PerftestSettings['flows']> {
  const [, from, to, label] = /^([^,\s]+),([^,\s]+)(?:,([1-9]\d{0,8}))?$/.exec(text) ?? [];
  if (from && to && from !== to) return [...earlier, { from, to, label: label ? Number(label) : undefined }];
  throw new InvalidArgumentError(
    'Give two hosts or adapters and perhaps a flow label, such as gpu01/mlx5_0,gpu07/mlx5_0,4711.',
  );
}

const listed = (table: object): string => oneOf(Object.keys(table));

const flags: { [Name in keyof PerftestSettings]-?: Flag<NonNullable<PerftestSettings[Name]>> } = {
  op: {
    names: '--op <operation>',
    help: `${listed(operationsByName)} (default: write; on UD or with --srq send; in lat on a GPU write-imm)`,
    read: nameIn(operationsByName),
    fields: ['op_code'],
  },
  connection: {
    names: '-c, --connection <type>',
    help: `${listed(connectionsByName)} (default: RC)`,
    read: nameIn(connectionsByName),
    fields: ['connection_type'],
  },
  sizes: {
    names: '-s, --size <sizes>',
    help: 'a size such as 64K, a range that doubles such as 1K..8M, or a list (default: 64K in bw, 2 in lat, 8 for atomics)',
    read: flagValue(readSizeList),
    fields: ['size_distribution_params_in_bytes'],
  },
  allSizes: { names: '-a, --all', help: 'every size from 2 to 8M, doubling', fields: [], conflicts: ['sizes'] },
  iterations: {
    names: '-n, --iters <number>',
    help: 'measure this many operations on each QP, in place of a time',
    read: whole(1),
    fields: ['iterations'],
  },
  durationNs: {
    names: '-D, --duration <time>',
    help: 'run each size for this long, with both margins',
    read: experimentTime,
    fields: ['experiment_time'],
    conflicts: ['time', 'iterations'],
  },
  marginNs: {
    names: '-f, --margin <time>',
    help: 'unmeasured traffic before and after (default: 20ms, a quarter of -D, or none with -n)',
    read: amount(readRunTimeNs, 'Give a time such as 0, 500ms or 2s.'),
    fields: ['buffer_time'],
  },
  qps: {
    names: '-q, --qp <number>',
    help: 'QPs for each flow (default: one for each thread)',
    read: whole(1),
    fields: ['qps_per_flow'],
    isForBw: true,
  },
  txDepth: {
    names: '-t, --tx-depth <number>',
    help: 'operations in flight on each QP (default: 128)',
    read: whole(1),
    fields: ['outstanding_per_qp', 'override_queue_depth'],
    codes: ['queue-too-deep'],
    isForBw: true,
  },
  postList: {
    names: '-l, --post_list <number>',
    help: 'WRs in each post (default: chosen, and printed)',
    read: whole(1),
    fields: ['batch_size'],
    isForBw: true,
  },
  cqMod: {
    names: '-Q, --cq-mod <number>',
    help: 'signal one WR in this many (default: chosen, and printed)',
    read: whole(1),
    fields: ['signal_every'],
    isForBw: true,
  },
  inlineBytes: {
    names: '-I, --inline_size <size>',
    help: 'the largest message that goes inline (default: 0 in bw; in lat 220, or for a SEND 236, on UD 188)',
    read: (text) => whole(0)(String(readBytes(text))),
    fields: ['inline_threshold'],
    codes: ['inline-too-large'],
  },
  bidirectional: {
    names: '-b, --bidirectional',
    help: 'both ends send, and the figures are the sum of both',
    fields: ['bidirectional'],
    isForBw: true,
  },
  rateGbps: {
    names: '--rate <rate>',
    help: 'post at this even pace from each sender, such as 20Gb/s',
    read: amount((text) => readGbps(text) ?? readNumber(text), 'Give a rate such as 20Gb/s or 500Mb/s.'),
    fields: ['offered_load_gbps'],
    isForBw: true,
  },
  qpTimeout: {
    names: '-u, --qp-timeout <number>',
    help: 'the acknowledgement timeout, 4.096 µs × 2ⁿ (default: 14)',
    read: whole(1),
    fields: ['timeout'],
  },
  flowLabel: {
    names: '--flow_label <number>',
    help: "the first QP's flow label, from which the others count up (default: from QP numbers)",
    read: whole(1),
    fields: ['first_flow_label'],
  },
  threads: {
    names: '--threads <number>',
    help: "spread each sender's QPs over this many threads (default: 1)",
    read: whole(1),
    fields: ['threads'],
    isForBw: true,
  },
  memory: {
    names: '--memory <kind>',
    help: `where the buffers are: ${listed(memoryKindsByName)} (default: host)`,
    read: nameIn(memoryKindsByName),
    fields: ['kind'],
  },
  targetMemory: {
    names: '--target-memory <kind>',
    help: "where the targets' buffers are (default: the same)",
    read: nameIn(memoryKindsByName),
    fields: ['target_kind'],
    codes: ['no-pure-target'],
  },
  gpu: {
    names: '--gpu <gpu>',
    help: 'its number or PCI address, or a list such as mlx5_0=1,mlx5_1=0 (default: the nearest to each adapter)',
    read: amount(
      (text) => readNamedGpus(text) && text,
      'Give a number, a PCI address, or a list that names each adapter once.',
    ),
    fields: ['gpu'],
  },
  registration: {
    names: '--registration <way>',
    help: `allow only ${listed(registrationsByName)} for GPU memory (default: the first that works)`,
    read: nameIn(registrationsByName),
    fields: ['registration'],
  },
  rdmaCm: {
    names: '-R, --rdma_cm',
    help: 'connect the QPs through RDMA CM, with -T as the type of service (default: only on iWARP)',
    fields: ['rdma_cm'],
  },
  srq: {
    names: '--srq',
    help: "the receiver's QPs take their receives from one SRQ",
    fields: ['shared_receive_queue'],
  },
  shape: {
    names: '--shape <shape>',
    help: `who sends to whom, over all the hosts: ${listed(shapesByName)} (default: pairs)`,
    read: nameIn(shapesByName),
    fields: ['shape'],
  },
  rails: {
    names: '--rails <rails>',
    help: `whether flows keep to their rail: ${listed(railsByName)} (default: same)`,
    read: nameIn(railsByName),
    fields: ['rails'],
  },
  flows: {
    names: '--flow <from,to[,label]>',
    help: 'only this flow, such as gpu01/mlx5_0,gpu07/mlx5_0, with its first flow label if given; may be repeated',
    read: addFlow,
    fields: ['follower_names'],
    conflicts: ['shape', 'rails', 'iterations'],
  },
};

/** Other spellings, mostly perftest's, which the help leaves out. */
const aliases: Record<string, string[]> = {
  '--post_list': ['--post-list'],
  '--flow_label': ['--flow-label'],
  '--inline_size': ['--inline-size'],
  '--rate': ['--rate_limit'],
  '--device': ['-d', '--ib-dev'],
  '--ib-port': ['-i'],
  '--gid-index': ['-x'],
  '--mtu': ['-m'],
  '--service-level': ['-S', '--sl'],
  '--traffic-class': ['--tclass', '-T', '--tos'],
  '--pkey-index': ['--pkey_index'],
};

/** They ask for what always holds here, and are in most perftest commands that people paste. */
const ALWAYS_SO = ['-F, --CPU-freq', '--report_gbits'];

const rows = (Object.entries(flags) as [keyof PerftestSettings, Flag<unknown>][]).map(([key, flag]) => {
  const option = new Option(flag.names);
  return { ...flag, key, attribute: option.attributeName(), shortest: option.short ?? option.long ?? '' };
});

export function addPerftestFlags(command: Command, test: PerftestName): Command {
  command.optionsGroup('The test, as in perftest:');
  for (const { names, help, read, conflicts = [], isForBw } of rows) {
    const option = new Option(names, help).hideHelp(test === 'lat' && isForBw === true);
    if (read) option.argParser(read);
    command.addOption(option.conflicts(conflicts.map((key) => rows.find((row) => row.key === key)?.attribute ?? key)));
  }
  command.addOption(new Option('--use-srq', 'the same as --srq').implies({ srq: true }).hideHelp());
  for (const names of ALWAYS_SO) command.addOption(new Option(names, 'asks for what always holds here').hideHelp());
  return command.optionsGroup('Options:');
}

/** Once the command has all its flags. */
export function addPerftestAliases(command: Command): Command {
  for (const option of command.options.slice()) {
    for (const name of aliases[option.long ?? ''] ?? []) {
      const alias = new Option(`${name} <value>`, `the same as ${option.long}`).hideHelp();
      alias.parseArg = option.parseArg;
      alias.attributeName = () => option.attributeName();
      command.addOption(alias);
    }
  }
  return command;
}

/** For a command whose followers all do alike. */
export function addMemoryFlags(command: Command): Command {
  for (const { names, help, read } of [flags.memory, flags.gpu, flags.registration])
    command.option(names, help, (text) => read?.(text));
  return command;
}

/** Undefined for host memory. */
export function buffersFrom({ memory = 'host', gpu, registration }: BufferSettings): BufferSettings | undefined {
  if (memory !== 'host') return { memory, gpu, registration };
  if (gpu !== undefined || registration) throw inputError('--gpu and --registration go with --memory cuda or rocm.');
  return undefined;
}

export function settingsFrom(options: object): PerftestSettings {
  const values = new Map(Object.entries(options));
  return Object.fromEntries(rows.map(({ key, attribute }) => [key, values.get(attribute)]));
}

/** The flags that were given, but that a latency test has no use for. */
export function flagsForBwIn(settings: PerftestSettings): string[] {
  const isUsed = (key: keyof PerftestSettings): boolean =>
    settings[key] !== undefined && (settings[key] !== 1 || key === 'rateGbps');
  return rows.flatMap(({ key, isForBw, shortest }) => (isForBw && isUsed(key) ? shortest : []));
}

const spelled = (flag: string, table: Record<string, number>, values: object): [string, string][] =>
  Object.entries(values).flatMap(([word, value]) =>
    Object.keys(table).flatMap((name): [string, string][] =>
      table[name] === value ? [[word, `${flag} ${name}`]] : [],
    ),
  );

const flagsByWord = new Map([
  ...rows.flatMap(({ fields, shortest }) => fields.map((field): [string, string] => [field, shortest])),
  ...spelled('--op', operationsByName, Opcode),
  ...spelled('-c', connectionsByName, Transport),
]);

/** What the experiment's checks found, in the words of the command line. */
export function againstFlag({ path, message }: FieldIssue): Problem {
  const flag = path.flatMap((step) => rows.find(({ fields }) => fields.includes(String(step))) ?? []).at(-1);
  // A field whose name is also a plain word stays as it is.
  const text = message.replace(/\b[a-z]+(?:_[a-z]+)+\b/gi, (word) => flagsByWord.get(word) ?? word);
  const isNamed = !flag || text.startsWith(`${flag.shortest} `);
  return { kind: 'input', code: 'bad-input', message: isNamed ? text : `${flag.shortest}: ${text}` };
}

/** For what only the hosts could find, and so has been told in the experiment's words. */
export function flagHints(problems: readonly Problem[]): string[] {
  const blamed = rows.filter(({ codes = [] }) => problems.some(({ code }) => codes.includes(code)));
  return blamed.map(({ shortest, fields }) => `In this command, ${shortest} sets ${fields[0]}.`);
}
