// What a problem is, for programs. Codes are stored and scripted against, so they are only ever added.

type GeneralCode =
  | 'bad-input'
  | 'interrupted'
  | 'app-disconnected'
  | 'file-missing'
  | 'config-not-campaign'
  | 'file-names-no-hosts'
  | 'traffic-class-replaced'
  | 'not-in-queue'
  | 'needed-by-campaign'
  | 'not-queued'
  | 'work-folder-left'
  | 'baseline-needed'
  | 'unexpected-error'
  /** Of a problem that was stored or sent without a code. */
  | 'unstated';

type StorageCode =
  'disk-full' | 'cannot-write' | 'cannot-read' | 'damaged-file' | 'needs-linux' | 'file-too-large' | 'newer-format';

/** What `doctor` finds on a host. */
export type DiagnosisCode =
  | 'no-adapter'
  | 'adapter-unusable'
  | 'port-not-ready'
  | 'link-local-only'
  | 'rail-missing'
  | 'nvlink-port'
  | 'host-ready'
  | 'shared-subnet'
  | 'small-mtu'
  | 'pcie-degraded'
  | 'pcie-limits-link'
  | 'pcie-slot-limit'
  | 'bond-member-down'
  | 'other-namespace'
  | 'no-counters'
  | 'cpu-limit'
  | 'far-cores'
  | 'gpu-acs'
  | 'gpu-iommu'
  | 'gpu-far'
  | 'gpu-link-narrow'
  | 'gpu-small-bar'
  | 'gpu-no-registration'
  | 'no-congestion-control'
  | 'locked-memory'
  | 'cpu-governor';

/** What an acceptance's inventory check finds, beside those. */
export type InventoryCode =
  | 'wrong-adapter-count'
  | 'wrong-gpu-count'
  | 'wrong-model'
  | 'wrong-firmware'
  | 'wrong-link-rate'
  | 'wrong-pcie-link'
  | 'wrong-mtu'
  | 'wrong-lossless-priority'
  | 'value-unreadable'
  | 'no-majority'
  | 'adapter-untested'
  | 'leaf-down'
  | 'software-differs';

type HostCode =
  | 'host-unreachable'
  | 'remote-dir-noexec'
  | 'addon-does-not-load'
  | 'no-node'
  | 'no-compiler'
  | 'no-verbs-headers'
  | 'install-incomplete'
  | 'remote-disk-full'
  | 'remote-dir-unwritable'
  | 'deploy-step-failed'
  | 'host-not-linux'
  | 'ports-differ'
  | 'agent-exited'
  | 'no-such-host-list'
  | 'agent-not-started'
  | 'cannot-listen'
  | 'slurm-node-failed'
  | 'slurm-node-silent'
  | 'slurm-node-lost'
  | 'srun-not-started'
  | 'srun-ended'
  | 'kubectl-failed'
  | 'pod-not-running'
  | 'pod-not-entered'
  | 'agent-vanished'
  | 'agent-still-runs'
  | 'remote-step-timeout'
  | 'local-file-failed'
  | 'copy-failed'
  | 'ssh-timeout'
  | 'password-expired'
  | 'unknown-host-name'
  | 'connection-refused'
  | 'too-many-keys'
  | 'closed-before-login'
  | 'ssh-failed'
  | 'no-system-ssh'
  | 'no-common-algorithm'
  | 'host-key-unknown'
  | 'host-key-revoked'
  | 'host-key-changed'
  | 'strict-host-key-checking'
  | 'host-keys-not-saved'
  | 'challenge-unanswered'
  | 'password-refused'
  | 'login-refused'
  | 'password-needed'
  | 'sessions-refused'
  | 'ssh-connection-lost'
  | 'no-shell'
  | 'forwarding-refused'
  | 'jump-cannot-reach'
  | 'proxy-command-ended'
  | 'host-excluded'
  | 'host-skipped'
  | 'followers-idle'
  | 'adapter-stands-apart'
  | 'flow-stands-apart'
  | 'traffic-stays-on-host'
  | 'hosts-left-over';

type ChoiceCode =
  | 'no-common-fabric'
  | 'no-usable-rdma'
  | 'bad-fabric-setting'
  | 'no-such-device'
  | 'no-such-port'
  | 'no-such-address'
  | 'no-such-gid'
  | 'no-such-pkey'
  | 'mtu-too-large'
  | 'setting-without-effect'
  | 'mtus-differ'
  | 'link-local-gid'
  | 'link-local-gid-index'
  | 'rails-in-separate-subnets'
  | 'subnets-need-route'
  | 'subnets-unroutable'
  | 'slower-port-chosen'
  | 'faster-port-not-ready'
  | 'rails-crossed'
  | 'one-port-each'
  | 'ports-passed-over'
  | 'unknown-exclusion'
  | 'flow-between-kinds'
  | 'link-layers-differ'
  | 'gid-index-differs'
  | 'tcp-and-rdma-mixed'
  | 'no-tcp-subnet';

const timingCodeList = [
  'late-start',
  'empty-window',
  'short-window',
  'iterations-cut-short',
  'load-not-kept-up',
  'posted-late',
  'generator-limited',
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
  | 'no-atomics'
  | 'no-uc'
  | 'no-srq'
  | 'queue-too-deep'
  | 'inline-too-large'
  | 'traffic-class-ignored'
  // Setting up.
  | 'verbs-library-stuck'
  | 'device-not-opened'
  | 'gid-vanished'
  | 'not-enough-memory'
  | 'above-memory-limit'
  | 'buffer-not-allocated'
  | 'registration-failed'
  | 'memlock-limit'
  | 'no-gpu-library'
  | 'gpu-driver-stuck'
  | 'no-gpu'
  | 'no-such-gpu'
  | 'gpu-not-nearest'
  | 'gpu-memory-on-tcp'
  | 'gpu-not-registered'
  | 'gpu-copy-failed'
  | 'no-pure-target'
  | 'device-objects-refused'
  | 'qp-not-connected'
  | 'no-rdma-cm'
  | 'cm-failed'
  | 'cm-chose-otherwise'
  | 'beyond-iwarp'
  | 'engine-not-created'
  | 'core-wrapped'
  | 'cores-shared'
  | 'above-cpu-limit'
  | 'threads-not-near'
  | 'memory-not-near'
  | 'pinning-failed'
  | 'faults-injected'
  | 'adapter-in-use'
  // Paths and traffic.
  | 'path-dead'
  | 'path-mtu'
  | 'fabric-clock-broken'
  | 'post-failed'
  | 'poll-failed'
  | 'completion-failed'
  | 'traffic-stalled'
  | 'drain-overdue'
  | 'collective-overdue'
  | 'chunk-missing'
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
  | 'leader-stood-still'
  | 'management-silent'
  | 'results-late'
  | 'abort-unanswered'
  | 'results-before-start'
  | 'probe-values-unreadable'
  | 'no-datagram-arrived'
  | 'wrong-final-value'
  | 'beyond-verbsmarks'
  | 'interval-rounded'
  | 'window-shared'
  | 'incast-skew';

const disconnectionCodes: ReadonlySet<ProblemCode> = new Set([
  'ssh-connection-lost',
  'follower-cut-off',
  'leader-stood-still',
  'leader-lost',
]);

/** The way to an agent was lost, which says nothing against the agent or its fabric. A new login may mend it. */
export const isDisconnection = ({ code }: { code: ProblemCode }): boolean => disconnectionCodes.has(code);

const outOfReachCodes: ReadonlySet<ProblemCode> = new Set([
  'host-unreachable',
  'ssh-timeout',
  'unknown-host-name',
  'connection-refused',
  'closed-before-login',
  'ssh-connection-lost',
  'jump-cannot-reach',
  'proxy-command-ended',
  'pod-not-entered',
  'pod-not-running',
  'kubectl-failed',
]);

/** A login that may work later. One that was refused will not, and trying it again can lock the account. */
export const isOutOfReach = ({ code }: { code: ProblemCode }): boolean => outOfReachCodes.has(code);

/** What a port's own counters, ceiling and settings say about a run. */
type PortCode =
  | 'payload-not-counted'
  | 'payload-not-checked'
  | 'above-ceiling'
  | 'point-in-doubt'
  | 'port-waits'
  | 'link-flapped'
  | 'probe-metric-lacking'
  | 'pkey-empty'
  | 'pkey-not-shared'
  | 'pkey-limited'
  | 'lossy-traffic-class'
  | 'lossy-service-level'
  | 'lossy-forced-class'
  | 'no-lossless-dscp'
  | 'bond-few-qps';

type AgentSessionCode = 'agent-start-timeout' | 'agent-command-timeout' | 'agent-dismissed';

type ResultCode =
  | 'nothing-measured'
  | 'no-result'
  | 'datagrams-lost'
  | 'loss-unseen'
  | 'too-many-warnings'
  | 'leader-gone'
  | 'not-in-history'
  | 'no-such-record';

type VerdictCode =
  | 'threshold'
  | 'straggler'
  | 'straggling-link'
  | 'straggling-rail'
  | 'stragglers-untested'
  | 'no-straggler'
  | 'baseline-needed'
  | 'point-failed'
  | 'campaign-failed'
  | 'points-not-run'
  | 'sizes-not-run'
  | 'threshold-needed'
  | 'threshold-unmeasured'
  | 'load-found'
  | 'no-load-holds'
  | 'generator-was-the-limit'
  | 'failed-under-load'
  | 'edge-not-found'
  | 'edge-unsteady'
  | 'partly-loaded'
  | 'lower-load-missed'
  | 'search-unfinished'
  | 'path-dead'
  | 'path-mtu'
  | 'path-fails'
  | 'path-slow'
  | 'gpu-path-slow'
  | 'gpu-path-sound'
  | 'gpu-not-compared'
  | 'path-latency'
  | 'host-slow'
  | 'uplinks-slow'
  | 'below-spec'
  | 'counters-over-limit'
  | 'counters-unread'
  | 'collective-failed'
  | 'not-settled'
  | 'adapter-replaced'
  | 'more-faults'
  | 'port-untested'
  | 'paths-untested'
  | 'fabric-healthy'
  | 'fabric-inconclusive';

type BurnInCode =
  | 'burn-in-passed'
  | 'burn-in-flaps'
  | 'burn-in-errors'
  | 'burn-in-sag'
  | 'burn-in-failures'
  | 'burn-in-host-lost'
  | 'burn-in-host-restarted'
  | 'burn-in-unsettled'
  | 'burn-in-short';

type StudyCode =
  | 'command-failed'
  | 'command-not-started'
  | 'copy-failed'
  | 'work-folder-failed'
  | 'work-folder-left'
  | 'bad-supplied-hosts'
  | 'waiting-for-hosts'
  | 'hosts-in-use'
  | 'hosts-not-claimed'
  | 'retrying-hosts'
  | 'logged-in-again'
  | 'not-logged-in-again'
  | 'adapter-not-ready'
  | 'no-partner'
  | 'failed-once'
  | 'dropped-out'
  | 'resumed'
  | 'commands-not-repeated'
  | 'thresholds-not-repeated'
  | 'queue-held'
  | 'target-needed'
  | 'not-queued'
  | 'tear-down-failed';

export type ProblemCode =
  | GeneralCode
  | StorageCode
  | DiagnosisCode
  | InventoryCode
  | HostCode
  | ChoiceCode
  | AgentCode
  | LeaderCode
  | PortCode
  | AgentSessionCode
  | ResultCode
  | VerdictCode
  | BurnInCode
  | StudyCode;
