// The experiments of the `collective` command, one for each size.
import { NS_PER_MS, NS_PER_SECOND, nsToDuration } from '../../src-shared/common/duration.ts';
import { counted, formatBytes } from '../../src-shared/common/units.ts';
import type { FieldIssue } from '../../src-shared/model/experiment/diagnostic.ts';
import { collectiveLabel } from '../../src-shared/presentation/collective-facts.ts';
import {
  type CollectiveName,
  collectivesByName,
  DEFAULT_CHUNK_BYTES,
  DEFAULT_COLLECTIVE_BYTES,
} from '../../src-shared/rdma/traffic/collectives.ts';
import { create } from '../../src-shared/wire/codec.ts';
import type { Experiment } from '../../src-shared/wire/generated/messages.ts';
import { checkConfig } from './check-config.ts';
import { withDefaults } from './defaults.ts';
import { LONGEST_DURATION_NS } from './limits.ts';
import { type MemorySettings, memoryFrom, namesGpuMemory } from './memory.ts';

const WARM_UP_NS = 10 * NS_PER_MS;

export interface CollectiveRequest extends Omit<MemorySettings, 'targetMemory'> {
  operation: CollectiveName;
  sizes?: readonly number[];
  iterations?: number;
  qps?: number;
  txDepth?: number;
  chunkBytes?: number;
  validate?: boolean;
  timeNs?: number;
}

export interface CollectiveTest {
  test: 'collective';
  name: string;
  description: string;
  /** Each config has only what differs from the defaults, so that it reads well as a file. */
  sizes: { sizeBytes: number; config: Experiment; issues: FieldIssue[] }[];
}

/** With a count the time is only a deadline: a minute more than 100 Mb/s and 10 ms an iteration would take. */
function timeAt(sizeBytes: number, { iterations, timeNs }: CollectiveRequest): number {
  if (timeNs !== undefined || iterations === undefined) return timeNs ?? NS_PER_SECOND;
  const eachNs = 10 * NS_PER_MS + 2 * sizeBytes * 80;
  return Math.min(LONGEST_DURATION_NS, (60 + Math.floor((iterations * eachNs) / NS_PER_SECOND)) * NS_PER_SECOND);
}

export function planCollective(request: CollectiveRequest): CollectiveTest {
  const { operation, sizes = [DEFAULT_COLLECTIVE_BYTES], iterations, qps, txDepth, chunkBytes, validate } = request;
  const description = [
    `${collectiveLabel(operation)} in chunks of up to ${formatBytes(chunkBytes ?? DEFAULT_CHUNK_BYTES)}`,
    `${counted(qps ?? 1, 'QP')} between two ranks`,
    ...(namesGpuMemory(request) ? [`${request.memory} memory`] : []),
    ...(validate ? ['validated'] : []),
  ].join(', ');
  const configAt = (sizeBytes: number): Experiment =>
    create('Experiment', {
      description,
      memory: memoryFrom(request),
      trafficPatterns: [
        {
          collectiveTraffic: {
            operation: collectivesByName[operation],
            sizeBytes,
            chunkBytes,
            qpsPerFlow: qps,
            iterations,
          },
          outstandingPerQp: txDepth,
          validateOpBuffers: validate,
          trafficCharacteristics: {
            experimentTime: nsToDuration(timeAt(sizeBytes, request)),
            bufferTime: nsToDuration(WARM_UP_NS),
          },
        },
      ],
    });
  return {
    test: 'collective',
    name: `collective ${operation}`,
    description,
    sizes: sizes.map((sizeBytes) => {
      const config = configAt(sizeBytes);
      return { sizeBytes, config, issues: checkConfig(withDefaults(config)) };
    }),
  };
}
