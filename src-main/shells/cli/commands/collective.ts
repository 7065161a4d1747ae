// `collective`: a training job's communication on all the hosts given, with no file.

import { Argument, type Command, InvalidArgumentError } from 'commander';
import { readBytes } from '../../../../src-shared/common/quantities.ts';
import type { BufferSettings } from '../../../../src-shared/model/buffer-settings.ts';
import type { FieldIssue } from '../../../../src-shared/model/experiment/diagnostic.ts';
import type { Problem } from '../../../../src-shared/model/problem.ts';
import { type CollectiveName, collectiveNames } from '../../../../src-shared/rdma/traffic/collectives.ts';
import { planCollective } from '../../../experiment/collective-test.ts';
import { limits } from '../../../experiment/limits.ts';
import { readSizeList } from '../../../experiment/size-list.ts';
import { onRailsByDefault } from '../../../session/default-rails.ts';
import { sizesStudy } from '../../../studies/sizes/sizes-study.ts';
import { conclude, conductInTerminal } from '../conclude.ts';
import { addMemoryFlags, buffersFrom, whole } from '../options/perftest-flags.ts';
import { flagValue } from '../options/target-options.ts';
import { addShortTestOptions, requestFor, type ShortTestOptions } from './short-test.ts';

interface Options extends ShortTestOptions, BufferSettings {
  size?: number[];
  iters?: number;
  qp?: number;
  txDepth?: number;
  chunk?: number;
  validate?: boolean;
}

const flagsByField: Record<string, string> = {
  size_bytes: '-s',
  iterations: '-n',
  qps_per_flow: '-q',
  outstanding_per_qp: '-t',
  chunk_bytes: '--chunk',
};

function againstFlag({ message }: FieldIssue): Problem {
  return { kind: 'input', code: 'bad-input', message: message.replace(/\w+/g, (word) => flagsByField[word] ?? word) };
}

function chunkSize(text: string): number {
  const bytes = readBytes(text);
  if (bytes && bytes <= limits.messageBytes) return bytes;
  throw new InvalidArgumentError('Give a size from 1 to 1G, such as 128K.');
}

async function measure(operation: CollectiveName, options: Options): Promise<void> {
  const { size, iters, qp, txDepth, chunk, validate, time } = options;
  const plan = planCollective({
    operation,
    sizes: size,
    iterations: iters,
    qps: qp,
    txDepth,
    chunkBytes: chunk,
    validate,
    timeNs: time,
    ...buffersFrom(options),
  });
  const request = await requestFor(plan, options, againstFlag);
  if (!request) return;
  const study = sizesStudy({ ...request, place: onRailsByDefault(request.place) });
  process.exitCode = await conclude(await conductInTerminal(study, options), options);
}

export function addCollectiveCommand(program: Command): void {
  const command = program
    .command('collective')
    .summary('run an all-reduce or another collective on every rail, and name any straggler')
    .description(
      'Run a collective over RDMA, with no MPI or NCCL, and name any straggler. It moves the data and does no arithmetic. --device is "rails" unless given.',
    )
    .addArgument(new Argument('<operation>', 'which collective').choices(collectiveNames))
    .optionsGroup('The collective:')
    .option(
      '-s, --size <sizes>',
      'the whole array, as in nccl-tests: 64M, a range that doubles such as 1M..8G, or a list (default: 32M)',
      flagValue((text) => readSizeList(text, limits.collectiveBytes)),
    )
    .option('-n, --iters <number>', 'measure this many collectives, in place of a time', whole(1))
    .option('-q, --qp <number>', 'QPs between two ranks (default: 1)', whole(1))
    .option('-t, --tx-depth <number>', 'chunks in flight on each QP (default: 16)', whole(1))
    .option('--chunk <size>', 'the largest WRITE that a step is cut into (default: 128K)', chunkSize)
    .option('--validate', 'compare every chunk, byte by byte, at the rank that receives it')
    .optionsGroup('Options:');
  addShortTestOptions(addMemoryFlags(command)).action(measure);
}
