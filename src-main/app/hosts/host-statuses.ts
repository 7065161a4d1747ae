// A host's state in a few words, on its way and once it is judged. Pure.
import type { HostStatus } from '../../../src-shared/api/hosts.ts';
import { isOnHost } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatBytes } from '../../../src-shared/common/units.ts';
import type { Diagnosis } from '../../../src-shared/model/hosts/diagnosis.ts';
import { deviceLabel } from '../../../src-shared/presentation/run-labels.ts';
import { digestOf } from '../../hosts/diagnosis/digest.ts';
import type { HostProgress } from '../../hosts/launcher.ts';

const steps: Record<HostProgress['step'], Pick<HostStatus, 'state' | 'label'>> = {
  waiting: { state: 'waiting', label: 'Waiting' },
  connecting: { state: 'working', label: 'Connecting' },
  uploading: { state: 'working', label: 'Uploading' },
  building: { state: 'working', label: 'Building' },
  starting: { state: 'working', label: 'Starting' },
  ready: { state: 'reached', label: 'Inspecting' },
  failed: { state: 'bad', label: 'Failed' },
  stopped: { state: 'waiting', label: 'Stopped' },
};

export function statusOnTheWay({ host, step, detail, sentBytes, totalBytes }: HostProgress): HostStatus {
  const sent = totalBytes === undefined ? undefined : `${formatBytes(sentBytes ?? 0)} of ${formatBytes(totalBytes)}`;
  return { host, ...steps[step], detail: sent ?? detail };
}

/** What bears on one host. */
export function narrowedTo(diagnosis: Diagnosis, host: string): Diagnosis {
  const hosts = diagnosis.hosts.filter((one) => one.host === host);
  const isBlocked = hosts[0]?.followers.some(({ choice }) => !choice) ?? false;
  return {
    ...diagnosis,
    hosts,
    differences: diagnosis.differences.filter(({ groups }) =>
      groups.some((group) => group.odd && group.hosts.includes(host)),
    ),
    problems: diagnosis.problems.filter(
      (problem) => isOnHost(problem, host) || (isBlocked && problem.host === undefined),
    ),
    warnings: diagnosis.warnings.filter((warning) => isOnHost(warning, host)),
  };
}

export function statusOnceJudged(diagnosis: Diagnosis, host: string): HostStatus {
  const own = narrowedTo(diagnosis, host);
  const [problem] = own.problems;
  const [inspected] = own.hosts;
  if (!inspected) return { host, state: 'bad', label: 'Failed', detail: problem?.message };
  if (problem) return { host, state: 'bad', label: 'Cannot run', detail: problem.message };
  const { warnings } = digestOf(own);
  if (warnings[0])
    return { host, state: 'warning', label: counted(warnings.length, 'warning'), detail: warnings[0].message };
  const devices = new Set(inspected.followers.flatMap(({ choice }) => (choice ? deviceLabel(choice.device) : [])));
  return { host, state: 'good', label: 'Ready', detail: [...devices].join(', ') };
}
