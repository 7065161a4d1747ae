// Starts an agent on each host, asks for its inventory, and judges them all. No traffic is sent.

import { groupBy } from '../../src-shared/common/collections.ts';
import type { Diagnosis } from '../../src-shared/model/hosts/diagnosis.ts';
import { type FabricSettings, TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { ProblemError, problemsOf } from '../../src-shared/model/problem.ts';
import type { InspectedHost } from '../hosts/diagnosis/diagnose.ts';
import { diagnose } from '../hosts/diagnosis/diagnose.ts';
import type { HostProgress, Launcher, Member } from '../hosts/launcher.ts';
import { inventoryOf } from '../hosts/launching.ts';
import { Cluster } from '../leader/cluster.ts';
import type { RunEvent } from '../leader/run-events.ts';

export interface ExamineOptions {
  signal: AbortSignal;
  /** Judges the RDMA adapters even if the launcher seats its followers on tcp, as the local one does by default. */
  preferRdma?: boolean;
  onProgress?(progress: HostProgress): void;
}

function withoutTcp(settings: FabricSettings): FabricSettings {
  return settings.device === TCP_DEVICE ? { ...settings, device: undefined, address: undefined } : settings;
}

async function inspect(
  seats: readonly Member[],
  options: ExamineOptions,
  failures: Problem[],
): Promise<InspectedHost[]> {
  const inspected = [...groupBy(seats, ({ host }) => host)].map(async ([host, own]): Promise<InspectedHost[]> => {
    try {
      const inventory = await inventoryOf(own[0].agent);
      const followers = own.map(({ alias, settings }) => ({
        alias,
        settings: options.preferRdma ? withoutTcp(settings) : settings,
      }));
      return [{ host, inventory, followers }];
    } catch (error) {
      failures.push(...problemsOf(error).map((problem) => ({ ...problem, host })));
      return [];
    }
  });
  return (await Promise.all(inspected)).flat();
}

/** A host that cannot be reached is one of the diagnosis's problems. Rejects on bad input, or when interrupted. */
export async function examineHosts(launcher: Launcher, options: ExamineOptions): Promise<Diagnosis> {
  const { signal } = options;
  const failures: Problem[] = [];
  const warnings: Problem[] = [];
  const onHostFailed = (problems: readonly Problem[]): void => void failures.push(...problems);
  const tolerant: Launcher = {
    description: launcher.description,
    launch: (context) => launcher.launch({ ...context, onHostFailed }),
    close: () => launcher.close(),
  };
  const onEvent = (event: RunEvent): void => {
    if (event.type === 'host') options.onProgress?.(event.progress);
    if (event.type === 'warning') warnings.push(event.warning);
  };
  const cluster = await Cluster.open(tolerant, { groupSize: undefined, signal, onEvent });
  const interrupted = new Promise<undefined>((resolve) => signal.addEventListener('abort', () => resolve(undefined)));
  const inspected = await Promise.race([inspect(cluster.members, options, failures), interrupted]);
  await cluster.close();
  if (!inspected || signal.aborted) throw new ProblemError({ kind: 'interrupted', message: 'Interrupted.' });
  const diagnosis = diagnose(inspected);
  return {
    ...diagnosis,
    problems: [...failures, ...diagnosis.problems],
    warnings: [...warnings, ...diagnosis.warnings],
  };
}
