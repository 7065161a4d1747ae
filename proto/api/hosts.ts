import { z } from 'zod';
import { type FabricNumber, fabricNumberRanges, type HostListSummary } from '../host-list.ts';
import type { LoginQuestion, UnknownHostKey } from '../ssh-questions.ts';
import { call, event, noArgs } from './define.ts';

function fabricNumber(name: FabricNumber): z.ZodOptional<z.ZodInt> {
  const [least, most] = fabricNumberRanges[name];
  return z.int().min(least).max(most).optional();
}

/** What is given here replaces the hosts' own settings, as the command line's flags do. */
const fabric = z
  .strictObject({
    device: z.string().optional(),
    ibPort: fabricNumber('ibPort'),
    gidIndex: fabricNumber('gidIndex'),
    mtuBytes: fabricNumber('mtuBytes'),
    serviceLevel: fabricNumber('serviceLevel'),
    pkeyIndex: fabricNumber('pkeyIndex'),
    trafficClass: fabricNumber('trafficClass'),
  })
  .optional();

/** Where followers run: on this computer, or on the hosts of a saved list. */
export const runTarget = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('local'), fabric }),
  z.object({ kind: z.literal('list'), name: z.string(), fabric }),
]);
export type RunTarget = z.infer<typeof runTarget>;

export type SshQuestion = { kind: 'hostKeys'; keys: readonly UnknownHostKey[] } | LoginQuestion;

/** A question that waits for the user. Main holds it, so a page that is loaded again shows it again. */
export type OpenQuestion = SshQuestion & { id: string };

export const hostsApi = {
  lists: call(noArgs).returns<HostListSummary[]>(),
  listsChanged: event<null>(),

  /** The oldest first. */
  questions: call(noArgs).returns<OpenQuestion[]>(),
  questionsChanged: event<null>(),
  /** Null declines. Any text accepts host keys. */
  answer: call(z.object({ id: z.string(), answer: z.string().nullable() })).returns(),
};
