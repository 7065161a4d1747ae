// Problems are worded for the command line, and stored with the results. The page names its own controls instead.
import { describeProblem, type Problem } from '../../src-shared/model/problem.ts';
import type { ProblemCode } from '../../src-shared/model/problem-codes.ts';

const ANOTHER_FOLDER = 'another folder under Deployment on the Hosts screen';
const CLEAR_GID_INDEX = "Clear the hosts' GID index to have it chosen.";

/** `{name}` stands for one of the problem's `values`. */
export const appRemedies: Partial<Record<ProblemCode, string>> = {
  'no-usable-rdma': '{advice} To test without RDMA, set Device to tcp.',
  'tcp-and-rdma-mixed': 'Set Device to tcp on every host or on none.',
  'one-port-each': 'Set Device to Compute rails for every compute rail, or to All adapters.',
  'flow-between-kinds': 'Keep each flow on one kind of port, or set Device to Compute rails.',
  'setting-without-effect': 'Clear it on the Hosts screen.',
  'no-such-gid': CLEAR_GID_INDEX,
  'link-local-gid-index': CLEAR_GID_INDEX,
  'gid-index-differs': `One index can mean different things on different hosts. ${CLEAR_GID_INDEX}`,
  'subnets-need-route': 'Traffic needs a route between them. If there is none, pick the ports under Device.',
  'subnets-unroutable': 'Traffic is unlikely to cross between them. Pick ports of one fabric under Device.',
  'slower-port-chosen': 'To test the faster port, name it under Device.',
  'lossy-traffic-class': "Set the hosts' Traffic class to {trafficClass} on the Hosts screen.",
  'lossy-service-level': "Set the hosts' Service level to {level} on the Hosts screen. Switches see it only on a VLAN.",
  'mtu-too-large': "Lower the hosts' MTU, or raise the link's MTU. On Ethernet, 4096 needs an interface MTU of 4200.",
  'path-mtu':
    "Raise the MTU on the switches and routers between them, or set the hosts' MTU to {mtuBytes} on the Hosts screen.",
  'qp-not-connected':
    'Check that both ends use one address family and RoCE version: Check hosts, on the Hosts screen, shows them.',
  'generator-limited': 'Raise Threads or Batch size, under Load.',
  'threshold-needed': 'Give one under Thresholds, such as p99<=20us.',
  'no-datagram-arrived': 'Check the path and its MTU: the Fabric screen tests both.',

  'follower-cut-off': 'Try to log in to it. To wait longer, raise Grace under Deployment on the Hosts screen.',
  'leader-stood-still': 'Keep this computer awake during a run, or raise Grace under Deployment on the Hosts screen.',
  'no-such-host-list': 'The Hosts screen shows those that there are.',
  'strict-host-key-checking': 'ssh_config says "StrictHostKeyChecking yes". Add the key to known_hosts.',
  'no-system-ssh': "Install OpenSSH's client, or choose another SSH client under Deployment on the Hosts screen.",
  'remote-disk-full': `Make room, or name ${ANOTHER_FOLDER}.`,
  'remote-dir-unwritable': `Name ${ANOTHER_FOLDER}.`,
  'remote-dir-noexec': `Is it mounted noexec? Name ${ANOTHER_FOLDER}.`,
  'no-node':
    'Install Node {oldestNode} or later there, or name a Linux {architecture} build of it under Deployment on the Hosts screen.',

  'config-not-campaign': 'The Run screen runs it.',
  'file-names-no-hosts': 'Choose some under Hosts.',
  'traffic-class-replaced': "Clear the hosts' Traffic class, or do not vary it.",
  'no-such-record': 'The Results screen lists what is kept.',
  'target-needed': 'Choose where it is to run, under Hosts.',
  'needed-by-campaign': "a campaign's runs go only with the campaign",
  'not-in-queue': 'The Campaigns screen shows it.',
  'not-queued': "Resume, on the campaign's page, queues it.",
  'work-folder-left': 'Clean hosts, on the Hosts screen, removes it.',
  'baseline-needed': 'Choose one under Thresholds.',
};

/** A problem that was stored without its code or its values keeps the words that it has. */
export function inAppWords<Said extends Pick<Problem, 'remedy' | 'values'> & Partial<Pick<Problem, 'code'>>>(
  problem: Said,
): Said {
  const { code, values = {} } = problem;
  const words = code && Object.hasOwn(appRemedies, code) ? appRemedies[code] : undefined;
  const parts = words?.split(/\{(\w+)\}/).map((part, index) => (index % 2 === 0 ? part : values[part]));
  return parts && !parts.includes(undefined) ? { ...problem, remedy: parts.join('') } : problem;
}

/** An earlier release kept only the sentence. */
export function causeInAppWords({
  cause,
  causeProblem,
}: {
  cause: string | null;
  causeProblem?: Problem;
}): string | null {
  return causeProblem && describeProblem(causeProblem) === cause ? describeProblem(inAppWords(causeProblem)) : cause;
}
