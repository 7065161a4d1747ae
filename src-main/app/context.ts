import type { z } from 'zod';
import type { Api, Area, EventName, PayloadOf } from '../../src-shared/api/api.ts';
import type { CallSpec, DownloadSpec, EventSpec, PickedFile } from '../../src-shared/api/define.ts';

/** What every service may use, whichever shell is running. */
export interface AppContext {
  emit<Name extends EventName>(name: Name, payload: PayloadOf<Name>): void;
  /** The bytes of a file that the user chose. The last few choices can be read, as often as needed. */
  readPicked(file: PickedFile): Uint8Array;
  /**
   * Runs work that quitting would cut short, such as a run. Meanwhile the computer stays awake, and the window asks
   * before it closes. Quitting aborts the signal, and then waits for the work to save and clean up.
   */
  during<Result>(activity: string, work: (quitting: AbortSignal) => Promise<Result>): Promise<Result>;
  /** The descriptions given to `during`, for work that has not ended. */
  activities(): string[];
  /** For what outlives any one piece of work, such as open connections. */
  onQuit(cleanUp: () => void | Promise<void>): void;
}

export interface Download {
  fileName: string;
  /** A generator is not started unless the user goes on to save the file. */
  content: string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;
}

type Handler<Spec> =
  Spec extends CallSpec<infer Args, infer Result>
    ? (args: z.output<Args>) => Result | Promise<Result>
    : Spec extends DownloadSpec<infer Args>
      ? (args: z.output<Args>) => Download | Promise<Download>
      : never;

/** A function for each call and download of an area. Arguments arrive checked. Throw a ProblemError to refuse. */
export type Service<A extends Area> = {
  [Member in keyof Api[A] as Api[A][Member] extends EventSpec ? never : Member]: Handler<Api[A][Member]>;
};
