import { QUICK_CALL_MS, type RpcClient } from './client.ts';

const READINGS = 4;

/**
 * This follower's clock less the leader's. The leader reads its clock between our two readings, so half of
 * the quickest round trip bounds the error.
 */
export async function measureClockOffset(
  leader: RpcClient,
  nowNs: () => number,
  signal: AbortSignal,
): Promise<{ clockOffsetNs: number; clockUncertaintyNs: number }> {
  let best = { clockOffsetNs: 0, clockUncertaintyNs: Number.POSITIVE_INFINITY };
  for (let reading = 0; reading < READINGS; reading++) {
    const askedNs = nowNs();
    const theirs = await leader.call('ReadClock', {}, { timeoutMs: QUICK_CALL_MS, signal });
    const clockUncertaintyNs = (nowNs() - askedNs) / 2;
    if (clockUncertaintyNs < best.clockUncertaintyNs) {
      best = { clockOffsetNs: askedNs + clockUncertaintyNs - theirs.nowNs, clockUncertaintyNs };
    }
  }
  return best;
}
