// Sends each peer a small WRITE and then a full-size one, so that a dead path and a path with too
// small an MTU are told apart before any traffic is blamed.

import { setTimeout as sleep } from 'node:timers/promises';
import { type Problem, problemsOf } from '../../src-shared/model/problem.ts';
import type { PathResult } from '../../src-shared/wire/generated/messages.ts';
import { toWire } from '../../src-shared/wire/status.ts';
import { connect, type End, type Link, type RemoteOf } from './connect.ts';
import { type Port, pathTo } from './port.ts';
import { CHECK_THE_PATH, statusInWords } from './problems.ts';
import { provideSideLinks, type SideLinks } from './side-links.ts';

const LARGEST_MTU_BYTES = 4096;
// About a quarter of a second a try. Soft-RoCE takes 7 retries to mean for ever.
export const PATIENCE = { timeout: 16, retries: 6 };
const DEADLINE_MS = 5000;

type Path = End & Link;

export function deadPath(port: Port, { peerId, remote }: Pick<Path, 'peerId' | 'remote'>, why: string): Problem {
  const message = `${port.choice.linkLayer === 'tcp' ? 'TCP' : 'RDMA'} packets ${pathTo(port, peerId, remote)} are not arriving: a 1-byte WRITE got no answer (${why}).`;
  return { kind: 'fabric', code: 'path-dead', message, remedy: CHECK_THE_PATH };
}

export function narrowPath(port: Port, path: Pick<Path, 'peerId' | 'remote' | 'mtuBytes'>, why: string): Problem {
  const mtuBytes = String(Math.max(256, Math.min(1024, path.mtuBytes / 2)));
  return {
    kind: 'fabric',
    code: 'path-mtu',
    message: `the path ${pathTo(port, path.peerId, path.remote)} has a smaller MTU than its ends: a 1-byte WRITE arrives, and one of ${path.mtuBytes} bytes does not (${why}).`,
    remedy: `Raise the MTU on the switches and routers between them, or run with --mtu ${mtuBytes}.`,
    values: { mtuBytes },
  };
}

export class PathTest {
  private readonly paths: Path[] = [];
  private readonly results: PathResult[] = [];
  private readonly port: Port;
  private readonly links: SideLinks;

  private constructor(port: Port, links: SideLinks) {
    this.port = port;
    this.links = links;
  }

  static async prepare(port: Port, peerIds: readonly number[], trafficClass: number): Promise<PathTest> {
    const link = { patternId: -1, trafficClass, ...PATIENCE };
    return new PathTest(port, await provideSideLinks(port, link, peerIds, 2 * LARGEST_MTU_BYTES));
  }

  get ends(): readonly End[] {
    return this.links.ends;
  }

  /** One at a time, because a path that cannot even be connected is a finding, and the rest go on. */
  async connect(remoteOf: RemoteOf, signal: AbortSignal): Promise<void> {
    for (const end of this.links.ends) {
      signal.throwIfAborted();
      try {
        this.paths.push(...(await connect(this.port, [end], remoteOf)));
      } catch (error) {
        this.record(end.peerId, 0, 'none', problemsOf(error)[0]);
      }
    }
  }

  /** Once every peer has connected its end. */
  async run(signal: AbortSignal): Promise<PathResult[]> {
    const alive = await this.send(
      this.paths,
      () => 1,
      signal,
      (path, why) => this.record(path.peerId, path.mtuBytes, 'none', deadPath(this.port, path, why)),
    );
    const whole = await this.send(
      alive,
      ({ mtuBytes }) => mtuBytes,
      signal,
      (path, why) => this.record(path.peerId, path.mtuBytes, 'small', narrowPath(this.port, path, why)),
    );
    for (const path of whole) this.record(path.peerId, path.mtuBytes, 'both');
    return this.results;
  }

  private record(peerId: number, mtuBytes: number, arrived: 'none' | 'small' | 'both', problem?: Problem): void {
    this.results.push({
      peerId,
      mtuBytes,
      smallArrived: arrived !== 'none',
      fullSizeArrived: arrived === 'both',
      problem: problem ? toWire(problem) : null,
    });
  }

  /** Resolves to the paths on which the WRITE arrived. */
  private async send(
    paths: readonly Path[],
    bytesFor: (path: Path) => number,
    signal: AbortSignal,
    onLost: (path: Path, why: string) => void,
  ): Promise<Path[]> {
    const { device } = this.port;
    const waiting = new Map(paths.map((path) => [path.queuePair.id, path]));
    for (const path of paths) {
      device.postWrite({
        queuePair: path.queuePair.id,
        address: path.memory.address + LARGEST_MTU_BYTES,
        bytes: bytesFor(path),
        localKey: path.memory.keys[0]?.localKey ?? 0,
        remoteAddress: path.remote.addr,
        remoteKey: path.remote.rkeys[0] ?? 0,
      });
    }
    const arrived: Path[] = [];
    for (const deadlineMs = performance.now() + DEADLINE_MS; waiting.size > 0; await sleep(2, undefined, { signal })) {
      const overdue = performance.now() > deadlineMs;
      for (const { queuePair, status, vendorCode } of device.takeCompletions(this.links.completionQueue)) {
        const path = waiting.get(queuePair);
        waiting.delete(queuePair);
        if (path && status === 0) arrived.push(path);
        else if (path) onLost(path, statusInWords(status, vendorCode));
      }
      if (overdue) break;
    }
    for (const path of waiting.values()) onLost(path, `nothing within ${DEADLINE_MS / 1000} s`);
    return arrived;
  }
}
