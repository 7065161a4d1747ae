// The one command that shows a failure again, on the same hosts and with the same settings.
import { listRanges } from '../../../src-shared/common/many-hosts.ts';
import { type AcceptanceCheck, acceptanceChecks } from '../../../src-shared/model/acceptance/checks.ts';
import type { Acceptance } from '../../../src-shared/model/acceptance/record.ts';
import type { FabricSettings } from '../../../src-shared/model/hosts/inventory.ts';
import type { Target } from '../../../src-shared/model/target.ts';
import { shellWord } from '../../hosts/remote/host-session.ts';

type Words = (string | number)[];

const fabricFlags: [keyof FabricSettings, string][] = [
  ['device', '--device'],
  ['ibPort', '--ib-port'],
  ['gidIndex', '--gid-index'],
  ['mtuBytes', '--mtu'],
  ['serviceLevel', '--service-level'],
  ['pkeyIndex', '--pkey-index'],
  ['trafficClass', '--traffic-class'],
];

const flag = (name: string, value: string | number | undefined): Words => (value === undefined ? [] : [name, value]);

function placeWords({ description, remote, slurm, followers }: Target): Words {
  if (!remote) return slurm ? ['--slurm'] : ['--local', ...flag('--followers', followers)];
  const { pods, ssh, remoteDir, nodeRuntime } = remote;
  const where = pods
    ? ['--pods', pods.selector, ...flag('--namespace', pods.namespace), ...flag('--container', pods.container)]
    : [
        ...flag('--hosts', description),
        ...flag('--ssh-config', ssh.sshConfig),
        ...(ssh.identityFiles ?? []).flatMap((path) => ['--identity', path]),
        ...flag('--known-hosts', ssh.knownHosts),
        ...flag('--ssh-client', ssh.client),
      ];
  return [...where, ...flag('--remote-dir', remoteDir), ...flag('--node-runtime', nodeRuntime)];
}

export class Commands {
  /** `hostNames` gives all of the target's hosts, as far as they are known. */
  constructor(
    private readonly target: Target,
    private readonly acceptance: Pick<Acceptance, 'specName'>,
    private readonly hostNames: () => readonly string[],
  ) {}

  /** `verbslab WORDS` on the acceptance's target, or on only some of its hosts. */
  of(words: Words, { hosts, device }: { hosts?: readonly string[]; device?: string } = {}): string {
    const { target } = this;
    const fabric = { ...target.fabric, ...(device && { device }) };
    const wanted = new Set(hosts);
    const others = hosts ? this.hostNames().filter((name) => !wanted.has(name)) : [];
    const all = [
      ...words,
      ...placeWords(target),
      ...flag('--exclude', listRanges(others, Number.POSITIVE_INFINITY).replaceAll(', ', ',') || undefined),
      ...fabricFlags.flatMap(([name, spelled]) => flag(spelled, fabric[name])),
      ...flag('--expected-rate', fabric.expectedGbps && `${fabric.expectedGbps}Gb/s`),
    ].map(String);
    return ['verbslab', ...all.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : shellWord(word)))].join(' ');
  }

  /** An acceptance of one check. */
  ofCheck(check: AcceptanceCheck, more: Words = [], hosts?: readonly string[]): string {
    const { specName } = this.acceptance;
    const others = acceptanceChecks.filter((one) => one !== check).join();
    return this.of(['accept', ...(specName === null ? [] : [specName]), '--skip', others, ...more], { hosts });
  }
}

/** Rounded, since a threshold is for people to read too. */
export function atLeast(result: string, gbps: number): Words {
  return ['--threshold', `${result}>=${Number(gbps.toPrecision(4))}Gb/s`];
}
