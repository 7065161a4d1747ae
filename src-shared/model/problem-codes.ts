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

const timingCodeList = [
  'late-start',
  'empty-window',
  'short-window',
  'iterations-cut-short',
  'load-not-kept-up',
  'posted-late',
  'bytes-touched',
] as const;

/** Warnings about how a pattern was timed. They are for a config's author, and say nothing about the fabric. */
export const timingCodes: ReadonlySet<ProblemCode> = new Set(timingCodeList);

type AgentCode =
  | (typeof timingCodeList)[number]
  // Talking to the leader and the peers.
  | 'agent-busy'
  | 'unknown-command'
  | 'run-ended'
  | 'leader-lost'
  | 'leader-silent'
  | 'leader-unreachable'
  | 'not-in-quorum'
  | 'seconds-lost'
  | 'call-cut-off'
  | 'call-unanswered'
  | 'call-refused'
  | 'cannot-listen'
  | 'no-temporary-folder'
  // What the plan asks, and an end cannot do.
  | 'plan-unrunnable'
  | 'no-incast-barrier'
  | 'peer-cannot-validate'
  | 'peer-cannot-write-ping-pong'
  | 'peer-without-lid'
  | 'peer-attributes-missing'
  | 'link-layers-differ'
  | 'message-too-large'
  | 'datagram-above-mtu'
  | 'queue-too-deep'
  | 'inline-too-large'
  | 'traffic-class-ignored'
  // Setting up.
  | 'verbs-library-stuck'
  | 'device-not-opened'
  | 'gid-vanished'
  | 'not-enough-memory'
  | 'buffer-not-allocated'
  | 'registration-failed'
  | 'memlock-limit'
  | 'device-objects-refused'
  | 'qp-not-connected'
  | 'engine-not-created'
  | 'core-wrapped'
  | 'cores-shared'
  | 'pinning-failed'
  | 'faults-injected'
  // Paths and traffic.
  | 'path-dead'
  | 'path-mtu'
  | 'fabric-clock-broken'
  | 'post-failed'
  | 'poll-failed'
  | 'completion-failed'
  | 'traffic-stalled'
  | 'drain-overdue'
  | 'burst-backlog'
  | 'data-corrupted'
  | 'wrong-immediate-data'
  | 'link-went-down'
  | 'device-event'
  | 'target-never-ready'
  | 'too-few-completions';

type LeaderCode =
  | 'no-quorum'
  | 'follower-overdue'
  | 'follower-silent'
  | 'follower-frozen'
  | 'follower-cut-off'
  | 'follower-left'
  | 'abort-unanswered'
  | 'results-before-start'
  | 'probe-values-unreadable'
  | 'no-datagram-arrived'
  | 'incast-skew';

type AgentSessionCode = 'agent-start-timeout' | 'agent-command-timeout' | 'agent-dismissed';

type ResultCode = 'nothing-measured';

type StudyCode = 'command-failed';

export type ProblemCode =
  | GeneralCode
  | StorageCode
  | DiagnosisCode
  | HostCode
  | ChoiceCode
  | AgentCode
  | LeaderCode
  | AgentSessionCode
  | ResultCode
  | StudyCode;
