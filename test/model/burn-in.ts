// A burn-in of all a model cluster's ports, beside what the model's own fabric carried.
import { burnIn } from '../../src-main/studies/accept/burn-in/burn-in.ts';
import type { BurnInSetting } from '../../src-main/studies/accept/burn-in/setting.ts';
import { enrol } from '../../src-main/studies/fabric/members.ts';
import { ask, inSession } from '../../src-main/studies/study.ts';
import type { BurnIn } from '../../src-shared/model/acceptance/burn-in.ts';
import type { ModelCluster } from './cluster.ts';
import { conductOn, type Level } from './studies.ts';

/** They make a session's counters cheap to read. */
export const BURN_IN_COUNTERS = ['link_down_events_phy', 'rx_crc_errors_phy', 'packet_seq_err', 'out_of_sequence'];

interface Trial extends Partial<Pick<BurnInSetting, 'limits' | 'soFar' | 'signal'>> {
  seconds: number;
  level?: Level;
  listsGroups?: boolean;
  /** By second of the burn-in, what then happens. */
  at?: Record<number, () => unknown>;
  onProgress?: (record: BurnIn) => void;
}

export async function burnInOn(model: ModelCluster, trial: Trial) {
  const { seconds, level = 'stand-ins', listsGroups, at = {}, limits = {}, soFar, onProgress = () => {} } = trial;
  const { signal = new AbortController().signal } = trial;
  /** By alias, what it sent in each second, in Gb/s on the wire. */
  const sent: Record<string, number[]> = {};
  let timer: NodeJS.Timeout | undefined;
  async function* study() {
    const { hosts } = yield* ask('survey', null);
    const { followers, members } = enrol(
      hosts.flatMap(({ inventory, followers: own }) => own.map((follower) => ({ follower, inventory }))),
    );
    const adapters = members.map(({ host, device }) => model.adapter(host, device));
    const read = () => adapters.map((adapter) => model.fabric.totalsOf(adapter).sentBytes);
    let [second, before] = [0, read()];
    timer = setInterval(() => {
      const now = read();
      members.forEach(({ alias }, id) => (sent[alias] ??= []).push((8 * (now[id] - before[id])) / 1e9));
      before = now;
      at[++second]?.();
    }, 1000);
    const ports = members.map((member, id) => ({ member, follower: followers[id] }));
    return yield* burnIn({ ports, timeNs: seconds * 1e9, load: 'usual', seed: 1, limits, soFar, signal, onProgress });
  }
  const plan = (place) => () => inSession({ place, groupSize: undefined, purpose: 'a test' }, study());
  const { record, findings } = await conductOn(model, { device: 'rails' }, plan, {
    level,
    listsGroups,
    signal,
  }).finally(() => clearInterval(timer));
  const nameOf = ({ subject, port }: (typeof findings)[number]) =>
    port === undefined ? (subject.group ?? `rail ${subject.rail}`) : record.ports[port].alias;
  return {
    record,
    findings,
    sent,
    /** All but the passes. */
    said: findings.filter(({ status }) => status !== 'pass').map((one) => `${nameOf(one)} ${one.status} ${one.code}`),
    /** With the second of each. */
    events: record.events.map(({ kind, host, device, at: when }) => ({
      what: [kind, host, device].filter(Boolean).join(' '),
      second: (Date.parse(when) - Date.parse(record.startedAt)) / 1000,
    })),
  };
}
