// The three things that an area of the API is made of. Results and payloads must survive JSON: no NaN, Map or bytes.
import { z } from 'zod';

export interface CallSpec<Args extends z.ZodType = z.ZodType, Result = unknown> {
  kind: 'call';
  args: Args;
  /** Only carries the type. */
  result?: Result;
}

export interface DownloadSpec<Args extends z.ZodType = z.ZodType> {
  kind: 'download';
  args: Args;
}

export interface EventSpec<Payload = unknown> {
  kind: 'event';
  /** Only carries the type. */
  payload?: Payload;
}

/** A question that the page asks: `call(z.object({ id: z.string() })).returns<Run>()`. */
export function call<Args extends z.ZodType>(args: Args): { returns<Result = void>(): CallSpec<Args, Result> } {
  return { returns: () => ({ kind: 'call', args }) };
}

/** A file that main writes and the user keeps. It is streamed, and never passes through the page. */
export function download<Args extends z.ZodType>(args: Args): DownloadSpec<Args> {
  return { kind: 'download', args };
}

/** News that main sends to every open page. */
export function event<Payload>(): EventSpec<Payload> {
  return { kind: 'event' };
}

export const noArgs = z.undefined();

/** A file that the user chose. Main holds it, and a service reads it with `context.readPicked`. */
export const pickedFile = z.object({
  id: z.string(),
  name: z.string(),
  /** Only the window knows it. A browser does not tell. */
  folder: z.string().optional(),
});
export type PickedFile = z.infer<typeof pickedFile>;
