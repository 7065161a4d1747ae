// The burn-in as an acceptance's last check: which ports it loads, and its findings on the sheet.
import type { BurnIn } from '../../../../src-shared/model/acceptance/burn-in.ts';
import type { Study } from '../../study.ts';
import { burnIn } from '../burn-in/burn-in.ts';
import type { BurnInSetting } from '../burn-in/setting.ts';
import { earlierCause } from '../ledger.ts';
import type { Testbed } from '../testbed.ts';

/** A port that has failed would only spoil its partners' hours. */
export async function* checkBurnIn(
  bed: Testbed,
  going: Pick<BurnInSetting, 'timeNs' | 'soFar' | 'onProgress'>,
): Study<void> {
  const { fabric, tester, effort } = bed;
  const { ledger, commands, followers, spec, seed, signal } = bed.setting;
  bed.check = 'burn-in';
  const ids = bed.ids.filter((id) => bed.isSound(id));
  for (const id of bed.ids.filter((one) => !bed.isSound(one))) {
    const { adapter } = bed.port(id);
    const note =
      earlierCause(adapter) ??
      `It had dropped out: ${tester.attendance.causes.get(id)?.message ?? 'it reaches no other port.'}`;
    ledger.mark(adapter, 'burn-in', { status: 'untested', note });
  }
  if (ids.length === 0) return;
  const ports = ids.flatMap((id) => {
    const follower = followers[id];
    const { sendGbps, receiveGbps, sendTogetherGbps, receiveTogetherGbps } = bed.port(id).adapter.figures;
    const earlier = [sendGbps, receiveGbps, sendTogetherGbps, receiveTogetherGbps].flatMap((gbps) => gbps ?? []);
    const earlierGbps = earlier.length > 0 ? Math.min(...earlier) : undefined;
    return follower ? { follower, member: fabric.port(id), leastGbps: bed.leastGbps(id), earlierGbps } : [];
  });
  const { record, findings } = yield* burnIn({ ...effort, ...going, ports, limits: spec, seed, signal });
  const commandOn = (hosts: readonly string[]): string =>
    commands.ofCheck('burn-in', ['--burn-in', `${going.timeNs / 1e9}s`], hosts);
  const partnersOf = partnersIn(record);
  for (const { port, control, evidence: _sameAsTheFigures, ...found } of findings) {
    const id = ids[port ?? -1];
    const finding = { ...found, control: control ?? undefined, evidence: [], check: 'burn-in' as const };
    if (id === undefined) {
      const { rail, group } = found.subject;
      const around = ports.filter(({ member }) => member.rail === rail && (group ?? member.group) === member.group);
      const involves = around.map(({ member }) => member.host);
      ledger.add({ ...finding, involves, command: commandOn(involves) });
      continue;
    }
    const [{ adapter }, { host, group }] = [bed.port(id), fabric.port(id)];
    const subject = { host, group, device: adapter.device, rail: adapter.rail };
    if (found.status === 'pass') ledger.mark(adapter, 'burn-in', { status: 'pass', note: found.message });
    else
      ledger.add({ ...finding, subject, command: commandOn([host, ...(partnersOf.get(adapter.alias) ?? [])]) }, [
        adapter,
      ]);
  }
}

function partnersIn({ ports }: BurnIn): Map<string, string[]> {
  return new Map(ports.map(({ alias, partners }) => [alias, partners.flatMap((place) => ports[place]?.host ?? [])]));
}
