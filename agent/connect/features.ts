// Refuses, before anything is made for it, a pattern that needs what the adapter lacks.
import { TCP_DEVICE } from '../../src-shared/model/hosts/inventory.ts';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import { isAtomic, traitsOf, transportOf, transportsByName } from '../../src-shared/rdma/traffic/traits.ts';
import type { PatternPlan } from '../../src-shared/wire/generated/messages.ts';
import type { Port } from './port.ts';
import { trials } from './queues.ts';

/** No attribute tells. Where RC is refused too, the cause is another, which making the real QPs will name. */
async function lacksUc(port: Port): Promise<boolean> {
  const grants = async (qpType: number): Promise<boolean> => {
    const attempt = await trials(port, qpType).catch(() => undefined);
    return Boolean(await attempt?.(1, 0));
  };
  return !(await grants(transportsByName.UC.qpType)) && (await grants(transportsByName.RC.qpType));
}

export async function requireFeatures(port: Port, patterns: readonly PatternPlan[]): Promise<void> {
  const { device } = port.choice;
  const { atomicCap, sharedReceiveQueues } = port.device.adapter.limits;
  const refuse = (code: Problem['code'], what: string, sign: string, alternative: string): never => {
    const isTcp = device === TCP_DEVICE;
    const message = isTcp ? `is on the tcp device, which has no ${what}.` : `${device} has no ${what}: ${sign}.`;
    const remedy = `${alternative}, or use ${isTcp ? 'an RDMA adapter or Soft-RoCE' : 'another adapter'}.`;
    throw new ProblemError({ kind: 'device', code, message, remedy });
  };
  const atomic = patterns.flatMap(({ operations }) => operations).find(({ op }) => isAtomic(op));
  if (atomic && !atomicCap)
    refuse(
      'no-atomics',
      `atomics, such as ${traitsOf(atomic.op).name}`,
      'its atomic_cap is IBV_ATOMIC_NONE',
      'Use READ',
    );
  if (patterns.some(({ sharesReceiveQueue }) => sharesReceiveQueue) && !sharedReceiveQueues)
    refuse('no-srq', 'shared receive queues', 'its max_srq is 0', 'Do without an SRQ');
  if (patterns.some(({ transport }) => transportOf(transport) === transportsByName.UC) && (await lacksUc(port)))
    refuse('no-uc', 'UC', 'it makes an RC queue pair, and refuses a UC one', 'Use RC');
}
