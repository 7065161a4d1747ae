// The leader's end of each follower's live stream: samples, heartbeats, and readings of its clock.
import type { handleBidiStreamingCall } from '@grpc/grpc-js';
import type { Init } from '../../proto/codec.ts';
import type { HeartbeatRequest, HeartbeatResponse, LiveReply, LiveSample } from '../../proto/generated/messages.ts';
import type { ProbeBatch } from '../../proto/probes.ts';
import type { RunKnowledge } from './run-knowledge.ts';

function takeProbeBatch(run: RunKnowledge, followerId: number, json: string): void {
  try {
    run.probes.take(followerId, JSON.parse(json) as ProbeBatch);
  } catch {
    run.warn(run.about(followerId, { kind: 'protocol', message: 'sent probe values that could not be read.' }));
  }
}

function takeSample(run: RunKnowledge, { followerId, intervals, burstParts, probeBatchJson }: LiveSample): void {
  if (probeBatchJson) takeProbeBatch(run, followerId, probeBatchJson);
  if (intervals.length > 0) run.request.onEvent({ type: 'intervals', followerId, intervals });
  for (const [id, parts] of Object.entries(burstParts)) {
    const bursts = run.incasts.finish(Number(id), parts);
    if (bursts.length > 0) run.request.onEvent({ type: 'bursts', patternId: Number(id), bursts });
  }
}

/** A stream belongs to the run in which it was opened. `answer` gets undefined for that run once it is over. */
export function liveStream(
  current: () => RunKnowledge | undefined,
  answer: (run: RunKnowledge | undefined, heartbeat: HeartbeatRequest) => Init<HeartbeatResponse>,
): handleBidiStreamingCall<LiveSample, Init<LiveReply>> {
  return (call) => {
    const own = current();
    let onReading: ((nowNs: number) => void) | undefined;
    const readClock = (): Promise<number> =>
      new Promise((resolve) => {
        onReading = resolve;
        call.write({ readClock: {} });
      });
    call.on('data', (sample: LiveSample) => {
      const run = own === current() ? own : undefined;
      if (sample.clock) onReading?.(sample.clock.nowNs);
      if (sample.heartbeat) call.write({ heartbeat: answer(run, sample.heartbeat) });
      if (!run?.followers[sample.followerId]) return;
      run.clockReaders.set(sample.followerId, readClock);
      takeSample(run, sample);
    });
    call.on('end', () => call.end()).on('error', () => {});
  };
}
