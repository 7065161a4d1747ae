// What a problem is, for programs. Codes are stored and scripted against, so they are only ever added.

type GeneralCode =
  | 'bad-input'
  | 'interrupted'
  | 'unexpected-error'
  /** Of a problem that was stored or sent without a code. */
  | 'unstated';

type StorageCode = 'disk-full' | 'cannot-write';

/** What `doctor` finds on a host. */
export type DiagnosisCode =
  | 'no-adapter'
  | 'adapter-unusable'
  | 'port-not-ready'
  | 'link-local-only'
  | 'shared-subnet'
  | 'small-mtu'
  | 'pcie-degraded'
  | 'pcie-limits-link'
  | 'far-cores'
  | 'no-congestion-control'
  | 'locked-memory'
  | 'cpu-governor';

type HostCode = 'host-unreachable';

type ChoiceCode = 'no-common-fabric';

type AgentCode = 'late-start';

type LeaderCode = 'follower-silent';

type ResultCode = 'nothing-measured';

type StudyCode = 'command-failed';

export type ProblemCode =
  GeneralCode | StorageCode | DiagnosisCode | HostCode | ChoiceCode | AgentCode | LeaderCode | ResultCode | StudyCode;
