// The leader's end of each follower's live stream: samples, calls, and readings of its clock.
import type { handleBidiStreamingCall } from '@grpc/grpc-js';
import type { ProbeBatch } from '../../src-shared/model/probes/probes.ts';
import type { Init } from '../../src-shared/wire/codec.ts';
import type { CarriedAnswer, CarriedCall, LiveReply, LiveSample } from '../../src-shared/wire/generated/messages.ts';
import { definitionOf, type UnaryMethod } from '../../src-shared/wire/rpc.ts';
import { CallRefused, statusOfFailure, type UnaryHandler } from '../../src-shared/wire/rpc-server.ts';
import { StatusCode } from '../../src-shared/wire/status.ts';
import type { CurrentRun, RunState } from './run-state.ts';

function takeProbeBatch(run: RunState, followerId: number, json: string): void {
  try {
    run.probes.take(followerId, JSON.parse(json) as ProbeBatch);
  } catch {
    run.warn(
      run.about(followerId, {
        kind: 'protocol',
        code: 'probe-values-unreadable',
        message: 'sent probe values that could not be read.',
      }),
    );
  }
}

function takeSample(run: RunState, { followerId, intervals, burstParts, probeBatchJson }: LiveSample): void {
  if (probeBatchJson) takeProbeBatch(run, followerId, probeBatchJson);
  if (intervals.length > 0) run.request.onEvent({ type: 'intervals', followerId, intervals });
  for (const [id, parts] of Object.entries(burstParts)) {
    const bursts = run.incasts.finish(Number(id), parts);
    if (bursts.length > 0) run.request.onEvent({ type: 'bursts', patternId: Number(id), bursts });
  }
}

async function carryOut(
  handler: UnaryHandler<UnaryMethod> | undefined,
  { id, method, request }: CarriedCall,
  stream: { cancelled: boolean },
): Promise<Init<CarriedAnswer>> {
  try {
    if (!handler) throw new CallRefused(StatusCode.UNIMPLEMENTED, `There is no call "${method}".`);
    const { requestDeserialize, responseSerialize } = definitionOf(method as UnaryMethod);
    return { id, reply: responseSerialize(await handler(requestDeserialize(request), stream)) };
  } catch (error) {
    return { id, ...statusOfFailure(error) };
  }
}

/** A stream belongs to the run in which it was opened, and says nothing to a later one. */
export function liveStream(
  current: CurrentRun,
  handlersFor: (current: CurrentRun) => Map<string, UnaryHandler<UnaryMethod>>,
): handleBidiStreamingCall<LiveSample, Init<LiveReply>> {
  return (call) => {
    const own = current(call);
    const whileOwn = (): RunState | undefined => (own === current(call) ? own : undefined);
    const handlers = handlersFor(whileOwn);
    let onReading: ((nowNs: number) => void) | undefined;
    const readClock = (): Promise<number> =>
      new Promise((resolve) => {
        onReading = resolve;
        call.write({ readClock: {} });
      });
    call.on('data', (sample: LiveSample) => {
      const run = whileOwn();
      if (sample.clock) onReading?.(sample.clock.nowNs);
      if (sample.call)
        void carryOut(handlers.get(sample.call.method), sample.call, call).then((answer) => call.write({ answer }));
      if (!run?.followers[sample.followerId]) return;
      run.clockReaders.set(sample.followerId, readClock);
      takeSample(run, sample);
    });
    call.on('end', () => call.end()).on('error', () => {});
  };
}
